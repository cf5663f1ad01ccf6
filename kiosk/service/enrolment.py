"""What staff ask for when they enrol someone."""

from dataclasses import dataclass, replace

from kiosk.service import text
from kiosk.service.errors import BadValueError
from kiosk.service.signer import MAIN_SIGNATURE, EnrolMode
from kiosk.service.staff import Staff


@dataclass(frozen=True)
class Enrolment:
    """`consent` is the text that the customer agreed to on the screen. None: staff attest it.

    REPLACE drops all the signer's signatures. ADD gives them one more, under a new `label`,
    which `valid_days` makes temporary.
    """

    signer: str
    name: str = ""
    consent: str | None = None
    mode: EnrolMode = EnrolMode.NEW
    label: str = MAIN_SIGNATURE
    valid_days: int | None = None

    def checked(self) -> "Enrolment":
        if self.valid_days is not None and self.mode is not EnrolMode.ADD:
            raise BadValueError("only an added signature can be temporary")
        if self.valid_days is not None and not 1 <= self.valid_days <= 3650:
            raise BadValueError("a temporary signature lasts from 1 to 3,650 days")
        return replace(
            self,
            signer=text.identifier("signer's id", self.signer),
            name=text.line("name", self.name),
            consent=self.consent and text.paragraphs("consent text", self.consent),
            label=text.identifier("signature's label", self.label),
        )


@dataclass(frozen=True)
class Invitation:
    """An enrolment that staff began elsewhere, so the screen need not ask for a PIN again."""

    enrolment: Enrolment
    by: Staff
