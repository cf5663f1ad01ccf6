"""The customer's options, which cover any screen of theirs and leave it as it was."""

from kiosk.flow.preferences import Preferences
from kiosk.flow.states import FlowEvent, State
from kiosk.flow.view import Button, OptionsBody, Tone, View
from kiosk.locale.phrases import LANGUAGE_NAMES, Language, _

# By the name of each one's field in `Preferences`.
_SWITCHES = {
    "large_text": _("Larger text"),
    "high_contrast": _("High contrast"),
    "more_time": _("More time"),
}
_BACK = Button(FlowEvent.OPTIONS, _("Back"), Tone.BRAND, default=True)


def options_view(state: State, preferences: Preferences, offered: tuple[Language, ...]) -> View:
    languages = (Button(FlowEvent.PREFER, LANGUAGE_NAMES[code], value=code) for code in offered)
    switches = (Button(FlowEvent.PREFER, label, value=name) for name, label in _SWITCHES.items())
    chosen = {preferences.language, *(name for name in _SWITCHES if getattr(preferences, name))}
    body = OptionsBody(tuple(languages), tuple(switches), frozenset(chosen))
    return View(state, body, (_BACK,), preferences=preferences)
