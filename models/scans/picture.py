"""An image file as an upright grey picture of bounded size, and its ink told from its paper."""

import io
import math
import warnings
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from models.arrays import Floats, Pixels
from models.ink.ink import Flaw, UnusableInkError

MAX_PIXELS = 80_000_000
MAX_SIDE_PX = 30_000
# A larger picture is reduced to this, which still leaves a whole A4 page at 200 dpi.
WORKING_SIDE_PX = 2_400
MM_PER_INCH = 25.4

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP")
# Cameras and editors write 72 or 96 whatever the true scale.
_BELIEVABLE_DPI = (99, 2_500)
_TOO_LARGE = f"it is over {MAX_PIXELS // 10**6} megapixels, or {MAX_SIDE_PX:,} pixels on a side"


@dataclass(frozen=True, eq=False)
class GreyPicture:
    """A decoded scan. White is 255. `mm_per_px` is None where the file does not say."""

    grey: Pixels
    mm_per_px: float | None


def decode(data: bytes) -> GreyPicture:
    try:
        with warnings.catch_warnings(action="ignore"):
            return _decoded(Image.open(io.BytesIO(data), formats=_FORMATS))
    except UnusableInkError:
        raise
    except Image.DecompressionBombError as error:
        raise UnusableInkError(_TOO_LARGE, Flaw.TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise UnusableInkError("it is not a PNG, JPEG, TIFF or BMP image") from error
    except Exception as error:  # Pillow's decoders raise errors of many types on damage
        raise UnusableInkError(f"the image is damaged or cut short ({error})") from error


def _decoded(image: Image.Image) -> GreyPicture:
    """Only the header has been read so far."""
    longest = max(image.size)
    if image.width * image.height > MAX_PIXELS or longest > MAX_SIDE_PX:
        raise UnusableInkError(_TOO_LARGE, Flaw.TOO_LARGE)
    if image.format == "TIFF" and getattr(image, "is_animated", False):
        raise UnusableInkError("it has several pages: save each signature as a file of its own")
    dpi = [float(each) for each in image.info.get("dpi", (0, 0))]
    if longest > WORKING_SIDE_PX:  # JPEG can be decoded at a fraction of its size
        image.draft("L", (max(image.width // 4, 1), max(image.height // 4, 1)))
    grey = _grey(image)
    grey = grey.reduce(math.ceil(max(grey.size) / WORKING_SIDE_PX))
    mm_per_px = None
    if all(_BELIEVABLE_DPI[0] < each < _BELIEVABLE_DPI[1] for each in dpi):
        mm_per_px = MM_PER_INCH / min(dpi) * longest / max(grey.size)
        # A fax's pixels are not square.
        grey = grey.resize(
            (
                max(round(grey.width * min(dpi) / dpi[0]), 1),
                max(round(grey.height * min(dpi) / dpi[1]), 1),
            )
        )
    grey.getexif().update(image.getexif())
    return GreyPicture(np.asarray(ImageOps.exif_transpose(grey)), mm_per_px)


def _grey(image: Image.Image) -> Image.Image:
    if image.mode[0] in "IF":  # Pillow's own conversion would clip these at 255
        levels = np.nan_to_num(np.asarray(image, np.float32), copy=False).clip(0)
        return Image.fromarray((levels * (255 / (levels.max() or 1))).astype(np.uint8))
    if not image.has_transparency_data:
        return image.convert("L")
    shade, opacity = image.convert("RGBA").convert("LA").split()
    paper = Image.new("L", image.size, 255)
    paper.paste(shade, mask=opacity)
    return paper


# Paper is looked for within this share of the picture's longer side: more than any stroke's width.
_PAPER_REACH = 1 / 14
# Anything wide that is darker than this share of the brightest paper is the desk, or a blot.
_DIMMEST_PAPER = 0.22
_LEAST_DARKNESS = 0.04
_NOISE_DEVIATIONS = 5
# A stroke ends where it has faded to this share of its own middle, be that faint or black.
_EDGE = 0.5
_EDGE_REACH = 1 / 120


def darkness_of(grey: Pixels) -> Floats:
    """The share of the nearby paper's light that each pixel takes away."""
    if np.median(grey[::4, ::4]) < 40 and grey.max() > 200:  # a negative, as microfilm gives
        grey = 255 - grey
    smooth = cv2.GaussianBlur(grey, (0, 0), 0.8)
    # Padding keeps a shadow that deepens toward the edge from passing for a stroke.
    reach = int(max(grey.shape) * _PAPER_REACH / 2) + 2
    padded = cv2.copyMakeBorder(smooth, reach, reach, reach, reach, cv2.BORDER_REPLICATE)
    closed = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, _square(reach))
    paper = closed[reach:-reach, reach:-reach]
    darkness = cv2.subtract(paper, smooth) / np.maximum(paper, 40, dtype=np.float32)
    darkness -= np.median(darkness[::4, ::4])
    if paper.min() < (off_the_sheet := _DIMMEST_PAPER * paper.max()):
        darkness[cv2.erode(paper, _square(reach)) < off_the_sheet] = 0
    return np.asarray(darkness, np.float32)


def marks_in(darkness: Floats) -> Pixels:
    """1 wherever something darker than the paper's grain lies."""
    grain = 1.5 * float(np.median(np.abs(darkness[::4, ::4])))
    middle = cv2.dilate(darkness, _square(int(max(darkness.shape) * _EDGE_REACH / 2) + 2))
    floor = max(_LEAST_DARKNESS, _NOISE_DEVIATIONS * grain)
    marks: Pixels = (darkness > np.maximum(_EDGE * middle, floor)).view(np.uint8)
    return marks


def _square(reach: int) -> Pixels:
    return np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)
