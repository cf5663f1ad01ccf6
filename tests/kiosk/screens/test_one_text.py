"""What is shown, signed and printed is one text."""

import random
import re

import jwt
import pytest
from bidi import get_display

from kiosk.evidence.dispute import dispute_page
from kiosk.screens.drawing import text
from kiosk.service.errors import BadValueError
from tests.kiosk.records_support import ACCEPT, STAFF, desk

__all__ = ["desk"]

STYLE = text.Style(20)


def on_screen(words, width_px=10_000):
    """Each line's characters, from left to right."""
    return [
        "".join(
            run[::-1] if face.right_to_left else run
            for face, run in text.visual_runs(line, bold=False)
        )
        for line in text.wrap(words, STYLE, width_px)
    ]


@pytest.mark.parametrize(
    ("sent", "reads"),
    [
        ("חשבון \u206612 345 678\u2069 שלך", "12 345 678"),
        ("חשבון \u202a12 345 678\u202c", "12 345 678"),
        ("חשבון 12\u202f345\u202f678", "12 345 678"),
        ("עד 2027-03-01", "2027-03-01"),
        ("\u200fשלם \u200e42.50\xa0\u200f₪", "42.50"),
        ("\ufeffTip\u200b 1\u00ad00", "Tip 100"),
    ],
)
def test_the_screen_the_receipt_and_the_page_agree_with_what_was_meant(desk, sent, reads):
    desk.enrol()
    visit = desk.once(ACCEPT, text=sent, merchant=sent)
    claims = jwt.decode(visit.receipt, options={"verify_signature": False})
    assert claims["text"] == claims["merchant"] == visit.request.text
    (shown,) = on_screen(claims["text"])
    assert shown.split() == get_display(claims["text"]).split()
    assert reads in " ".join(shown.split())
    assert f"<bdi>{claims['text']}</bdi>" in dispute_page(desk.service, visit.id, STAFF)


@pytest.mark.parametrize("field", ["text", "merchant"])
@pytest.mark.parametrize(
    "sent",
    [
        "Tip \u202e001",
        "Tip \u200f0\u200f0\u200f1",
        "\u202enot\u202c",
        "ادفع \u2066100 - 20\u2069",
        "שלום \u200e-5",
        "שלום \u2066+44 20 7946\u2069",
    ],
)
def test_marks_that_change_a_number_or_a_word_are_refused(desk, field, sent):
    with pytest.raises(BadValueError, match=r"direction marks, such as U\+20"):
        desk.start(None, **{field: sent})


@pytest.mark.parametrize("seed", range(3))
def test_the_screen_orders_any_mix_of_scripts_as_a_printer_does(seed):
    rng = random.Random(seed)
    words = ["שלום", "رقم", "Visa", "12", "345", "2027-03-01", "50%", "-5", "1.50", "٤٢", "-"]
    for _ in range(100):
        paragraph = " ".join(rng.choices(words, k=6))
        assert on_screen(paragraph) == [get_display(paragraph)]
        wrapped = " ".join(on_screen(paragraph, 150))
        dates = [re.findall(r"\d+-\d+-\d+", one) for one in (wrapped, get_display(paragraph))]
        assert sorted(dates[0]) == sorted(dates[1])
