"""A picture for staff: the signature's image with its blobs numbered, as in the paper's figure."""

import cv2
import numpy as np

from models.arrays import Pixels
from models.image.blobs import Order, blob_tree, numbered
from models.image.render import Image

PAPER = (255, 255, 255)
INK_COLOUR = (150, 150, 150)
MAIN_COLOUR = (20, 60, 170)
CHILD_COLOUR = (200, 30, 30)
# The gaps where two lines graze each other are too small to carry a number.
MIN_LABELLED_HOLE_PX = 20


def draw_blobs(image: Image, order: Order = Order.NAT, zoom: int = 2) -> Pixels:
    """RGB rows, `zoom` times the image's size: main blobs in blue and their children in red."""
    inked = image.pixels.repeat(zoom, axis=0).repeat(zoom, axis=1) > 0
    picture = np.where(inked[..., None], INK_COLOUR, PAPER).astype(np.uint8)
    blobs = [
        (number, blob, CHILD_COLOUR if "." in number else MAIN_COLOUR)
        for number, blob in numbered(blob_tree(image.pixels), order)
    ]
    for _, blob, colour in blobs:
        cv2.polylines(picture, [blob.perimeter * zoom + zoom // 2], True, colour)
    for number, blob, colour in blobs:
        if not blob.is_hole or len(blob.perimeter) >= MIN_LABELLED_HOLE_PX:
            # A hole's top-right point is too close to its parent's for both numbers.
            x, y = (blob.perimeter.mean(axis=0) if blob.is_hole else blob.perimeter[0]) * zoom
            _label(picture, number, int(x), int(y), colour, zoom * (0.25 if blob.is_hole else 0.35))
    return picture


def _label(
    picture: Pixels, text: str, x: int, y: int, colour: tuple[int, int, int], size: float
) -> None:
    font = cv2.FONT_HERSHEY_SIMPLEX
    (width, height), _ = cv2.getTextSize(text, font, size, 1)
    x, y = min(x, picture.shape[1] - width - 5), max(y, height + 5)
    cv2.rectangle(picture, (x, y - height - 4), (x + width + 4, y), colour, cv2.FILLED)
    cv2.putText(picture, text, (x + 2, y - 2), font, size, PAPER, 1, cv2.LINE_AA)
