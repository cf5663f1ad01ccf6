"""The request to enrol someone, and its limits."""

import msgspec
from msgspec.structs import replace

from kiosk.service import text
from kiosk.service.access.staff import Staff
from kiosk.service.errors import BadValueError, NameDiffersError
from kiosk.service.signers.signer import EnrolMode, Signer
from kiosk.store.tables.names import folded

MAIN_SIGNATURE = "main"
MAX_SAMPLES = 30
_MAX_VALID_DAYS = 3_650


class Enrolment(msgspec.Struct, frozen=True):
    """A request to enrol someone, or to change the signatures of someone who is enrolled.

    `consent` is the text that the customer agreed to on the screen. None: staff attest it.

    REPLACE drops all the signer's signatures. ADD gives them one more, under a new `label`,
    which `valid_days` makes temporary. For both, `subject` is the person whom staff saw under
    that id, and a `name` must be that person's unless staff ask to `rename` them.
    """

    signer: str
    name: str = ""
    consent: str | None = None
    mode: EnrolMode = EnrolMode.NEW
    label: str = MAIN_SIGNATURE
    valid_days: int | None = None
    subject: str | None = None
    rename: bool = False

    def checked(self) -> "Enrolment":
        if self.mode is EnrolMode.NEW and (self.rename or self.subject is not None):
            raise BadValueError("only someone who is already enrolled can be confirmed or renamed")
        if self.rename and not self.name.strip():
            raise BadValueError("to rename a signer, give the new name")
        if self.valid_days is not None and self.mode is not EnrolMode.ADD:
            raise BadValueError("only an added signature can be temporary")
        if self.valid_days is not None and not 1 <= self.valid_days <= _MAX_VALID_DAYS:
            raise BadValueError(f"a temporary signature lasts from 1 to {_MAX_VALID_DAYS:,} days")
        return replace(
            self,
            signer=text.identifier("signer's id", self.signer),
            name=text.line("name", self.name),
            consent=self.consent and text.paragraphs("consent text", self.consent),
            label=text.identifier("signature's label", self.label),
        )

    def require_name_fits(self, signer: Signer) -> None:
        """Refuses another name, which most often means a mistyped id and someone else's account."""
        if self.name and not self.rename and folded(self.name) != folded(signer.name):
            holder = f"belongs to {signer.name!r}" if signer.name else "is enrolled with no name"
            raise NameDiffersError(
                f"{signer.id!r} {holder}, and you gave {self.name!r}: check the id,"
                " then leave the name out or ask to rename them"
            )


class Invitation(msgspec.Struct, frozen=True):
    """An enrolment that staff began elsewhere, so the screen need not ask for a PIN again."""

    enrolment: Enrolment
    by: Staff

    def repeats(self, earlier: "Invitation | None") -> bool:
        """Whether it asks for the same. A retry need not bring the supervisor's PIN again."""
        return earlier is not None and (
            (earlier.enrolment, earlier.by.alone()) == (self.enrolment, self.by.alone())
        )


def require_sample_limit(count: int) -> None:
    if count > MAX_SAMPLES:
        raise BadValueError(f"an enrolment takes at most {MAX_SAMPLES} samples")
