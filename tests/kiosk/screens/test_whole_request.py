"""Whatever a till sends, the customer can read all that they sign for."""

import random

import pygame
import pytest

from kiosk.flow.states import FlowEvent, State
from kiosk.screens.drawing import text
from kiosk.screens.drawing.canvas import Canvas
from kiosk.screens.drawing.theme import TEXT, WHITE, theme_for
from kiosk.service.access.staff import Staff
from kiosk.service.errors import BadValueError
from tests.kiosk.records_support import desk
from tests.kiosk.screens.glass import open_glass
from tests.kiosk.screens.legibility import SIZES
from tests.kiosk.screens.test_looks import needs_noto

__all__ = ["desk"]

MILLION = {"amount": "1000000.00", "currency": "EUR"}


def shown(glass, **request):
    """The state and the lines of a request's first screen, which must be whole and legible."""
    glass.counter.till_asks(signer="42", **request)
    glass.ready()
    glass.screen.show()
    state, canvas = glass.state, glass.screen.page.canvas
    for line in canvas.written:
        assert canvas.surface.get_rect().contains(line.rect), request
        assert line.size > 12, request
        assert not line.cut, request
    glass.counter.press(FlowEvent.CANCEL)
    glass.counter.pass_time(30)
    return state, canvas.written


def letters(lines):
    return "".join(line.text for line in lines).replace(" ", "")


def cannot_sign(glass):
    glass.counter.service.signer_pages.set_cannot_sign("42", Staff.at_command_line(), "a stroke")


@pytest.mark.parametrize("amount", [{}, MILLION])
def test_a_text_that_is_wider_than_it_seems_is_still_shown_whole(tmp_path, amount):
    with open_glass(tmp_path, SIZES[0]) as glass:
        for wide in ("—" * 44, "œ" * 44, "ǲ" * 44):
            state, lines = shown(glass, text=f"{wide} fee 25", **amount)
            assert state is State.SIGN
            assert f"{wide}fee25" in letters(lines)


@needs_noto
@pytest.mark.parametrize("can_sign", [True, False])
@pytest.mark.parametrize("size_px", SIZES[:2])
def test_the_widest_letters_and_marks_hide_no_word(tmp_path, size_px, can_sign):
    rng = random.Random(1)
    widest = ["ဪ", "\ufdf6", "ஔ", "ᾫ", "\u2adc", "அ" + "\u0bcc" * 6, " " + "\u093e" * 6, "𒐫"]
    with open_glass(tmp_path, size_px) as glass:
        if not can_sign:
            cannot_sign(glass)
        for wide in widest:
            for length in (7, 14, rng.randrange(15, 49), 49):
                words = f"fee {(wide * length)[:length]} 25"
                state, lines = shown(glass, text=words, **MILLION)
                assert "fee" in letters(lines)
                assert state is State.READ_REQUEST or "25" in letters(lines)


@needs_noto
@pytest.mark.parametrize("can_sign", [True, False])
@pytest.mark.parametrize("wide", ["ဪ" * 17, ("அ" + "\u0bcc" * 6) * 2], ids=["letters", "marks"])
def test_the_widest_short_texts_stay_whole_and_on_the_screen(tmp_path, wide, can_sign):
    with open_glass(tmp_path, SIZES[0]) as glass:
        if not can_sign:
            cannot_sign(glass)
        state, lines = shown(glass, text=f"{wide} fee")
        assert state is (State.SIGN if can_sign else State.REFERRED)
        assert any("fee" in line.text for line in lines)


@needs_noto
def test_a_few_letters_of_cuneiform_need_the_reading_screen(tmp_path):
    with open_glass(tmp_path) as glass:
        glass.counter.till_asks(signer="42", text="𒐫" * 10 + " fee 25")
        assert glass.state is State.READ_REQUEST


