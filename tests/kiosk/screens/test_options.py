"""The customer's options, the sounds, and the pace at which pictures go to the display."""

import jwt
import pygame
import pytest

from kiosk.demo import emulated_kiosk
from kiosk.flow.preferences import Preferences
from kiosk.flow.states import FlowEvent, State
from kiosk.screens.screen import Screen
from kiosk.screens.sounds import Speaker, Tune
from kiosk.screens.window import Window
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.service.visits.groups import Party
from kiosk.service.visits.visit import Outcome, Request
from tests.kiosk.records_support import ACCEPT, REFER, REJECT, STAFF, scribble
from tests.kiosk.screens.glass import open_glass

OPTIONS, PREFER, NEXT = FlowEvent.OPTIONS, FlowEvent.PREFER, FlowEvent.NEXT


@pytest.fixture(scope="module")
def shared_glass(tmp_path_factory):
    with open_glass(
        tmp_path_factory.mktemp("options"),
        consent_text="My words",
        consent_translations={"de": "Meine Worte"},
        languages=("fr", "de"),
        id_name="member number",
        id_name_translations={"de": "Mitgliedsnummer"},
    ) as made:
        yield made


@pytest.fixture
def glass(shared_glass):
    yield shared_glass
    emulated_kiosk.go_idle(shared_glass.counter)


def said(glass):
    glass.counter.until_quiet()
    return " ".join(line.text for line in glass.screen.page.canvas.written)


def choose(counter, *choices):
    counter.press(OPTIONS)
    for choice in choices:
        counter.press(PREFER, choice)
    counter.press(OPTIONS)


@pytest.mark.parametrize("way", ["tap", "touch"])
def test_a_choice_in_mid_visit_keeps_the_ink_and_is_on_the_receipt(glass, way):
    counter, press = glass.counter, getattr(glass, way)
    counter.till_asks(signer="42", amount="1250.00", currency="EUR", text="Tea")
    glass.ready()
    counter.write(counter.ink(), real_time=True)  # so that the later taps leave its pace alone
    written, inked_px = counter.flow.session.input.capture.ink(), glass.ink_px
    press(OPTIONS)
    assert glass.ink_px == 0
    for choice in ("de", "large_text", "high_contrast"):
        press(PREFER, choice)
    press(OPTIONS)
    glass.touch_at(glass.button(NEXT).center)  # the second half of a double tap
    assert "Tea" in said(glass)
    assert "1.250,00 EUR" in said(glass)
    assert glass.ink_px > inked_px / 2
    kept = counter.flow.session.input.capture.ink()
    assert len(kept.strokes) == len(written.strokes)
    assert kept.extent_mm == pytest.approx(written.extent_mm, abs=0.5)
    press(NEXT)
    assert "Unterschrift akzeptiert" in said(glass)
    receipt = jwt.decode(counter.visit.receipt, options={"verify_signature": False})
    assert (receipt["languages_shown"], receipt["amount_shown"]) == (["en", "de"], "1.250,00 EUR")
    glass.keys("4")  # The next customer's card, while the result is still there.
    assert counter.flow.preferences == Preferences()


def test_keys_choose_and_escape_leaves_only_the_options(glass):
    glass.keys("4", pygame.K_F1, *[pygame.K_TAB] * 3, pygame.K_RETURN, pygame.K_BACKSPACE)
    glass.keys(pygame.K_ESCAPE)
    assert "Mitgliedsnummer eingeben oder scannen" in said(glass)
    glass.keys("9", pygame.K_RETURN)
    assert "Mitgliedsnummer ist hier nicht bekannt." in said(glass)
    glass.keys(pygame.K_ESCAPE)
    assert "Give your member number, then sign." in said(glass)


def test_a_choice_on_the_idle_screen_lasts_into_a_visit_but_not_for_ever(glass):
    counter = glass.counter
    choose(counter, "fr", "it", "time_factor")
    counter.pass_time(14)
    counter.till_asks(signer="42", high_contrast=True, language="es")
    assert counter.flow.preferences == Preferences("fr", high_contrast=True)
    counter.press(FlowEvent.CANCEL)
    choose(counter, "fr")
    counter.pass_time(16)
    assert "Welcome" in said(glass)
    counter.press(OPTIONS)
    counter.pass_time(59)
    assert counter.flow.shows_options
    counter.pass_time(2)
    assert "Welcome" in said(glass)


def test_staff_have_the_terminals_look_and_the_customer_gets_theirs_back(glass):
    counter = glass.counter
    counter.till_asks(signer="42", language="fr", large_text=True)
    counter.sign_for(REFER)
    counter.press(FlowEvent.STAFF)
    assert "Staff: your name" in said(glass)
    counter.press(FlowEvent.CANCEL)
    assert counter.flow.preferences == Preferences("fr", large_text=True)
    counter.service.visits.cancel(counter.visit.id)


