"""The shapes that made-up signatures consist of, laid out as the targets of a whole signature.

A move is (x, y, turn): go to that target along an arc that turns through `turn` radians,
anticlockwise if positive. y points up, the baseline is 0 and a small letter is 1 high. x counts
from the glyph's left edge. A turn of AIR lifts the pen for that move.
"""

import math
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from models.arrays import Floats

Move = tuple[float, float, float]
Glyph = tuple[Move, ...]

AIR = math.nan

SMALL: dict[str, Glyph] = {
    "a": ((1.1, 1.0, -0.7), (0.3, 0.0, 2.4), (1.1, 1.0, 0.9), (1.2, -0.1, 0.6)),
    "c": ((1.0, 1.1, -0.6), (0.7, -0.1, 2.4)),
    "e": ((0.9, 1.1, 1.5), (0.6, -0.1, 2.2)),
    "i": ((0.7, 1.1, 0.7), (0.7, -0.1, 0.6)),
    "m": (
        (0.6, 1.1, -0.5),
        (0.6, 0.0, -0.5),
        (1.2, 1.1, -0.7),
        (1.2, 0.0, -0.5),
        (1.8, 1.0, -0.7),
        (1.9, -0.1, 0.3),
    ),
    "n": ((0.6, 1.1, -0.5), (0.6, 0.0, -0.5), (1.3, 1.1, -0.8), (1.4, -0.1, 0.3)),
    "o": ((0.9, 1.0, -0.6), (0.7, -0.1, 2.6), (0.8, 1.1, 2.6), (1.2, 0.6, 1.6)),
    "r": ((0.6, 1.2, 0.6), (1.1, 0.9, 0.9), (1.2, -0.1, 0.9)),
    "s": ((0.7, 1.2, 0.6), (0.9, 0.0, -1.3), (0.4, 0.1, -0.8)),
    "u": ((0.6, 1.1, 0.6), (0.7, -0.1, 1.0), (1.3, 1.1, 0.7), (1.4, -0.1, 0.7)),
}

TALL: dict[str, Glyph] = {
    "b": ((1.0, 2.6, 1.2), (0.7, -0.1, 1.2), (1.3, 1.0, 1.7), (1.5, 0.6, 1.2)),
    "d": ((1.1, 1.0, -0.7), (0.3, 0.0, 2.4), (1.3, 2.5, 0.7), (1.3, -0.1, 0.5)),
    "f": ((1.0, 2.6, 1.2), (0.5, -1.5, 0.6), (0.7, 0.3, 1.6)),
    "g": ((1.1, 1.0, -0.7), (0.3, 0.0, 2.4), (1.1, 1.0, 0.9), (0.6, -1.8, -0.9), (1.0, 0.1, -1.8)),
    "h": ((1.0, 2.6, 1.2), (0.6, -0.1, 0.6), (1.3, 1.1, -0.9), (1.4, -0.1, 0.3)),
    "l": ((1.0, 2.7, 1.2), (0.8, -0.1, 1.2)),
    "t": ((0.8, 2.2, 0.5), (0.8, -0.1, 0.5)),
    "y": ((0.6, 1.1, 0.3), (0.7, -0.1, 1.2), (1.3, 1.1, 0.7), (0.8, -1.8, -0.9), (1.2, 0.1, -1.8)),
}

