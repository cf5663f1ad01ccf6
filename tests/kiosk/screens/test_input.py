import threading
import time
from dataclasses import replace

import pygame
import pytest
from pygame import K_BACKSPACE, K_DOWN, K_ESCAPE, K_F2, K_LEFT, K_RETURN, K_TAB, Vector2

from drivers.pen import Connected, PenSample
from kiosk.demo import emulated_kiosk
from kiosk.demo.sample_signers import OPERATOR, PIN
from kiosk.flow.states import FlowEvent, State
from kiosk.screens.drawing import bodies
from kiosk.screens.drawing.fonts import face_for
from kiosk.service.visits.visit import Outcome
from tests.kiosk.records_support import REFER
from tests.kiosk.screens.glass import open_glass


@pytest.fixture
def glass(tmp_path):
    with open_glass(tmp_path) as made:
        yield made


@pytest.fixture
def signed(glass):
    glass.counter.till_asks(signer="42")
    glass.counter.write(glass.counter.ink())
    glass.ready()
    return glass


@pytest.fixture
def pen_display(glass):
    pad = replace(glass.counter.flow.pad, overlays_display=True)
    glass.screen.handle_pad_event(Connected(pad))
    glass.counter.till_asks(signer="42")
    glass.ready()
    return glass


def referred_then_approved(glass, press):
    counter = glass.counter
    for step in [
        (FlowEvent.NEXT,),
        (FlowEvent.TYPED, "4"),
        (FlowEvent.TYPED, "2"),
        (FlowEvent.NEXT,),
    ]:
        press(*step)
    glass.ready()
    counter.write(counter.ink())
    press(FlowEvent.CLEAR)
    assert glass.ink_px == 0
    ink = counter.ink()
    with counter.service.verifier.deciding(REFER):
        counter.write(ink)
        press(FlowEvent.NEXT)
        assert glass.state is State.REFERRED
    press(FlowEvent.STAFF)
    for typed in (OPERATOR, PIN):
        for letter in typed:
            press(FlowEvent.TYPED, letter)
        press(FlowEvent.NEXT)
    for step in [
        (FlowEvent.NEXT,),
        (FlowEvent.SWITCH,),
        (FlowEvent.APPROVE,),
        (FlowEvent.CHOOSE, "Identity card"),
    ]:
        press(*step)
    assert counter.visit.outcome is Outcome.STAFF_APPROVED
    assert len(counter.service.visits.ink(counter.visit.id).strokes) == len(ink.strokes)


def test_a_whole_visit_with_only_the_pen(glass):
    referred_then_approved(glass, glass.tap)


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_whole_visit_by_touch_however_the_display_is_turned(tmp_path, rotation):
    with open_glass(tmp_path, (480, 320), rotation) as glass:
        referred_then_approved(glass, glass.touch)


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_ink_drawn_piece_by_piece_on_a_turned_display_matches_the_whole(tmp_path, rotation):
    with open_glass(tmp_path, (481, 320), rotation) as glass:
        glass.counter.walk_up()
        for step in range(30):
            glass.pen((20 + 3.3 * step, 10 + step))
            glass.screen.show()
        whole = pygame.transform.rotate(glass.window.surface, -rotation)
        assert pygame.image.tobytes(glass.window.unrotated, "RGB") == pygame.image.tobytes(
            whole, "RGB"
        )


def test_a_whole_visit_by_keyboard(glass):
    glass.keys("4", "3", K_BACKSPACE, "2", K_RETURN)
    assert glass.state is State.SIGN
    glass.counter.write(glass.counter.ink())
    glass.counter.service.verifier.script.append(REFER)
    glass.keys(K_RETURN, K_F2, OPERATOR, K_RETURN, PIN, K_RETURN, K_RETURN, K_RETURN)
    assert glass.state is State.REVIEW, "Enter alone must not decide"
    glass.keys(K_LEFT, K_LEFT, K_RETURN, K_TAB, K_RETURN)
    assert glass.counter.visit.staff_reason == "Identity card"
    glass.keys(K_ESCAPE)
    assert glass.state is State.IDLE


def test_a_scanned_card_does_not_consent(glass):
    emulated_kiosk.begin_enrolment(glass.counter, "77", "Bea")
    glass.keys("123", K_RETURN)
    assert glass.state is State.CONSENT


CLAUSES = [f"Clause {n}" for n in range(40)]