def test_each_signer_of_a_group_starts_from_what_the_till_asked(glass):
    counter = glass.counter
    counter.service.signers.enrol(Enrolment("43"), [scribble(2, n) for n in range(3)], STAFF)
    request = Request(till="till", language="fr")
    whole = counter.service.visits.open_group(request, [Party("42"), Party("43")])
    counter.until(State.WHOSE_TURN)
    counter.pass_time(2)
    choose(counter, "de", "large_text")
    counter.press(NEXT)
    counter.sign_for(ACCEPT)
    counter.press(FlowEvent.CANCEL)
    counter.until(State.WHOSE_TURN)
    assert counter.flow.preferences == Preferences("fr")
    counter.service.visits.cancel(whole.id)
    counter.pass_time(2)


def test_a_change_of_size_keeps_the_place_in_a_text_and_skips_none(glass):
    def in_view():
        return [int(word[1:]) for word in said(glass).split() if word.startswith("w")]

    glass.counter.till_asks(
        signer="42", text=" ".join(f"w{n}" for n in range(400)), large_text=True
    )
    glass.keys(*[pygame.K_DOWN] * 5)
    top = in_view()[0]
    choose(glass.counter, "large_text")
    assert top - 20 < in_view()[0] <= top
    assert glass.screen.page.has_unread_text


def test_more_time_outlasts_the_usual_timeout(glass):
    counter = glass.counter
    counter.till_asks(signer="42")
    counter.pass_time(41)
    assert "Closing in 19 s. Tap for more time." in said(glass)
    choose(counter, "more_time")
    counter.pass_time(179)
    assert counter.state is State.SIGN
    counter.pass_time(2)
    assert counter.visit.outcome is Outcome.EXPIRED


@pytest.mark.parametrize(("language", "kept"), [("de", "Meine Worte"), ("fr", "My words")])
def test_the_consent_that_is_kept_is_the_owners_as_it_was_agreed_to(glass, language, kept):
    counter = glass.counter
    emulated_kiosk.begin_enrolment(counter, "50", "Bo")
    choose(counter, language)
    assert kept in said(glass)
    counter.press(NEXT)
    choose(counter, "en")
    assert counter.flow.session.enrolling.enrolment.consent == kept


def test_sounds_confirm_a_press_warn_and_tell_outcomes_apart(tmp_path, monkeypatch):
    def heard():
        glass.counter.until_quiet()
        last, played[:] = [tune for tune in played if tune], []
        return last

    def play(speaker, tune, real=Speaker.play):
        real(speaker, tune)
        played.append(tune)

    played = []
    monkeypatch.setattr(Speaker, "play", play)
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    with open_glass(tmp_path, sounds=True) as glass:
        glass.counter.till_asks(signer="42")
        glass.counter.pass_time(41)
        glass.counter.pass_time(1)
        assert heard() == [Tune.TIME_IS_SHORT]
        for verdict, tune in ((REJECT, Tune.NOT_ACCEPTED), (REFER, Tune.NEEDS_STAFF)):
            glass.counter.sign_for(verdict)
            glass.touch(NEXT)
            assert heard() == [tune, Tune.PRESS]
        glass.counter.sign_for(ACCEPT)
        assert heard() == [Tune.ACCEPTED]
    assert pygame.mixer.get_init()
    pygame.mixer.quit()


@pytest.mark.parametrize("is_on", [False, True])
def test_a_speaker_that_is_off_or_missing_is_silent_and_no_fault(monkeypatch, caplog, is_on):
    monkeypatch.setenv("SDL_AUDIODRIVER", "none-such" if is_on else "dummy")
    Speaker(is_on).play(Tune.ACCEPTED)
    assert pygame.mixer.get_init() is None
    assert ("no sounds" in caplog.text) == is_on


def test_input_goes_on_while_the_display_is_not_ready_and_is_then_shown(glass, monkeypatch):
    now_s = [0.0]
    monkeypatch.setattr("kiosk.screens.window.monotonic", lambda: now_s[0])
    window = Window(pygame.Surface((800, 480)), frame_s=1 / 60)
    screen = Screen(glass.counter.terminal, window)
    idle = pygame.image.tobytes(window.surface, "RGB")
    screen.handle(pygame.Event(pygame.TEXTINPUT, text="4"))
    screen.step()
    assert screen.view.state is State.ASK_ID
    assert pygame.image.tobytes(window.surface, "RGB") == idle
    now_s[0] += 1 / 60
    screen.step()
    assert pygame.image.tobytes(window.surface, "RGB") != idle
