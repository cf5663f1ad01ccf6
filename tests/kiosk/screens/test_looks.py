from dataclasses import replace
from functools import cache
from itertools import product
from statistics import mean

import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from kiosk.demo import gallery
from kiosk.errors import RefusedError
from kiosk.flow.view import Tone
from kiosk.flow.views import wording
from kiosk.locale.phrases import LANGUAGE_NAMES, _, translate
from kiosk.screens.drawing import text, theme
from kiosk.screens.drawing.fonts import face_for
from kiosk.screens.drawing.text import Line, Style
from kiosk.screens.drawing.theme import contrast, theme_for
from kiosk.service.visits.reasons import REASONS
from kiosk.service.visits.visit import Outcome, Request
from kiosk.settings import ScreenSettings
from models.verification.decision import Reason
from tests.kiosk.screens.legibility import SIZES, faults, gallery_faults

TERMS = {"sign": "Three books", "read-request": "Withdrawal", "consent": "I agree that"}
sample_screens = cache(gallery.sample_screens)
needs_noto = pytest.mark.skipif(
    not pygame.font.match_font("notosansarabic"), reason="install fonts-noto-core"
)


def drawn(name, size_px=(480, 320), language="en", **body):
    view = sample_screens(language)[name].view
    sample_screen = gallery.SampleScreen(replace(view, body=replace(view.body, **body)))
    return gallery.draw(sample_screen, size_px, "Shop", ScreenSettings(language=language))


# The two smallest sizes have the least room. tests/benchmarks/legibility.py tries every mixture.
@pytest.mark.parametrize(
    ("size_px", "language", "is_adapted"),
    [
        *product(SIZES[:2], LANGUAGE_NAMES, (False, True)),
        *product(SIZES[2:], ["de"], (False, True)),
    ],
)
def test_every_screen_fits_and_is_legible(size_px, language, is_adapted):
    assert gallery_faults(size_px, language, large_text=is_adapted, high_contrast=is_adapted) == {}


@pytest.mark.parametrize("size_px", SIZES[:3])
@pytest.mark.parametrize("name", ["sign", "read-request", "consent", "result", "sign-attorney"])
def test_larger_text_shrinks_nothing_and_terms_are_never_the_smallest(name, size_px):
    usual, large = (
        gallery.draw(sample_screens("en", is_large)[name], size_px, "Shop", ScreenSettings())
        for is_large in (False, True)
    )
    sizes = [[line.size for line in page.canvas.written] for page in (usual, large)]
    assert min(sizes[1]) >= min(sizes[0]) - 0.01
    assert mean(sizes[1]) > 1.05 * mean(sizes[0])
    for page in (usual, large):
        terms = [
            one.size for one in page.canvas.written if one.text.startswith(TERMS.get(name, ()))
        ]
        assert bool(terms) == (name in TERMS)
        assert all(size > min(one.size for one in page.canvas.written) for size in terms)


@pytest.mark.parametrize("language", LANGUAGE_NAMES)
@pytest.mark.parametrize("size_px", SIZES[:2])
def test_every_reason_and_problem_fits(size_px, language):
    pages = [drawn("review", size_px, language, reason=REASONS[why]) for why in Reason]
    problems = [*wording._FLAWS.values(), wording._OUTSIDE, wording._UNSURE]
    pages += [drawn("sample", size_px, language, problem=why) for why in problems]
    pages += [
        drawn("no-pad", size_px, language, text=why) for why in wording._PAD_REMEDIES.values()
    ]
    pages += [
        drawn("ask-pin", size_px, language, problem=wording.why_no_pin(s)) for s in (None, 90)
    ]
    pages += [
        drawn(name, size_px, language, text=why)
        for why in wording._REFUSALS.values()
        for name in ("staff-refused", "enrol-refused")
    ]
    assert [fault for page in pages for fault in faults(page)] == []


def test_the_check_notices_text_that_does_not_fit():
    assert list(faults(drawn("sign", heading="word " * 200)))


@pytest.mark.parametrize("size_px", SIZES[:2])
@pytest.mark.parametrize("name", ["sign", "read-request", "result"])
def test_the_longest_amount_is_never_cut(name, size_px):
    amount = "8" * 40 + " " + "W" * 10
    page = drawn(name, size_px, amount=amount)
    assert amount in [line.text for line in page.canvas.written]
    assert not list(faults(page))


@pytest.mark.parametrize(
    "word", ["Repair", "WAREHOUSE", "mmmm", "Rückzahlungsvereinbarung", "支付"]
)
def test_a_text_that_gets_no_screen_of_its_own_fits_above_the_paper(word):
    visit = gallery._session().visit
    for count in range(1, 30):
        request = Request(amount="1000000.00", currency="EUR", text=" ".join([word] * count))
        if not wording.is_long(structs.replace(visit, request=request)):
            page = drawn("sign", heading=request.text, amount="1,000,000.00 EUR")
            sizes = {line.text.split()[0]: line.size for line in page.canvas.written}
            assert sizes[word] > min(sizes.values())
            assert not list(faults(page))


