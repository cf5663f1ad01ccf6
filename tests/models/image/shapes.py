"""Ink and pictures whose geometry is known."""

import cv2
import numpy as np

from models.ink.ink import Ink


def ink_of(*strokes, pressure=None):
    x, y = np.concatenate(strokes).astype(float).T
    stroke = np.repeat(np.arange(len(strokes)) + 1, [len(points) for points in strokes])
    return Ink(x, y, stroke, pressure=None if pressure is None else np.full(len(x), pressure))


def circle(radius, x=0, y=0):
    angles = np.linspace(0, 2 * np.pi, 200)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def boxes(*boxes):
    """Each (left, top, width, height) turns paper to ink, and ink to paper."""
    pixels = np.zeros((256, 512), np.uint8)
    for left, top, width, height in boxes:
        pixels[top : top + height, left : left + width] ^= 255
    return pixels


def disc(radius):
    return cv2.circle(boxes(), (256, 128), radius, 255, cv2.FILLED)
