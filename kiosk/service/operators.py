"""Operators: named staff, who prove who they are on the screen with a PIN."""

import os
import re
from dataclasses import dataclass, field, replace

from cryptography.exceptions import InvalidKey
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from kiosk.service import history, text
from kiosk.service.erasure import erase_subjects
from kiosk.service.errors import (
    BadValueError,
    NameTakenError,
    NoOperatorsError,
    UnknownNameError,
    WrongPinError,
)
from kiosk.service.events import Kind
from kiosk.service.lockout import Lockout, locked
from kiosk.service.records import Records
from kiosk.service.staff import Staff
from kiosk.store.codec import Facts
from kiosk.store.entry import Entry
from kiosk.store.subjects import SubjectKind
from kiosk.store.transaction import Transaction


@dataclass(frozen=True)
class Operator:
    subject: str
    name: str = ""
    pin_hash: str = field(default="", repr=False)
    lockout: Lockout = field(default_factory=Lockout)

    @property
    def marks(self) -> tuple[str, ...]:
        return self.lockout.failed

    def after(self, entry: Entry, facts: Facts | None) -> "Operator":
        match entry.kind:
            case Kind.PIN_SET if facts:
                return Operator(self.subject, facts["operator"], facts["secret"])
            case Kind.PIN_SET:
                return replace(self, pin_hash="")
            case Kind.PIN_ACCEPTED:
                return replace(self, lockout=self.lockout.cleared_by(entry, facts))
            case Kind.PIN_FAILED:
                return replace(self, lockout=self.lockout.after_failure(entry, facts))
        return self


class Operators:
    def __init__(self, records: Records) -> None:
        self._records = records

    def all(self) -> list[Operator]:
        with self._records.reading() as tx:
            subjects = tx.subjects.all(SubjectKind.OPERATOR)
            return [history.current(tx, Operator, subject) for subject in subjects]

    def add(self, name: str, pin: str, by: Staff) -> None:
        name = text.identifier("operator's name", name)
        pin_hash = _hash(_checked(pin))
        with self._records.writing() as tx:
            if _find(tx, name):
                raise NameTakenError(f"there is already an operator called {name!r}")
            operator = Operator(tx.subjects.add(SubjectKind.OPERATOR, name), name)
            _set_pin(tx, operator, pin_hash, by)

    def reset_pin(self, name: str, pin: str, by: Staff) -> None:
        """Also ends a lockout, and leaves one operator where two terminals each added one."""
        pin_hash = _hash(_checked(pin))
        with self._records.writing() as tx:
            _replace_pin(tx, operator := _require(tx, name), pin_hash, by)
            if twins := tx.subjects.named(SubjectKind.OPERATOR, name)[1:]:
                erase_subjects(tx, twins, by.checked(tx), f"operator {operator.name} added twice")

    def remove(self, name: str, by: Staff) -> None:
        """An erasure, so that restoring a backup does not let them back in."""
        with self._records.writing() as tx:
            operator = _require(tx, name)
            cause = f"operator {operator.name} removed"
            erase_subjects(tx, tx.subjects.named(SubjectKind.OPERATOR, name), by.checked(tx), cause)

    def sign_in(self, name: str, pin: str) -> Staff:
        """Right or wrong, the answer comes only once the attempt is on disk."""
        wrong = WrongPinError("the name or the PIN is wrong")
        with self._records.reading() as tx:
            if not tx.subjects.count(SubjectKind.OPERATOR):
                raise NoOperatorsError("there are no operators yet: `sigkiosk operators add NAME`")
            if len(tx.subjects.named(SubjectKind.OPERATOR, name)) > 1:
                raise WrongPinError("two terminals added that name: `sigkiosk operators reset`")
            checked = _find(tx, name)
            if checked:
                _require_unlocked(tx, checked)
        if checked is None:
            _hash(pin)  # An unknown name takes as long as a wrong PIN.
            raise wrong
        is_right = _matches(pin, checked.pin_hash)
        with self._records.writing() as tx:
            operator = _find(tx, name)
            if operator is None or operator.pin_hash != checked.pin_hash:
                raise wrong
            _require_unlocked(tx, operator)
            facts = {"operator": operator.name, "running_ms": tx.now.running_ms}
            history.record(tx, operator, Kind.PIN_ACCEPTED if is_right else Kind.PIN_FAILED, facts)
        if not is_right:
            raise wrong
        return Staff(operator.name, operator.subject)


def _find(tx: Transaction, name: str) -> Operator | None:
    found = tx.subjects.named(SubjectKind.OPERATOR, name)
    return history.current(tx, Operator, found[0]) if found else None


def _require(tx: Transaction, name: str) -> Operator:
    if operator := _find(tx, name):
        return operator
    raise UnknownNameError(f"there is no operator called {name!r}")


def _require_unlocked(tx: Transaction, operator: Operator) -> None:
    if (wait_s := operator.lockout.wait_s(tx.now)) != 0:
        raise locked("this operator", wait_s, "`sigkiosk operators reset` sets a new PIN")


def _set_pin(tx: Transaction, operator: Operator, pin_hash: str, by: Staff) -> None:
    facts = {"operator": operator.name, "secret": pin_hash, "by": by.checked(tx)}
    history.record(tx, operator, Kind.PIN_SET, facts)


def _replace_pin(tx: Transaction, operator: Operator, pin_hash: str, by: Staff) -> None:
    history.record(tx, operator, Kind.PIN_RESET, {"operator": operator.name})
    _set_pin(tx, operator, pin_hash, by)


def void_pin(tx: Transaction, subject: str, by: Staff) -> str:
    """No PIN is right until a reset. Gives the operator's name."""
    _replace_pin(tx, operator := history.current(tx, Operator, subject), "", by)
    return operator.name


def _checked(pin: str) -> str:
    if not re.fullmatch("[0-9]{4,12}", pin):
        raise BadValueError("a PIN has 4 to 12 digits")
    if len(set(pin)) == 1 or pin in "01234567890123" or pin in "32109876543210":
        raise BadValueError("that PIN is among the first that anyone would guess")
    return pin


def _hash(pin: str) -> str:
    argon2 = Argon2id(salt=os.urandom(16), length=32, iterations=2, lanes=1, memory_cost=19 * 1024)
    return argon2.derive_phc_encoded(pin.encode(errors="replace"))


def _matches(pin: str, pin_hash: str) -> bool:
    try:
        Argon2id.verify_phc_encoded(pin.encode(errors="replace"), pin_hash)
    except InvalidKey:
        return False
    return True
