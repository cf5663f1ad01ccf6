"""What noise on a line without checksums does to a signature.

Noise forges some packets and breaks others. A few missing points are bridged, which changes a
smooth stroke no more than resampling does. Anything worse is lost data.
"""

from dataclasses import replace
from math import hypot

import numpy as np

from drivers.pen import PenSample
from models.arrays import Floats

# No hand goes this far and comes back within two packets.
_SPIKE_MM = 5.0
_BRIDGED_S = 0.045
_BRIDGED_SHARE = 0.2
# Junk of this length, where no packets came, may have been a whole stroke.
_STROKE_OF_JUNK_BYTES = 200


def without_glitches(samples: list[PenSample]) -> list[PenSample]:
    """Drops lone samples that noise must have made, and counts them as junk."""
    kept: list[PenSample] = []
    junk_bytes = 0
    for index, sample in enumerate(samples):
        if junk_bytes:
            sample = replace(sample, junk_bytes=sample.junk_bytes + junk_bytes)
        after = samples[index + 1] if index + 1 < len(samples) else None
        if not sample.clocked and _is_glitch(kept[-1] if kept else None, sample, after):
            junk_bytes = sample.junk_bytes + 1
        else:
            junk_bytes = 0
            kept.append(sample)
    return kept


def _is_glitch(before: PenSample | None, sample: PenSample, after: PenSample | None) -> bool:
    amid_junk = sample.junk_bytes > 0 or (after is not None and after.junk_bytes > 0)
    # A real pen lifts where it touched, or leaves, or goes on from there.
    if before is None or after is None:
        other = before or after
        return amid_junk and other is not None and _distance_mm(sample, other) > _SPIKE_MM
    within_stroke = before.touching and after.touching
    if within_stroke and amid_junk and not sample.touching:
        return after.time_s - before.time_s < 0.1 and _distance_mm(before, after) < _SPIKE_MM
    if not (amid_junk or (within_stroke and sample.touching)):
        return False
    leap_mm = min(_distance_mm(before, sample), _distance_mm(sample, after))
    if not before.touching and not after.touching:
        return leap_mm > _SPIKE_MM
    return leap_mm > _SPIKE_MM + 2 * _distance_mm(before, after)


def _distance_mm(a: PenSample, b: PenSample) -> float:
    return hypot(a.x_mm - b.x_mm, a.y_mm - b.y_mm)


def lost_to_noise(samples: list[PenSample], times_s: Floats) -> str | None:
    """Says why, if noise took more of the signature than can be bridged."""
    touching = np.array([sample.touching for sample in samples])
    junk_bytes = np.array([sample.junk_bytes for sample in samples[1:]])
    gaps_s = np.diff(times_s)
    in_stroke = touching[:-1] & (junk_bytes > 0)
    ink_follows = np.cumsum(touching[::-1])[::-1][1:] > 0
    between_ink = (np.cumsum(touching)[:-1] > 0) & ink_follows
    hiding_a_stroke = between_ink & (junk_bytes >= _STROKE_OF_JUNK_BYTES)
    holes_s = gaps_s[(in_stroke | hiding_a_stroke) & (gaps_s > _BRIDGED_S)]
    if len(holes_s):
        return f"noise on the line hid the pen for {holes_s.max() * 1000:.0f} ms"
    if in_stroke.any():
        written_s = gaps_s[touching[:-1]]
        missing_s = (gaps_s[in_stroke] - np.percentile(written_s, 25)).sum()
        if missing_s > max(_BRIDGED_S, _BRIDGED_SHARE * written_s.sum()):
            return "noise on the line broke too many packets"
    return None
