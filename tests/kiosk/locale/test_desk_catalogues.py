"""The staff page's texts."""

import re
from importlib.resources import files
from pathlib import Path
from typing import get_args

import polib
import pytest

from kiosk.locale.phrases import Language
from kiosk.service.signers.cautions import Caution
from kiosk.service.visits.visit import NotLearned

PAGE = Path(str(files("kiosk.api"))) / "staff_page"
SCRIPTS = "\n".join(
    path.read_text("utf-8") for path in sorted(PAGE.rglob("*.js")) if path.parent.name != "vendor"
)


def texts_of_the_page():
    """Those in its scripts, and the fixed sentences that the terminal sends in English."""
    from_terminal = [one.explanation for one in (*Caution, *NotLearned)]
    return list(dict.fromkeys([*re.findall(r'\bt\("([^"]+)"', SCRIPTS), *from_terminal]))


def fields(text):
    return set(re.findall(r"{(\w+)}", text))


@pytest.mark.parametrize("language", sorted(set(get_args(Language)) - {"en"}))
def test_a_catalogue_has_exactly_the_pages_texts(language):
    catalogue = polib.pofile(str(files("kiosk.locale") / "desk" / f"{language}.po"))
    assert {entry.msgid for entry in catalogue.translated_entries()} == set(texts_of_the_page())
    assert [one.msgid for one in catalogue if fields(one.msgid) != fields(one.msgstr)] == []
    assert "Model-translated" in catalogue.header


def test_every_text_can_be_found_and_every_language_chosen():
    assert re.findall(r'\bt\([^"].*', SCRIPTS) == []
    offered = re.findall(r"(\w+): ", re.search(r"LANGUAGES = {([^}]+)}", SCRIPTS)[1])
    assert set(offered) == set(get_args(Language))
