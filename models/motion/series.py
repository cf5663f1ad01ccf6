"""Smoothing and scaling of series that have a row for each frame, and one column or several.

A verdict calls these some fifty times on a few hundred rows, where NumPy's own overhead would
be most of the cost. So they are compiled.
"""

from functools import cache

import numpy as np

from models.arrays import Floats
from models.compiled import njit


def smoothed(values: Floats, sigma: float) -> Floats:
    return _filtered(_columns(values), _gaussian(sigma, False)).reshape(values.shape)


def rate_of(values: Floats, sigma: float) -> Floats:
    """Change per frame, smoothed by a Gaussian of `sigma` frames."""
    return _filtered(_columns(values), _gaussian(sigma, True)).reshape(values.shape)


def standardised(values: Floats) -> Floats:
    return _standardised(_columns(values)).reshape(values.shape)


def _columns(values: Floats) -> Floats:
    return np.ascontiguousarray(values, float).reshape(len(values), -1)


@cache
def _gaussian(sigma: float, derivative: bool) -> Floats:
    offsets = np.arange(-round(4 * sigma), round(4 * sigma) + 1)
    bell = np.exp(-0.5 * (offsets / sigma) ** 2)
    kernel: Floats = bell / bell.sum() * (offsets / sigma**2 if derivative else 1.0)
    return kernel


@njit(cache=True)
def _filtered(values: Floats, kernel: Floats) -> Floats:
    """The first and last rows stand in for those beyond them."""
    rows, columns = values.shape
    padded, sums = np.empty(rows + len(kernel)), np.empty(rows)
    result = np.empty((rows, columns))
    for column in range(columns):
        for at in range(len(padded)):
            padded[at] = values[min(max(at - len(kernel) // 2, 0), rows - 1), column]
        sums[:] = 0
        for tap in range(len(kernel)):
            weight, shifted = kernel[tap], padded[tap:]
            for row in range(rows):
                sums[row] += weight * shifted[row]
        for row in range(rows):
            result[row, column] = sums[row]
    return result


@njit(cache=True, fastmath=True)
def _standardised(values: Floats) -> Floats:
    rows, columns = values.shape
    result = np.empty((rows, columns))
    for column in range(columns):
        mean = variance = 0.0
        for row in range(rows):
            mean += values[row, column] / rows
        for row in range(rows):
            variance += (values[row, column] - mean) ** 2 / rows
        for row in range(rows):
            result[row, column] = (values[row, column] - mean) / (np.sqrt(variance) + 1e-6)
    return result
