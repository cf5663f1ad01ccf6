"""Ways in which someone with a recording of a signature might alter it before playing it."""

from dataclasses import replace

import numpy as np

from models.ink.ink import Channels, Ink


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
}
