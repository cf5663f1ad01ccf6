"""What a till sends and gets. Nothing here can carry a score, a reason or a reference."""

from enum import StrEnum
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool

from kiosk.service.text import AMOUNT, CURRENCY, MAX_NAME, MAX_TEXT, SHA256
from kiosk.service.visits.visit import (
    MAX_EXPIRY_S,
    SUCCESSES,
    Check,
    Outcome,
    Request,
    Status,
    Visit,
    VisitKind,
)
from kiosk.settings import TRIES
from models.verification.decision import Preset

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME)]


class RequestBody(BaseModel):
    """The base of what callers send. An unknown field is an error, since it would do nothing."""

    model_config = ConfigDict(extra="forbid")


class NewRequest(RequestBody):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "signer": "test-accept",
                    "amount": "42.50",
                    "currency": "EUR",
                    "text": "Groceries",
                    "reference": "sale-1001",
                }
            ]
        }
    )

    kind: VisitKind = Field(
        VisitKind.VERIFY, description="`capture` keeps a signature without judging it."
    )
    signer: Name | None = Field(None, description="Their id. Without it, the terminal asks.")
    amount: str | None = Field(
        None,
        pattern=AMOUNT,
        description="A string, so that it is shown and signed exactly as written.",
    )
    currency: str | None = Field(None, pattern=CURRENCY, description="An ISO 4217 code.")
    text: str | None = Field(None, max_length=MAX_TEXT, description="What they sign for.")
    merchant: str | None = Field(
        None, max_length=MAX_NAME, description="Shown in place of the terminal's own name."
    )
    reference: Name | None = Field(None, description="The till's own, to find the request by.")
    document_sha256: str | None = Field(
        None, pattern=SHA256, description="Of a document that the receipt should bind."
    )
    allow_capture: StrictBool = Field(
        False, description="Someone who is not enrolled may sign, with the outcome `captured`."
    )
    unattended: StrictBool = Field(
        False, description="Nothing waits for staff, so a refer ends as `reject`."
    )
    preset: Preset | None = Field(None, description="It applies if it is the stricter one.")
    tries: int | None = Field(
        None, ge=1, le=TRIES, strict=True, description="The most for each signer, if fewer."
    )
    confirm: StrictBool = Field(
        False, description="Even a match waits for staff, and ends as `staff-approved`."
    )
    expires_in_s: int = Field(
        Request.expires_in_s,
        ge=1,
        le=MAX_EXPIRY_S,
        strict=True,
        description="How long it may wait for the screen.",
    )

    def for_service(self, idempotency_key: str | None) -> Request:
        given = self.model_dump(exclude_none=True)
        return Request(**given, idempotency_key=idempotency_key)


class Stage(StrEnum):
    """`referred` and `held` need staff. Only `finished` is final."""

    WAITING = "waiting"
    ACTIVE = "active"
    REFERRED = "referred"
    HELD = "held"
    FINISHED = "finished"

    @classmethod
    def of(cls, visit: Visit) -> "Stage":
        return cls.HELD if visit.hold and visit.status is Status.ACTIVE else cls(visit.status)


class SignatureRequest(BaseModel):
    id: str
    status: Stage
    outcome: Outcome | None = Field(description="Set once, when the status is `finished`.")
    hold: Outcome | None = Field(description="How it will end unless staff step in.")
    kind: VisitKind
    signer: str | None = Field(description="The id that the till or the customer gave.")
    amount: str | None
    currency: str | None
    text: str | None
    merchant: str | None
    reference: str | None
    document_sha256: str | None
    check: Check | None = Field(description="What applies, with the owner's settings counted in.")
    tries: int = Field(description="How many signatures have been judged.")
    locked_for_s: int | None = Field(
        description="The signer's wait, as of the last change. Null if only staff can unlock."
    )
    follows: str | None = Field(description="The failed request that staff later approved as this.")
    created_at: str = Field(description="UTC, by the terminal's clock.")
    finished_at: str | None
    clock_trusted: bool = Field(description="Whether the network or staff had set that clock.")
    has_signature: bool = Field(description="Whether there is a PNG and an SVG to fetch.")
    receipt: str | None = Field(description="A JSON Web Signature, made with Ed25519.")

    @classmethod
    def of(cls, visit: Visit) -> Self:
        request = visit.request
        return cls(
            id=visit.id,
            status=Stage.of(visit),
            outcome=visit.outcome,
            hold=visit.hold,
            kind=request.kind,
            signer=visit.signer,
            amount=request.amount or None,
            currency=request.currency or None,
            text=request.text or None,
            merchant=visit.merchant or None,
            reference=request.reference,
            document_sha256=request.document_sha256,
            check=visit.check,
            tries=len(visit.tries),
            locked_for_s=0 if visit.outcome in SUCCESSES else visit.wait_s,
            follows=visit.follows,
            created_at=visit.opened.utc,
            finished_at=visit.finished.utc if visit.finished else None,
            clock_trusted=(visit.finished or visit.opened).trusted,
            has_signature=visit.has_signature,
            receipt=visit.receipt,
        )


class SignatureRequests(BaseModel):
    requests: list[SignatureRequest] = Field(description="Newest first.")