@pytest.mark.parametrize("state", [State.READ_REQUEST, State.CONSENT])
def test_a_long_text_can_be_passed_only_once_every_line_was_shown(tmp_path, state):
    with open_glass(tmp_path, consent_text="\n".join(CLAUSES)) as glass:
        if state is State.CONSENT:
            emulated_kiosk.begin_enrolment(glass.counter, "77", "Bea")
        else:
            glass.counter.till_asks(signer="42", text="\n".join(CLAUSES))
        seen = set()
        for _ in range(9):
            glass.ready()
            seen |= {line.text for line in glass.screen.page.canvas.written}
            if not seen >= set(CLAUSES):
                glass.keys(K_RETURN)
                glass.touch_at((600, 430))
                assert glass.state is state
            glass.keys(K_DOWN)
        assert seen >= set(CLAUSES)
        glass.keys(pygame.K_UP)
        glass.touch_at((600, 430))
        assert glass.state in (State.SIGN, State.SAMPLE)


def test_a_scanned_card_does_not_pass_a_text_that_fits_its_screen(glass):
    glass.counter.till_asks(signer="42", text="One clause\nAnother")
    glass.keys("42", K_RETURN)
    assert glass.state is State.READ_REQUEST


@pytest.mark.parametrize(
    ("text", "state"),
    [
        *((text, State.REFUSED) for text in ("支付", "5 ﷼", "\U000f0000", "\U0001fbff")),
        ("Tea 🍵", State.SIGN),
    ],
)
def test_nobody_signs_for_letters_that_would_be_empty_boxes(glass, monkeypatch, text, state):
    monkeypatch.setattr(pygame.font, "match_font", lambda *names, **style: None)
    face_for.cache_clear()
    glass.counter.till_asks(signer="42", text=text)
    face_for.cache_clear()
    assert glass.state is state
    assert (glass.counter.visit.outcome is Outcome.FAILED) == (state is State.REFUSED)


def test_no_key_and_no_request_to_quit_leaves_the_kiosk(glass):
    for key in (K_ESCAPE, pygame.K_q, pygame.K_c, pygame.K_F4, pygame.K_F11):
        glass.send(pygame.KEYDOWN, key=key, mod=pygame.KMOD_CTRL | pygame.KMOD_ALT)
    glass.send(pygame.QUIT)
    assert (glass.state, glass.counter.terminal.stopping) == (State.IDLE, False)


def test_ink_is_drawn_in_the_frame_after_its_sample_and_is_wider_under_pressure(glass):
    glass.counter.walk_up()
    glass.ready()
    covered = []
    for pressure in (0.3, 1.0):
        for x_mm in range(20, 80, 2):
            glass.screen.handle_pad_event(PenSample(0, x_mm, 20, True, pressure))
            glass.screen.show()
        tip = glass.screen.pad_map.ink_px(PenSample(0, 78, 20, True))
        assert sum(glass.window.unrotated.get_at(tip)[:3]) < 300
        covered.append(glass.ink_px)
        glass.pen((78, 20), touching=False, in_range=False)
        glass.counter.press(FlowEvent.CLEAR)
    assert covered[1] > 2 * covered[0]


def test_the_timeout_wipes_the_ink(signed):
    assert signed.ink_px > 100
    signed.counter.pass_time(61)
    assert (signed.state, signed.ink_px) == (State.IDLE, 0)


def test_a_stroke_presses_no_button_wherever_it_starts_or_ends(signed):
    for event in (FlowEvent.CANCEL, FlowEvent.CLEAR, FlowEvent.NEXT):
        x, y = signed.on_pad(event)
        for stroke in ([(x, y - 20), (x, y)], [(x, y), (x + 6, y), (x, y)]):
            before = signed.ink_px
            signed.ready()
            signed.draw(*stroke)
            assert signed.state is State.SIGN
            assert signed.ink_px > before


def test_a_dot_just_after_a_stroke_is_ink_even_on_a_button(signed):
    signed.draw((20, 20), (40, 30))
    signed.draw(*[signed.on_pad(FlowEvent.CANCEL)] * 2)
    assert signed.state is State.SIGN


def test_a_tap_on_a_button_that_is_not_ready_leaves_no_dot(glass):
    glass.counter.walk_up()
    glass.ready()
    pad = glass.counter.flow.pad
    glass.draw(*[(pad.width_mm * 0.85, pad.height_mm * 0.95)] * 2)
    assert not glass.counter.flow.session.input.capture.has_ink


def test_a_pad_that_cannot_hover_aims_by_sliding_and_resting(glass):
    glass.ready()
    start = glass.on_pad(FlowEvent.NEXT)
    for rest_s, state in ((0.1, State.IDLE), (0.6, State.ASK_ID)):
        glass.pen((5, 5))
        glass.pen(start)
        glass.counter.now_s += rest_s
        glass.pen(start, touching=False)
        assert glass.state is state


def rests(glass, at):
    glass.finger(pygame.FINGERDOWN, at)
    glass.counter.now_s += 2
    glass.finger(pygame.FINGERUP, at)


def lands_flat(glass, at):
    for kind in (pygame.FINGERDOWN, pygame.FINGERUP):
        glass.finger(kind, at)
        glass.finger(kind, (at[0] + 30, at[1]), finger=1)


