import ast
from pathlib import Path
from string import Formatter
from typing import get_args

import polib
import pytest

import kiosk
from kiosk.locale.phrases import Language, _, translate

KIOSK = Path(kiosk.__file__).parent
TRANSLATED = sorted(set(get_args(Language)) - {"en"})


def fields(text):
    return {name for _text, name, _spec, _conversion in Formatter().parse(text) if name}


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_catalogue_has_exactly_the_texts_in_the_code(language):
    in_code = {
        node.args[0].value
        for path in KIOSK.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "_"
    }
    catalogue = polib.pofile(KIOSK / "locale" / f"{language}.po")
    assert {entry.msgid for entry in catalogue.translated_entries()} == in_code
    assert [one.msgid for one in catalogue if fields(one.msgid) != fields(one.msgstr)] == []


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_model_translated_catalogue_says_so(language):
    assert "Model-translated" in polib.pofile(KIOSK / "locale" / f"{language}.po").header


def test_only_our_own_texts_are_translated_or_formatted():
    assert translate(_("Erase {signer}?", signer="{0} Cancel"), "es") == "¿Eliminar a {0} Cancel?"
    assert translate("Cancel", "it") == "Cancel"
