"""What a back office sends and gets. No score is given, since a forger could practise on it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, Field

from kiosk.api.messages.till import Name, RequestBody, Stage
from kiosk.service.errors import BadValueError
from kiosk.service.signers.cautions import Caution
from kiosk.service.signers.enrolment_request import MAX_SAMPLES
from kiosk.service.text import MAX_NAME, MAX_TEXT
from kiosk.service.visits.visit import SUCCESSES, Check, Outcome, Request, Visit
from models.scans.region import Region
from models.verification.decision import Preset, Reason, Verdict

if TYPE_CHECKING:
    from models.verification.enrolment import EnrolmentReview

_FILE = {"type": "string", "format": "binary", "description": "Its name gives its format."}


class _InkForm(RequestBody):
    """A form's fields, less its files."""

    signer: Name
    region: Name | None = Field(
        None, description="Where to look in a picture: left,top,right,bottom in percent."
    )

    def parsed_region(self) -> Region | None:
        try:
            return None if self.region is None else Region.parse(self.region)
        except ValueError as error:
            raise BadValueError(f"region: {error}") from None

    @classmethod
    def documented(cls, *, several_files: bool) -> dict[str, Any]:
        """The OpenAPI document's entry for the whole form."""
        schema = cls.model_json_schema(ref_template="#/components/schemas/{model}")
        schema.pop("$defs", None)
        files = {"type": "array", "items": _FILE, "minItems": 1, "maxItems": MAX_SAMPLES}
        schema["properties"]["file"] = files if several_files else _FILE
        schema["required"].append("file")
        content = {"multipart/form-data": {"schema": schema}}
        return {"requestBody": {"required": True, "content": content}}


class EnrolmentForm(_InkForm):
    name: str = Field("", max_length=MAX_NAME, description="The signer's name.")


class VerificationForm(_InkForm):
    """The optional fields mean what they do in a till's request."""

    amount: str | None = None
    currency: str | None = None
    text: str | None = Field(None, max_length=MAX_TEXT)
    reference: Name | None = None
    document_sha256: str | None = None
    unattended: bool = False
    preset: Preset | None = None
    confirm: bool = False

    def for_service(self, idempotency_key: str | None) -> Request:
        given = self.model_dump(exclude_none=True, exclude={"region"})
        return Request(**given, idempotency_key=idempotency_key)


class RemoteVerification(BaseModel):
    id: str = Field(description="Of its request, under /v1/requests.")
    status: Stage
    outcome: Outcome | None = Field(description="What to act on. Null while it waits for staff.")
    verdict: Verdict | None = Field(description="Null if the signer is locked or suspended.")
    reason: Reason | None
    signer: str | None
    check: Check | None
    locked_for_s: int | None = Field(description="Null if only staff can unlock.")
    receipt: str | None = Field(description="It comes with the outcome.")

    @classmethod
    def of(cls, visit: Visit) -> Self:
        attempt = visit.deciding_try
        return cls(
            id=visit.id,
            status=Stage.of(visit),
            outcome=visit.outcome,
            verdict=attempt and attempt.verdict,
            reason=attempt and attempt.reason,
            signer=visit.signer,
            check=visit.check,
            locked_for_s=0 if visit.outcome in SUCCESSES else visit.wait_s,
            receipt=visit.receipt,
        )


class DroppedFile(BaseModel):
    file: str
    code: str
    message: str


class RemoteEnrolment(BaseModel):
    id: str = Field(description="Of its request, under /v1/requests.")
    outcome: Outcome | None
    signer: str | None
    references: int = Field(description="How many of the files were kept.")
    dropped: list[DroppedFile]
    always_refer: bool = Field(description="Whether every signature will need staff.")
    cautions: list[Caution]
    receipt: str | None

    @classmethod
    def of(cls, visit: Visit, review: "EnrolmentReview", names: Sequence[str]) -> Self:
        return cls(
            id=visit.id,
            outcome=visit.outcome,
            signer=visit.signer,
            references=len(review.kept),
            dropped=[
                DroppedFile(file=names[at], **vars(why)) for at, why in review.dropped.items()
            ],
            always_refer=review.always_refer,
            cautions=list(visit.cautions),
            receipt=visit.receipt,
        )