def slides(glass, at):
    glass.finger(pygame.FINGERDOWN, at)
    glass.finger(pygame.FINGERMOTION, (at[0] + 60, at[1]))
    glass.finger(pygame.FINGERUP, at)


def bumps_while_writing(glass, at):
    glass.pen((30, 20))
    glass.finger(pygame.FINGERDOWN, at)
    glass.finger(pygame.FINGERUP, at)


@pytest.mark.parametrize("hand", [rests, lands_flat, slides, bumps_while_writing])
def test_a_hand_on_the_touch_screen_presses_nothing(signed, hand):
    hand(signed, signed.button(FlowEvent.CANCEL).center)
    assert signed.state is State.SIGN


def test_a_double_tap_does_not_press_the_next_screens_button(signed):
    at = signed.button(FlowEvent.NEXT).move(-100, 0).center
    for _ in range(2):
        signed.finger(pygame.FINGERDOWN, at)
        signed.finger(pygame.FINGERUP, at)
        assert signed.state is State.RESULT
        signed.counter.pass_time(0.4)
    assert signed.button(FlowEvent.CANCEL).collidepoint(at)


@pytest.mark.parametrize("gaps_s", [[0.25], [0.3], [0.7], [0.3, 0.3]])
@pytest.mark.parametrize("by_pen", [False, True])
def test_more_taps_on_staffs_continue_do_not_consent_for_the_customer(glass, by_pen, gaps_s):
    emulated_kiosk.sign_in(glass.counter)
    glass.counter.press(FlowEvent.ENROL)
    for typed in ("77", "Bea"):
        glass.counter.enter(typed)
    glass.ready()
    at_px, at_mm = glass.button(FlowEvent.NEXT).center, glass.on_pad(FlowEvent.NEXT)
    for gap_s in (0, *gaps_s):
        glass.counter.pass_time(gap_s)
        if by_pen:
            glass.draw(at_mm, at_mm)
        else:
            glass.touch_at(at_px)
        assert glass.state is State.CONSENT
    assert glass.button(FlowEvent.NEXT).collidepoint(at_px)
    glass.touch(FlowEvent.NEXT)
    assert glass.state is State.SAMPLE


def test_on_a_pen_display_ink_is_under_the_pen_and_the_buttons_are_above_the_hand(pen_display):
    page, pad = pen_display.screen.page, pen_display.counter.flow.pad
    assert page.button_row.bottom < page.paper.top
    pen_display.draw(
        (0.4 * pad.width_mm, 0.6 * pad.height_mm), (pad.width_mm / 2, 0.6 * pad.height_mm)
    )
    assert sum(pen_display.window.unrotated.get_at(Vector2(360, 288))[:3]) < 300
    pen_display.tap(FlowEvent.CLEAR)
    assert pen_display.ink_px == 0


def test_a_touch_that_turns_out_to_be_a_palm_is_wiped(pen_display):
    pen_display.draw((30, 35), (60, 45))
    before = pen_display.ink_px
    pen_display.pen((100, 50))
    pen_display.pen((110, 52))
    assert pen_display.ink_px > before
    pen_display.pen((110, 52), touching=False, was_hand=True)
    assert pen_display.ink_px == before


def test_a_screen_that_cannot_be_drawn_leads_to_the_failsafe_and_back(glass, monkeypatch):
    counter = glass.counter
    counter.pump = glass.screen.step
    monkeypatch.setattr(bodies, "draw_paper", lambda *_: 1 / 0)
    counter.till_asks(signer="42")
    assert glass.state is State.FAILSAFE
    assert "Something went wrong" in [line.text for line in glass.screen.page.canvas.written]
    counter.pass_time(6)
    assert (glass.state, counter.visit.outcome) == (State.IDLE, Outcome.FAILED)


def test_the_drawing_thread_never_looks_for_a_font(glass, monkeypatch):
    threads, match_font = set(), pygame.font.match_font

    def noted(*names, **style):
        threads.add(threading.current_thread().name)
        return match_font(*names, **style)

    monkeypatch.setattr(pygame.font, "match_font", noted)
    face_for.cache_clear()
    glass.counter.till_asks(
        signer="42", merchant="مكتبة", text="ספרים ฿", amount="1", currency="THB"
    )
    assert glass.state is State.SIGN
    assert threads == {"worker"}


@pytest.mark.parametrize("way", ["tap", "touch"])
def test_the_reach_for_done_keeps_the_comparison_that_was_made_before_it(signed, way):
    signed.counter.service.verifier.otherwise = REFER  # for any second comparison
    time.sleep(0.06)  # The pad's samples have the real time, and a hand takes longer still.
    getattr(signed, way)(FlowEvent.NEXT)
    assert signed.counter.visit.outcome is Outcome.ACCEPT