# A capital's first move puts the pen down.
CAPITALS: dict[str, Glyph] = {
    "A": ((0, 0, AIR), (1.7, 3.3, 0.5), (2.0, -0.2, 0.2), (0.4, 1.2, 1.5), (2.3, 1.0, 0.6)),
    "B": (
        (0.6, 3, AIR),
        (0.4, -0.2, -0.2),
        (1.2, 3.3, -0.8),
        (0.9, 1.5, -3.0),
        (1.9, 0.3, -2.2),
        (0.6, 0.1, -1.5),
    ),
    "C": ((1.2, 2, AIR), (1.8, 3.3, 2.0), (0.0, 1.0, 1.6), (1.6, -0.1, 2.0)),
    "D": ((0.9, 2.8, AIR), (0.5, -0.2, -0.3), (2.5, 1.9, 1.9), (-0.3, 2.7, 2.0)),
    "E": ((1.8, 2.8, AIR), (0.4, 2.7, 2.2), (1.3, 1.6, 1.5), (0.0, 0.4, 1.8), (1.7, 0.1, 1.6)),
    "H": (
        (0.5, 3, AIR),
        (0.2, -0.2, -0.3),
        (2.0, 3.1, AIR),
        (1.7, -0.2, 0.4),
        (0.4, 1.3, 1.5),
        (2.2, 1.1, 0.6),
    ),
    "J": ((1.3, 0.2, AIR), (1.3, 3.4, -2.0), (0.7, -1.9, -0.9), (1.7, 0.5, -2.2)),
    "K": ((0.6, 3, AIR), (0.3, -0.2, -0.2), (2.2, 3, AIR), (0.3, 1.3, -0.6), (2.0, -0.2, 0.5)),
    "L": ((0.2, 1.8, AIR), (1.7, 3.3, 2.0), (0.7, 0.3, 0.9), (-0.3, 0.2, -2.0), (2.0, -0.2, -0.5)),
    "M": ((0, 0, AIR), (1.0, 3.3, 0.4), (1.3, 0.4, 0.2), (2.4, 3.1, -0.3), (2.7, -0.2, 0.5)),
    "N": ((0, 0, AIR), (0.8, 3.2, 0.3), (1.6, -0.2, 0.4), (2.6, 3.3, -0.3), (2.4, 0.2, 0.5)),
    "O": ((1.5, 3, AIR), (0.7, -0.2, 2.3), (1.4, 3.2, 2.6), (2.0, 1.2, 2.4)),
    "P": ((0.8, 2.8, AIR), (0.4, -0.5, -0.2), (0.8, 3.2, -0.8), (2.3, 2.5, -1.8), (0.6, 1.3, -1.4)),
    "R": ((0.6, 3, AIR), (0.3, -0.2, -0.2), (1.3, 3.3, -0.8), (0.6, 1.4, -3.0), (2.1, -0.2, 0.4)),
    "S": ((0, 0, AIR), (1.7, 3.3, 0.9), (1.0, 1.8, 2.2), (1.5, 0.0, -1.9), (0.0, 0.7, -1.5)),
    "T": ((-0.5, 2.6, AIR), (2.9, 3.2, -0.4), (1.3, 3.0, AIR), (1.0, -0.2, 0.3)),
    "W": ((0, 3, AIR), (0.5, -0.2, 0.6), (1.4, 2.2, 0.4), (1.8, -0.2, 0.6), (2.8, 3.2, 0.7)),
}

# The strokes of square characters, one unit across, each from its own starting point.
BRUSH_STROKES: tuple[Glyph, ...] = (
    ((1.0, 0.12, -0.1),),
    ((1.0, 0.12, 0.1),),
    ((0.0, -1.1, -0.1),),
    ((0.0, -1.1, -0.1), (-0.2, -0.9, -0.3)),
    ((-0.6, -0.9, -0.6),),
    ((0.7, -0.7, 0.6),),
    ((0.2, -0.25, -0.4),),
    ((0.8, 0.1, 0.0), (0.7, -0.8, -0.2)),
    ((0.8, 0.1, 0.0), (0.7, -0.8, -0.3), (0.45, -0.65, -0.3)),
    ((0.6, 0.1, 0.0), (-0.1, -0.7, -0.5)),
    ((0.0, -0.7, 0.2), (0.8, -0.65, 0.4)),
    ((-0.3, -0.4, 0.0), (0.3, -0.35, 0.2), (-0.3, -0.9, 0.0), (0.5, -0.7, 0.2)),
)


T = TypeVar("T")


