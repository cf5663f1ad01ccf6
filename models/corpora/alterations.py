"""Forgeries made by altering a signature's timing or length. A simulation, not a measurement."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from enum import StrEnum

import numpy as np

from models.corpora.corpus import CorpusWriter
from models.corpora.protocols import Draw, Truth, queries_for
from models.ink.ink import Ink
from models.ink.timing import at_100_hz
from models.motion.pose import cut_short


class Alteration(StrEnum):
    """The first two are skilled forgeries sped up. The others start from a genuine signature."""

    AT_PACE = "at-pace"
    FIFTH_FASTER = "fifth-faster"
    TRACED = "traced"
    CUT_SHORT = "cut-short"


def altered_queries(
    writer: CorpusWriter, draw: Draw, rng: np.random.Generator, limits: Mapping[Truth, int]
) -> Iterator[tuple[Alteration, Ink]]:
    """Queries that have timing, each in both of the alterations for its kind."""
    usual_ms = float(np.median([_duration_ms(writer.genuine[at]) for at in draw.enrolled]))
    for truth, ink in queries_for(writer, draw, [], rng, limits):
        if not (usual_ms and _duration_ms(ink)):
            continue
        if truth is Truth.SKILLED:
            yield Alteration.AT_PACE, lasting(ink, usual_ms)
            yield Alteration.FIFTH_FASTER, lasting(ink, usual_ms / 1.2)
        else:
            yield Alteration.TRACED, traced(ink)
            yield Alteration.CUT_SHORT, cut_short(ink)


def lasting(ink: Ink, duration_ms: float) -> Ink:
    """The same movements, all quickened or slowed alike."""
    if ink.time_ms is None:
        return ink
    return replace(ink, time_ms=ink.time_ms * duration_ms / _duration_ms(ink))


def traced(ink: Ink) -> Ink:
    """The same line in the same time, with each stroke drawn at one even speed."""
    ink = at_100_hz(ink)
    ink = ink.select(ink.down)
    if ink.time_ms is None:
        return ink
    steps_ms, drawn = np.diff(ink.time_ms), np.diff(ink.stroke) == 0
    steps_mm = np.hypot(*np.diff(ink.xy_mm, axis=0).T)[drawn] + 1e-3
    steps_ms[drawn] *= steps_mm / steps_mm.mean() if drawn.any() else 1
    return replace(ink, time_ms=np.append(0, steps_ms.cumsum()))


def _duration_ms(ink: Ink) -> float:
    return 0.0 if ink.time_ms is None else float(np.ptp(ink.time_ms[ink.down]))
