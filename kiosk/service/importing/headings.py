"""What a table's columns are, by the headings that people give them."""

import re
from collections.abc import Sequence
from enum import StrEnum

from kiosk.service.errors import BadValueError
from kiosk.store.tables.names import unaccented


class TableColumn(StrEnum):
    """What a column holds."""

    ID = "id"
    NAME = "name"
    FIRST_NAME = "first name"
    MIDDLE_NAME = "middle name"
    LAST_NAME = "last name"
    FOLDER = "folder"
    FILE = "file"
    REGION = "region"
    POSITION = "position"


_PERSON = "(customer|cust|client|cliente|member|kunden?|signatory|holder|accountholder)"
_NUMBER = "(id|no|nr|num|number|nummer|numero|code|codigo|ref|reference)"
_PICTURE = "(signature|sig|specimen|card|scan|image|picture|front|back|pdf|document)"
# The earlier, the surer that it names one person. Joint holders share an account's number.
_IDS = (
    "signer(id)?",
    f"id|cif{_NUMBER}?|{_PERSON}{_NUMBER}|({_NUMBER}|n)(de|do|du)?{_PERSON}",
    f"(account|acct|acc|ac|konto|cuenta|conta|compte){_NUMBER}?",
    _NUMBER,
)
_HEADINGS = {
    TableColumn.ID: "|".join(_IDS),
    TableColumn.NAME: f"(full|signer|{_PERSON})?s?name|{_PERSON}|owner|nom(e|bre)?(completo?)?",
    TableColumn.FIRST_NAME: "(first|given|fore)names?|first|vorname|prenom",
    TableColumn.MIDDLE_NAME: "middle(names?|initial)?",
    TableColumn.LAST_NAME: "(last|family|sur|nach)name|last|apellidos?|sobrenome|cognome",
    TableColumn.FOLDER: "folder|directory|ordner|dossier|carpeta|pasta",
    TableColumn.REGION: "(signature)?(region|area)",
    TableColumn.POSITION: "(signature)?position|(signature|sig)(no|nr|number)|which(signature)?",
    TableColumn.FILE: f"({_PICTURE}{{1,2}}s?|{_PICTURE}{{0,2}}(files?(name|path)?s?|paths?)"
    r"|datei(name)?|fichier|archivo|arquivo|ficheiro)\d*",
}


def _plain(heading: str) -> str:
    words = re.sub(r"\(.*\)", "", unaccented(heading[:100])).replace("#", "no")
    return "".join(filter(str.isalnum, words))


def _column_for(heading: str) -> TableColumn | None:
    plain = _plain(heading)
    return next((one for one, known in _HEADINGS.items() if re.fullmatch(known, plain)), None)


def is_header(cells: Sequence[str]) -> bool:
    """Whether it heads an id, and a name or a file."""
    found = set(map(_column_for, cells))
    others = {TableColumn.NAME, TableColumn.LAST_NAME, TableColumn.FILE, TableColumn.FOLDER}
    return TableColumn.ID in found and bool(found & others)


def columns_in(header: Sequence[str]) -> dict[TableColumn, list[int]]:
    """Where each kind of column is. Only files may have several."""
    kinds = list(map(_column_for, header))
    found = {one: [at for at, kind in enumerate(kinds) if kind is one] for one in TableColumn}
    by_rank = ([at for at, one in enumerate(header) if re.fullmatch(i, _plain(one))] for i in _IDS)
    found[TableColumn.ID] = next(filter(None, by_rank))
    for kind, places in found.items():
        if len(places) > 1 and kind is not TableColumn.FILE:
            both = " and ".join(repr(header[at]) for at in places)
            cure = "head the right one 'signer'" if kind is TableColumn.ID else "rename all but one"
            raise BadValueError(f"{both} could each be the {kind}: {cure}")
    return found
