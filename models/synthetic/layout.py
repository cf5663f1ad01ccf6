"""Lay glyphs out as the targets of a whole signature."""

from typing import TypeVar

import numpy as np
from numpy.random import Generator

from models.arrays import Floats
from models.synthetic.glyphs import AIR, BRUSH_STROKES, CAPITALS, SMALL, TALL, Glyph, Move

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
