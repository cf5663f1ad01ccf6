"""Dynamic time warping inside a band, so that cost grows with length and not with its square."""

import numpy as np

from models.arrays import Floats, Ints
from models.compiled import njit

# How far a path may leave the diagonal: a share of the reference, within limits in frames.
BAND_SHARE = 0.2
BAND_FRAMES = (24, 100)
# Up to this length there is no band. With one, enrolment took more honest sketches for outliers.
SHORT_FRAMES = 96
_BLOCK = 4


def warping_path(probe: Floats, reference: Floats, stretch_cost: float = 0.0) -> Ints:
    """The cheapest pairing of two (frames, channels) arrays, as rows of (probe, reference) frame.

    Frames are compared by Euclidean distance. A step that holds one side still pays
    `stretch_cost` on top.
    """
    path: Ints = _warp(
        np.ascontiguousarray(probe, np.float32),
        np.ascontiguousarray(reference, np.float32),
        np.float32(stretch_cost),
    )
    return path


def costs_along(probe: Floats, reference: Floats, stretch_cost: float) -> tuple[Floats, Floats]:
    """For each frame of the probe, and then of the reference, the mean cost of its pairs."""
    path = warping_path(probe, reference, stretch_cost)
    costs: tuple[Floats, Floats] = _costs_on(path, probe, reference, stretch_cost)
    return costs


@njit(cache=True, nogil=True, fastmath=True)
def _costs_on(
    path: Ints, probe: Floats, reference: Floats, stretch_cost: float
) -> tuple[Floats, Floats]:
    ours, our_pairs = np.zeros(len(probe)), np.zeros(len(probe))
    theirs, their_pairs = np.zeros(len(reference)), np.zeros(len(reference))
    for step in range(len(path)):
        row, column = path[step, 0], path[step, 1]
        squares = 0.0
        for channel in range(probe.shape[1]):
            squares += (probe[row, channel] - reference[column, channel]) ** 2
        held = step > 0 and (path[step - 1, 0] == row or path[step - 1, 1] == column)
        cost = np.sqrt(squares) + stretch_cost * held
        ours[row] += cost
        our_pairs[row] += 1
        theirs[column] += cost
        their_pairs[column] += 1
    return ours / our_pairs, theirs / their_pairs


@njit(cache=True, nogil=True, fastmath=True)
def _by_channel(frames: Floats) -> Floats:
    """Transposed, and filled up with silent channels to a whole number of blocks."""
    channels = np.zeros((-(-frames.shape[1] // _BLOCK) * _BLOCK, len(frames)), np.float32)
    for channel in range(frames.shape[1]):
        for frame in range(len(frames)):
            channels[channel, frame] = frames[frame, channel]
    return channels


@njit(cache=True, nogil=True, fastmath=True)
def _warp(probe: Floats, reference: Floats, stretch_cost: np.float32) -> Ints:
    rows, columns = len(probe), len(reference)
    ours, theirs = _by_channel(probe), _by_channel(reference)
    band = min(max(int(BAND_SHARE * columns), BAND_FRAMES[0]), BAND_FRAMES[1])
    if columns <= SHORT_FRAMES:
        band = columns
    slope = (columns - 1) / max(rows - 1, 1)
    # Neighbouring rows' bands must overlap, however unequal the lengths.
    width = min(columns, 2 * (band + int(slope)) + 1)
    far = np.float32(1e30)  # fastmath rules out infinity

    first = np.empty(rows, np.int64)
    totals = np.empty((rows, width + _BLOCK), np.float32)
    costs = np.empty(width + _BLOCK, np.float32)
    above = np.full(columns + 1, far, np.float32)  # the last row's totals, shifted by one column
    above[0] = 0
    for row in range(rows):
        start = first[row] = min(max(int(row * slope) - width // 2, 0), columns - width)
        costs[:] = 0
        for block in range(0, len(ours), _BLOCK):
            for k in range(width):
                squares = costs[k]
                for step in range(_BLOCK):
                    # An unsigned index spares the test for a negative one.
                    channel, frame = np.uint64(block + step), np.uint64(start + k)
                    squares += (ours[channel, row] - theirs[channel, frame]) ** 2
                costs[k] = squares
        current, previous = totals[row], above[start : start + width + 1]
        for k in range(width):
            costs[k] = np.sqrt(costs[k])
            current[k] = costs[k] + min(previous[k], previous[k + 1] + stretch_cost)
            costs[k] += stretch_cost
        current[width:] = far
        # Each cell hangs on the one to its left. In blocks, only one in four waits for another.
        left = far
        for block in range(0, width, _BLOCK):
            before, within, across = left, far, np.float32(0)
            for step in range(_BLOCK):
                cell = np.uint64(block + step)
                within, across = min(current[cell], within + costs[cell]), across + costs[cell]
                left = current[cell] = min(within, before + across)
        previous[0] = far
        for k in range(width):
            previous[k + 1] = current[k]

    path = np.empty((rows + columns, 2), np.int64)
    row, column, at = rows - 1, columns - 1, rows + columns - 1
    path[at, 0], path[at, 1] = row, column
    while row > 0 or column > 0:
        diagonal = up = left = far
        if column > first[row]:
            left = totals[row, column - 1 - first[row]] + stretch_cost
        if row > 0:
            k = column - first[row - 1]
            if k < width:
                up = totals[row - 1, k] + stretch_cost
            if 0 < k <= width:
                diagonal = totals[row - 1, k - 1]
        if diagonal <= up and diagonal <= left:
            row, column = row - 1, column - 1
        elif up <= left:
            row -= 1
        else:
            column -= 1
        at -= 1
        path[at, 0], path[at, 1] = row, column
    return path[at:]
