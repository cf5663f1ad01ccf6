"""What a signer's page sends and gets. Pictures are data URLs."""

from typing import Self

from pydantic import BaseModel, Field

from kiosk.api.messages.staff import NamedSigner, ReasonText, SignerRecord, picture_of
from kiosk.api.messages.till import Name
from kiosk.service.legal_holds import LegalHold
from kiosk.service.service import Service
from kiosk.service.signer_admin.page import CannotSign, SignatureOnFile, SignerPage
from models.ink.ink import Ink


class PastQuery(NamedSigner):
    before: int | None = Field(None, strict=True, ge=0, lt=2**63, description="From the last page.")


class PageChange(NamedSigner):
    seen: Name = Field(description="The page's `version`. If it has changed, nothing is done.")


class ReasonedChange(PageChange):
    reason: ReasonText = ""


class Renaming(ReasonedChange):
    name: Name


class ReferenceRemoval(ReasonedChange):
    reference: Name = Field(description="A learned reference's `id`.")


class SignatureRemoval(PageChange):
    label: Name


class LearnedDetails(BaseModel):
    id: str
    utc: str
    by: str | None = Field(description="Null if the terminal chose it.")
    visit: str
    picture: str


class SignatureDetails(BaseModel):
    label: str
    enrolled_utc: str | None
    enrolled_by: str | None
    until: str | None = Field(description="When a temporary one ends.")
    expired: bool
    removable: bool = Field(description="False for their only lasting one.")
    samples: list[str]
    learned: list[LearnedDetails]

    @classmethod
    def of(cls, on_file: SignatureOnFile, page: SignerPage, inks: dict[str, list[Ink]]) -> Self:
        signature, origin = on_file.signature, on_file.origin
        return cls(
            label=signature.label,
            enrolled_utc=origin.enrolled_utc if origin else None,
            enrolled_by=origin.enrolled_by if origin else None,
            until=signature.until_utc,
            expired=signature in page.standing.expired,
            removable=page.standing.signer.can_do_without(signature),
            samples=[picture_of(ink) for ink in inks.get(signature.enrolment, [])],
            learned=[
                LearnedDetails(**vars(one), picture=picture_of(ink))
                for one in on_file.learned
                for ink in inks.get(one.id, [])
            ],
        )


class SignerDetails(BaseModel):
    record: SignerRecord
    version: str = Field(description="To send back as `seen`, with a change from this page.")
    cannot_sign: CannotSign | None = Field(description="Set while they go straight to staff.")
    signatures: list[SignatureDetails]
    others_holds: list[LegalHold] = Field(
        description="On someone they signed with or for. These stop their erasure too."
    )

    @classmethod
    def of(cls, service: Service, named: NamedSigner) -> Self:
        page = service.signer_pages.get(named.signer, subject=named.subject)
        inks = service.signer_pages.inks(page)
        return cls(
            record=SignerRecord.of(page.standing, service.signers),
            version=page.version,
            cannot_sign=page.cannot_sign,
            signatures=[SignatureDetails.of(one, page, inks) for one in page.signatures],
            others_holds=page.others_holds,
        )
