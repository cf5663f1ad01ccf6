import pygame
import pytest

from kiosk.flow.states import FlowEvent, State
from kiosk.screens.drawing.fonts import face_for
from kiosk.screens.drawing.text import Style, draw, one_line, visual_runs, wrap
from tests.kiosk.screens.glass import open_glass
from tests.kiosk.screens.legibility import SIZES


@pytest.mark.parametrize("bold", [False, True])
@pytest.mark.parametrize(("name", "shapes"), [("𐐀𐐁𐐂", 3), ("L𐐀 𐐁", 3), ("LØ\xa0L", 3)])
def test_each_letter_that_no_font_has_leaves_a_mark(monkeypatch, name, shapes, bold):
    monkeypatch.setattr(pygame.font, "match_font", lambda *names, **style: None)
    surface = pygame.Surface((200, 60), pygame.SRCALPHA)
    draw(surface, one_line(name), Style(30, bold), (0, 0, 0), 5, 45)
    assert len(pygame.mask.from_surface(surface).connected_components()) == shapes


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Insured ✅", "Insured [white heavy check mark]"),
        ("Insured ❌", "Insured [cross mark]"),
        ("A ⊄ B", "A [not a subset of] B"),
        ("🇩🇪 5\u0336", "[d][e] 5[combining long stroke overlay]"),
        ("“Tea”… 5 € ẹ\u0301", "“Tea”… 5 € ẹ\u0301"),
    ],
)
def test_a_sign_that_no_font_has_is_shown_by_its_name(monkeypatch, text, shown):
    monkeypatch.setattr(pygame.font, "match_font", lambda *names, **style: None)
    face_for.cache_clear()
    lines = one_line(text), *wrap(text, Style(20), 800)
    face_for.cache_clear()
    assert [line.text for line in lines] == [shown, shown]


@pytest.mark.parametrize(
    "text", ["שלום {} 12", "{} שלום", "مؤمن {} 2027-01-04", "שלום Tea {} Milk", "Tea {} שלום"]
)
def test_a_name_stands_where_its_sign_would_among_right_to_left_words(text):
    def shown(sign):
        return "".join(run for _, run in visual_runs(one_line(text.format(sign)), False))

    assert shown("🍕") == shown("*").replace("*", "[slice of pizza]")


@pytest.mark.parametrize("size_px", SIZES[:2])
@pytest.mark.parametrize("field", ["text", "merchant"])
def test_names_push_no_part_of_a_request_off_the_screen(tmp_path, size_px, field):
    states = set()
    with open_glass(tmp_path, size_px) as glass:
        for signs in ("🍵", "🇩🇪🇫🇷", "🙏🏽😊", "✅❌✅", "🍕" * 12, "5\u0336"):
            glass.counter.till_asks(signer="42", amount="9.50", **{field: f"{signs} No refunds"})
            glass.ready()
            glass.screen.show()
            states.add(glass.state)
            if glass.state is State.SIGN:
                lines = glass.screen.page.canvas.written
                assert any("refunds" in line.text for line in lines)
                assert not any(line.cut for line in lines)
            glass.counter.press(FlowEvent.CANCEL)
            glass.counter.pass_time(30)
    assert states == {State.SIGN, State.READ_REQUEST}