@needs_noto
def test_marks_after_a_space_are_measured_as_they_are_drawn():
    words, style = "Tea" + (" " + "\u093e" * 6) * 9 + " plus 900 EUR", text.Style(20)
    assert max(text.width_px(line, style) for line in text.wrap(words, style, 300)) <= 300


def test_a_line_that_is_wider_than_its_box_shrinks():
    canvas = Canvas(pygame.Surface((720, 480)), theme_for("#123456"), "en")
    canvas.write_lines((text.Line("plus a fee of 900 EUR"),), pygame.FRect(0, 0, 200, 0), 30, TEXT)
    assert 150 < canvas.written[0].rect.width <= 206


@needs_noto
@pytest.mark.parametrize(
    ("words", "pile"),
    [("ไม่คืนเงิน", "\u0e49" * 6), ("មិនសងប្រាក់", "ប្តូរ"), ("មិនសងប្រាក់", "វ" + "\u17d2ក" * 14)],
    ids=["above", "below", "far below"],
)
def test_tall_marks_neither_move_nor_flatten_the_words_before_them(words, pile):
    drawn = [pygame.Surface((400, 200)) for _ in range(2)]
    for surface, line in zip(drawn, (words, words + pile), strict=True):
        text.draw(surface, text.Line(line), text.Style(22), WHITE, 0, 100)
    plain, piled = (pygame.image.tobytes(one.subsurface(0, 0, 50, 200), "RGB") for one in drawn)
    assert any(plain)
    assert piled == plain
    line_above = drawn[1].subsurface(0, 0, 400, 100 - 33)
    assert not any(pygame.image.tobytes(line_above, "RGB"))


@needs_noto
@pytest.mark.parametrize(
    "letter_and_mark", ["\u0f40\u0f7d", "\u0627\u0651", "\u0e19\u0e49"], ids=ascii
)
def test_no_pile_of_marks_rises_past_the_baseline_above(letter_and_mark):
    letter, mark = letter_and_mark
    surface = pygame.Surface((400, 200), pygame.SRCALPHA)
    text.draw(surface, text.one_line((letter + mark * 6) * 5), text.Style(30), TEXT, 0, 100)
    assert 100 - 39 <= surface.get_bounding_rect().top < 100 - 30


@pytest.mark.parametrize("field", ["text", "merchant"])
@pytest.mark.parametrize("pile", ["\u0e49" * 7, "\u093e" * 30, "\u064e\u200d" * 7], ids=ascii)
def test_more_marks_on_a_letter_than_any_language_has_are_refused(desk, field, pile):
    with pytest.raises(BadValueError, match=f"the {field} has more than 6 accents"):
        desk.start(None, **{field: f"Tea{pile} plus 900"})
    burmese = "လျှို့"
    assert getattr(desk.start(None, **{field: burmese}).request, field) == burmese


@pytest.mark.parametrize("can_sign", [True, False])
def test_the_logo_leaves_a_merchants_name_whole(tmp_path, can_sign):
    pygame.image.save(pygame.Surface((260, 80)), logo := tmp_path / "logo.png")
    names = ["АО Мосжилпромстройэксплуатация Южное", "Deutsche Gebaudereinigung und Sohne AG"]  # noqa: RUF001
    with open_glass(tmp_path / "data", SIZES[1], logo=logo) as glass:
        if not can_sign:
            cannot_sign(glass)
        for name in names:
            state, lines = shown(glass, text="Tea", merchant=name)
            assert state is not State.READ_REQUEST
            assert name.replace(" ", "") in letters(lines)
            assert min(line.size for line in lines) >= 16


@needs_noto
def test_whoever_cannot_sign_reads_a_hebrew_text_in_its_order(tmp_path):
    with open_glass(tmp_path) as glass:
        cannot_sign(glass)
        words = "12 תשלומים של 100"
        _, lines = shown(glass, text=words, **MILLION)
        assert {words, "1,000,000.00 EUR"} <= {line.text.replace("\xa0", " ") for line in lines}