def cursive(rng: Generator, words: int, letters: int, lift_chance: float) -> Floats:
    """Rows of (x, y, turn): words of a capital and about `letters` more, dots and a flourish."""
    moves: list[Move] = []
    dots: list[float] = []
    left = 0.0
    for word in range(words):
        left = _write(moves, _pick(rng, list(CAPITALS.values())), left, rng.uniform(0.9, 1.3))
        is_initial = word < words - 1 and rng.random() < 0.4
        size = 1.0
        for _ in range(0 if is_initial else letters + rng.integers(2)):
            alphabet = TALL if rng.random() < 0.33 else SMALL
            name = _pick(rng, list(alphabet))
            if rng.random() < lift_chance:
                moves.append((left + 0.3, 0.3, AIR))
            left = _write(moves, alphabet[name], left, size)
            size *= rng.uniform(0.92, 1.02)
            if name in "it":
                dots.append(left)
        if not is_initial:
            moves.append((left + rng.uniform(0.6, 1.6), rng.uniform(0.3, 0.9), 0.7))
        left += rng.uniform(1.2, 2.0)
    for x in dots[:2]:
        moves += [(x - 0.2, 1.8, AIR), (x + rng.uniform(0.1, 0.9), 1.95, 0.3)]
    return np.array(moves + _flourish(rng, left))


def characters(rng: Generator, count: int, strokes: int, join_chance: float) -> Floats:
    """Square characters of about `strokes` strokes each; a quick hand joins some of them up."""
    moves: list[Move] = []
    for index in range(count):
        parts = int(rng.integers(1, 3))
        per_part = max(1, (strokes + int(rng.integers(-2, 3))) // parts)
        for part, step in np.ndindex(parts, per_part):
            x = 3.6 * index + 1.5 * part + rng.uniform(0, 1.2)
            y = 3.2 - 2.4 * step / per_part + rng.normal(0, 0.4)
            joined = part + step > 0 and rng.random() < join_chance
            moves.append((x, y, rng.normal(0, 0.7) if joined else AIR))
            size = rng.uniform(0.8, 2.4)
            stroke = _pick(rng, list(BRUSH_STROKES))
            moves += [(x + size * dx, y + size * dy, turn) for dx, dy, turn in stroke]
    return np.array(moves)


def scrawl(rng: Generator, count: int) -> Floats:
    """An illegible mark: loops and zigzags of uneven size, drifting to the right."""
    steps = np.arange(count)
    size = np.exp(rng.normal(0, 0.55, count))
    heading = np.pi * steps + rng.uniform(0.8, 1.6) + rng.normal(0, 0.5, count)
    x = size * np.cos(heading) + rng.uniform(0.15, 0.6) * steps
    turn = np.repeat(rng.normal(0, 1.4, count), 3)[:count] + rng.normal(0, 0.5, count)
    turn[(steps == 0) | ((steps % 2 == 0) & (rng.random(count) < 0.15))] = AIR
    marks = np.column_stack([x, 1 + size * np.sin(heading), np.clip(turn, -3, 3)])
    return np.vstack([marks, *_flourish(rng, x.max())])


def _flourish(rng: Generator, right: float) -> list[Move]:
    start, depth = right * rng.uniform(0, 0.3), rng.uniform(-1.6, -0.7)
    choices: list[list[Move]] = [
        [(start, depth, AIR), (right, depth + 0.5, -0.2)],
        [(right, 0.2, AIR), (start, depth, 0.25), (right * 0.9, depth - 0.2, -0.2)],
        [(right, depth + 0.4, AIR), (start, depth, 0.2)],
        [(right, 0.1, AIR), (right + 0.25, -0.1, -0.5)],
        [],
    ]
    return _pick(rng, choices)


def _write(moves: list[Move], glyph: Glyph, left: float, size: float) -> float:
    moves += [(left + size * x, size * y, turn) for x, y, turn in glyph]
    return max(moves[-1][0], left + 0.8 * size * max(x for x, _, _ in glyph))


def _pick(rng: Generator, choices: list[T]) -> T:
    return choices[rng.integers(len(choices))]
