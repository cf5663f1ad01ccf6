"""Ways in which someone with a recording of a signature might alter it before playing it."""

import re
from dataclasses import replace

import numpy as np

from models.copies.earlier import EarlierSignatures
from models.ink.ink import Channels, Ink, radius_mm
from models.motion.warping import warping_path


def mapped(ink, matrix, shift=(0, 0)):
    x, y = (ink.xy_mm @ np.array(matrix).T + shift).T
    return replace(ink, x_mm=x, y_mm=y)


def turned(ink, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return mapped(ink, [[cos, -sin], [sin, cos]])


def noised(ink, deviation_mm, random):
    x, y = (ink.xy_mm + random.normal(0, deviation_mm, (len(ink), 2))).T
    return replace(ink, x_mm=x, y_mm=y)


def resampled(ink, rate_hz):
    """As a slower or quicker pad would catch it: each stroke loses what follows its last tick."""
    time_ms = np.maximum.accumulate(ink.time_ms)
    ticks = [np.arange(time_ms[s][0], time_ms[s][-1] + 1e-6, 1000 / rate_hz) for s in ink.strokes]
    pairs = list(zip(ticks, ink.strokes, strict=True))
    columns = {
        name: np.concatenate([np.interp(t, time_ms[s], values[s]) for t, s in pairs])
        for name, values in ink.measured.items()
    }
    return Ink(stroke=np.repeat(np.arange(len(ticks)) + 1, [len(t) for t in ticks]), **columns)


def resampled_across_lifts(ink, rate_hz):
    """One even clock over the whole recording, which fills the lifts with ink."""
    time_ms = np.maximum.accumulate(ink.time_ms)
    ticks = np.arange(time_ms[0], time_ms[-1], 1000 / rate_hz)
    columns = {name: np.interp(ticks, time_ms, values) for name, values in ink.measured.items()}
    return Ink(stroke=ink.stroke[np.searchsorted(time_ms, ticks, "right") - 1], **columns)


def without_pauses(ink):
    ink = ink.select(ink.down)
    return replace(ink, time_ms=np.arange(len(ink)) * 10.0)


def trimmed(ink, head=0.0, tail=0.0):
    written = ink.down.nonzero()[0]
    first, last = written[[int(head * len(written)), -1 - int(tail * len(written))]]
    return ink.select(slice(first, last + 1))


def dotted(ink, random, first=False):
    """With a dot somewhere on or near it, made before or after the rest."""
    ink = ink.select(slice(ink.strokes[0].start, ink.strokes[-1].stop))
    dotted = ink.select(np.r_[[0] * 4, : len(ink)] if first else np.r_[: len(ink), [-1] * 4])
    dot = slice(4) if first else slice(-4, None)
    dotted.x_mm[dot], dotted.y_mm[dot] = ink.corner_mm + ink.extent_mm * random.uniform(
        -0.1, 1.1, 2
    )
    dotted.time_ms[dot] += np.arange(4) * 10 + (-150 if first else 120)
    dotted.stroke[dot] = ink.stroke.max() + 1
    return replace(dotted)


def bent(ink, random, share=0.02):
    """Each axis waves by that share of the width, once across the signature."""
    across = (ink.xy_mm - ink.corner_mm) / ink.extent_mm.max()
    waves = np.sin(2 * np.pi * (across[:, ::-1] + random.random(2)))
    x, y = (ink.xy_mm + share * ink.extent_mm.max() * waves).T
    return replace(ink, x_mm=x, y_mm=y)


def drifting(ink, random, share=0.02):
    """As if the pad had slid about while it was written."""
    waves = np.sin(2 * np.pi * (np.linspace(0, [1, 1.5], len(ink)) + random.random(2)))
    x, y = (ink.xy_mm + share * ink.extent_mm.max() * waves).T
    return replace(ink, x_mm=x, y_mm=y)


def retimed(ink, random):
    """Up to 30 % quicker and slower by turns, and caught again at 100 Hz."""
    time_ms = np.maximum.accumulate(ink.time_ms) - ink.time_ms[0]
    turns = 2 * np.pi * random.uniform(1, 3) / time_ms[-1]
    wave = 0.3 / turns * np.sin(turns * time_ms + random.uniform(0, 7))
    return resampled(replace(ink, time_ms=time_ms + wave), 100)


def smoothed(ink):
    xy = ink.xy_mm.copy()
    for stroke in ink.strokes:
        xy[stroke][1:-1] = (xy[stroke][:-2] + 2 * xy[stroke][1:-1] + xy[stroke][2:]) / 4
    return replace(ink, x_mm=xy[:, 0], y_mm=xy[:, 1])


def strokes_moved(ink, random):
    shifts = random.normal(0, 1, (ink.stroke.max() + 1, 2))
    x, y = (ink.xy_mm + shifts[ink.stroke]).T
    return replace(ink, x_mm=x, y_mm=y)


def all_at_once(ink, random):
    stretched = turned(mapped(resampled(ink, 133), [[1.15, 0], [0, 0.9]], (9, -4)), 4)
    return noised(stretched, 0.05, random).keeping(Channels.SHAPE)


DISGUISES = {
    "unchanged": lambda ink, _: ink,
    "moved and scaled by 0.7": lambda ink, _: mapped(ink, [[0.7, 0], [0, 0.7]], (20, 7)),
    "stretched 1.25 x 0.8": lambda ink, _: mapped(ink, [[1.25, 0], [0, 0.8]]),
    "turned 10 degrees": lambda ink, _: turned(ink, 10),
    "played 1.5 times as fast": lambda ink, _: replace(ink, time_ms=ink.time_ms / 1.5),
    "no pressure or timing": lambda ink, _: ink.keeping(Channels.SHAPE),
    "a new clock with no pauses": lambda ink, _: without_pauses(ink),
    "every second sample": lambda ink, _: ink.select(slice(None, None, 2)),
    "resampled across lifts": lambda ink, _: resampled_across_lifts(ink, 125),
    "resampled to 200 Hz": lambda ink, _: resampled(ink, 200),
    "resampled to 133 Hz": lambda ink, _: resampled(ink, 133),
    "resampled to 60 Hz": lambda ink, _: resampled(ink, 60),
    "noise of 0.05 mm": lambda ink, random: noised(ink, 0.05, random),
    "noise of 0.1 mm": lambda ink, random: noised(ink, 0.1, random),
    "noise of 0.2 mm": lambda ink, random: noised(ink, 0.2, random),
    "all at once, lightly": all_at_once,
    "smoothed": lambda ink, _: smoothed(ink),
    "the last 7 % cut off": lambda ink, _: trimmed(ink, tail=0.07),
    "the first 7 % cut off": lambda ink, _: trimmed(ink, head=0.07),
    "the last quarter cut off": lambda ink, _: trimmed(ink, tail=0.25),
    "15 % cut off each end": lambda ink, _: trimmed(ink, 0.15, 0.15),
    "a dot added": dotted,
    "a dot made first": lambda ink, random: dotted(ink, random, first=True),
    "each stroke moved by 1 mm": strokes_moved,
    "turned 45 degrees and trimmed": lambda ink, _: turned(trimmed(ink, tail=0.05), 45),
    "bent": bent,
    "drifting": drifting,
    "unevenly re-timed": retimed,
    "trimmed, dotted, bent and re-timed": lambda ink, random: bent(
        dotted(retimed(trimmed(ink, 0.03, 0.07), random), random), random
    ),
}


def earlier_signatures(inks):
    earlier = EarlierSignatures()
    for ink in inks:
        earlier.add_ink(ink)
    return earlier


def is_copy(ink, earlier):
    return earlier_signatures(earlier).has_original_of(ink)


def played_from_svg(svg):
    """A till's picture, with its points read as samples 10 ms apart and a pause at each lift."""
    paths = re.findall(r'<path d="M\S+ L([^"]+)"', svg)
    strokes = [np.array([point.split(",") for point in path.split()], float) for path in paths]
    stroke = np.repeat(np.arange(len(strokes)) + 1, [len(each) for each in strokes])
    return Ink(*np.concatenate(strokes).T, stroke, 10.0 * np.arange(len(stroke)) + 100 * stroke)


def played_from_drawing(strokes):
    """The desk's drawing, with each stroke written at an even pace in the time that it gives."""
    rows = []
    for number, stroke in enumerate(strokes, 1):
        share = np.linspace(0, 1, stroke.duration_ms // 10 + 1)
        along = np.linspace(0, 1, len(stroke.xy_mm))
        x, y = (np.interp(share, along, axis) for axis in stroke.xy_mm.T)
        times = stroke.start_ms + share * stroke.duration_ms
        rows.append(np.column_stack([x, y, np.full(len(x), number), times]))
    x, y, stroke, times = np.concatenate(rows).T
    return Ink(x, y, stroke.astype(int), times)


def averaged(one, other):
    """The first one's samples, each moved half way to its like in the other: a new line."""
    pairs = warping_path(one.xy_mm / radius_mm(one), other.xy_mm / radius_mm(other))
    counts = np.bincount(pairs[:, 0])
    shifts = other.xy_mm[pairs[:, 1]] - one.xy_mm[pairs[:, 0]]
    x, y = (
        np.convolve(np.bincount(pairs[:, 0], axis) / counts, np.ones(5) / 10, "same")
        for axis in shifts.T
    )
    return replace(one, x_mm=one.x_mm + x, y_mm=one.y_mm + y)
