"""Panels that misreport, with the demo's made-up signer."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from drivers.pen import PenSample
from drivers.recordings.files import load_recording
from kiosk.capture.capture import ink_from, read_recording
from kiosk.capture.spikes import spike_places
from models.formats.files import read_ink
from models.verification.verifier import Verifier
from tests.drivers.support import duration_ms, size_mm

CASES = Path(__file__).parent / "cases"
REFERENCES = Path(__file__).parents[2] / "models/formats/cases/refs"
NAMES = ["spike-alex.evemu", "wide-finger-alex.evemu", "zero-pressure-alex.evemu"]


@pytest.mark.parametrize("name", NAMES)
def test_the_cases_give_the_true_ink(name):
    ink = read_recording(CASES / name)
    assert (len(ink.strokes), duration_ms(ink), ink.pressure) == (4, 3640, None)
    assert size_mm(ink) == pytest.approx([59.6, 31.6], abs=0.3)


def test_the_cases_are_accepted():
    verifier = Verifier()
    template = verifier.build_template(list(map(read_ink, sorted(REFERENCES.glob("*.csv")))))
    verdicts = [verifier.verify(template, read_recording(CASES / name)).verdict for name in NAMES]
    assert verdicts == ["accept"] * 3


def test_a_fast_flourish_on_a_slow_panel_is_no_spike():
    x_mm = [90, 89.5, 89, 88.5, 88, 87, 82, 73, 65, 64, 70, 80, 85, 86, 86.5, 87, 87.5, 88]
    samples = [PenSample(n / 50, x, 20, True, clocked=True) for n, x in enumerate(x_mm)]
    assert not spike_places(samples)


def test_a_lift_too_brief_to_be_seen_costs_no_real_point():
    x_mm = [0, 1, 2, 4, 6.5, 9.3, 12.3, 14.7, 16.6, 18.1, 6.6, 5, 4, 3, 2, 1]
    samples = [PenSample(n / 100, x, 20, True, clocked=True) for n, x in enumerate(x_mm)]
    assert not spike_places(samples)


@pytest.mark.parametrize("clocked", [True, False])
@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("leap_mm", [25, -20j, -60 + 30j])
def test_strays_are_dropped_wherever_they_are_in_a_stroke(count, leap_mm, clocked):
    pad, samples = load_recording(CASES / "wide-finger-alex.evemu").decode()
    samples = [replace(one, clocked=clocked) for one in samples]
    true = ink_from(samples, pad)
    lift = next(index for index, sample in enumerate(samples) if not sample.touching)
    for start in (0, 1, 2, 20, lift - count - 1, lift - count):
        hurt = [
            replace(one, x_mm=one.x_mm + leap_mm.real, y_mm=one.y_mm + leap_mm.imag)
            if start <= index < start + count
            else one
            for index, one in enumerate(samples)
        ]
        ink = ink_from(hurt, pad)
        got, expected = (one.xy_mm[one.down] @ [1, 1j] for one in (ink, true))
        assert len(ink.strokes) == 4
        assert np.abs(got[:, None] - expected).min(axis=1).max() < 1, start