def test_verdicts_differ_in_icon_and_words_and_not_only_in_colour():
    outcomes = (Outcome.ACCEPT, Outcome.REJECT, Outcome.CAPTURED, Outcome.STAFF_APPROVED)
    notices = [wording.OUTCOMES[outcome] for outcome in outcomes]
    notices.append(sample_screens("en")["referred"].view.body)
    assert len({one.icon for one in notices}) == len({one.title for one in notices}) == 5


def test_contrast_is_wcags():
    assert contrast((0, 0, 0), theme.WHITE) == pytest.approx(21)
    assert contrast((0x76, 0x76, 0x76), theme.WHITE) == pytest.approx(4.54, abs=0.01)


@given(st.binary(min_size=3, max_size=3) | st.just(b"\xff\xff\xff"))
def test_any_colour_of_the_owners_stays_legible(rgb):
    chosen = theme_for(f"#{rgb.hex()}")
    for tone in Tone:
        for ground in (theme.WHITE, theme.GROUND, chosen.tint(tone)):
            assert contrast(chosen.strong(tone), ground) >= 4.5
        stark = theme_for(f"#{rgb.hex()}", high_contrast=True)
        assert contrast(stark.strong(tone), stark.tint(tone)) >= 7
    assert contrast(theme.OUTLINE, theme.GROUND) >= 3


@pytest.mark.parametrize("suffix", [".png", ".svg"])
def test_the_logo_is_in_the_header(tmp_path, suffix):
    logo = tmp_path / f"logo{suffix}"
    if suffix == ".svg":
        logo.write_text('<svg width="9" height="3"><rect width="9" height="3" fill="#f00"/></svg>')
    else:
        pygame.image.save(pygame.mask.Mask((900, 300), fill=True).to_surface(setcolor="red"), logo)
    page = gallery.draw(sample_screens("en")["idle"], (800, 480), "Shop", ScreenSettings(logo=logo))
    red, green, _, _ = page.canvas.surface.get_at((70, 30))
    assert red > 240 > 20 > green
    assert not list(faults(page))


def test_a_logo_that_is_no_picture_is_named(tmp_path):
    (logo := tmp_path / "logo.png").write_text("not a picture")
    with pytest.raises(RefusedError, match=r"logo\.png"):
        gallery.draw(sample_screens("en")["idle"], (800, 480), "Shop", ScreenSettings(logo=logo))


@needs_noto
@pytest.mark.parametrize(
    ("line", "left_to_right"),
    [
        (Line("Pay שרה כהן now"), ["Pay ", "כהן", " ", "שרה", " now"]),
        (Line("رقم 42 (Visa)", True), ["(Visa) 42 ", "رقم"]),
        (Line("علی\u200cقلی", True), ["علی\u200cقلی"]),
    ],
)
def test_right_to_left_words_are_ordered_and_kept_whole_for_shaping(line, left_to_right):
    assert [run for _, run in text.visual_runs(line, bold=False)] == left_to_right


@needs_noto
def test_other_scripts_get_their_own_fonts_and_arabic_letters_join():
    for letter, family in (("ع", "Arabic"), ("ש", "Hebrew"), ("अ", "Devanagari"), ("ก", "Thai")):
        assert family in face_for(letter, bold=False).path
    style = Style(40)
    assert text.width_px(Line("ببب"), style) < 0.8 * 3 * text.width_px(Line("ب"), style)


def test_a_direction_override_cannot_reverse_an_amount():
    assert text.one_line("\u202e100\u202c\x00EUR") == Line("100 EUR")


@given(st.text(max_size=80) | st.text("aé 1-(ش،א王\u0301\u200d\u2067\n", max_size=80))
def test_any_text_draws_and_wrapping_loses_none_of_it(anything):
    drawn("sign", heading=anything)
    wrapped = "".join(line.text for line in text.wrap(anything, Style(14), 120))
    whole = "".join(text.one_line(part).text for part in anything.splitlines())
    assert wrapped.replace(" ", "") == whole.replace(" ", "")


@pytest.mark.parametrize("size_px", SIZES[:2])
def test_the_fullest_review_fits(size_px):
    view = sample_screens("de")["review-suspended"].view
    unlike = _("Its outline is further from those on file than they are from each other.")
    page = drawn(
        "review-suspended",
        size_px,
        "de",
        reason=REASONS[Reason.PAPER_REFERENCES],
        sentences=(translate(unlike, "de"),) * 3,
        references=view.body.references * 2,
    )
    assert list(faults(page)) == []


@pytest.mark.parametrize(("language", "point"), [("en", "."), ("it", ",")])
def test_scores_have_the_languages_decimal_point(language, point):
    page = drawn("analysis", (800, 480), language, score=0.4, experts={"route": -1.5})
    written = " ".join(line.text for line in page.canvas.written)
    assert f"+0{point}4" in written
    assert f"-1{point}5" in written
