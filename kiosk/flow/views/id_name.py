"""Puts the owner's name for an id, such as "member number", into what a customer reads."""

from dataclasses import replace
from typing import Any

from kiosk.flow.view import Body, EntryBody, NoticeBody
from kiosk.locale.phrases import Phrase, _

# Whole sentences, so that a translation can do without the name's gender.
_NAMED = {
    _("Give your ID, then sign."): _("Give your {id_name}, then sign."),
    _("Enter or scan your ID"): _("Enter or scan your {id_name}"),
    _("That ID is not known here."): _("That {id_name} is not known here."),
    _("ID not known"): _("Unknown {id_name}"),
    _("This ID cannot be used"): _("This {id_name} cannot be used"),
    _("Next time, give your ID and sign once."): _("Next time, give your {id_name} and sign once."),
}


def with_id_name(body: Body, id_name: str) -> Body:
    if not (id_name and isinstance(body, NoticeBody | EntryBody)):
        return body
    named: dict[str, Any] = {
        part: Phrase(_NAMED[words].english, (("id_name", id_name),))
        for part, words in vars(body).items()
        if words in _NAMED
    }
    return replace(body, **named)
