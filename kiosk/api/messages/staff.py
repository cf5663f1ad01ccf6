"""What the staff page sends and gets."""

import base64
from typing import Annotated, Self

import cv2
from pydantic import BaseModel, Field, StrictBool

from kiosk.api.messages.till import Name, RequestBody, SignatureRequest, Stage
from kiosk.api.monitoring import TerminalStatus
from kiosk.service.access.roles import Power, Role, SupervisorCause
from kiosk.service.legal_holds import LegalHold
from kiosk.service.overview import StaffOverview
from kiosk.service.signer_admin.calls import Signers
from kiosk.service.signer_admin.ownership import RecordsUnderId
from kiosk.service.signers.enrolment_request import MAIN_SIGNATURE, Enrolment
from kiosk.service.signers.signatures import SignatureOrigin
from kiosk.service.signers.signer import EnrolMode
from kiosk.service.signers.standing import Standing, Suspension
from kiosk.service.text import MAX_NAME, MAX_REASON
from kiosk.service.visits.decisions import Case, Review
from models.formats.svg import to_svg
from models.image.blobs import draw_blobs
from models.image.render import render
from models.ink.ink import Ink
from models.ink.outline import outline_of
from models.verification.decision import Reason, Verdict

ReasonText = Annotated[str, Field(max_length=MAX_REASON)]
Subject = Annotated[
    Name | None,
    Field(description="From their record. The call is refused if the id is now someone else's."),
]


class SignIn(RequestBody):
    operator: Name
    pin: Name


class Session(BaseModel):
    session: str = Field(description="For the `Staff-Session` header.")
    operator: str
    timeout_s: int
    role: Role
    powers: list[Power]


class Seen(RequestBody):
    """The visit as the operator saw it. If it has changed, nothing is done."""

    status: Stage
    tries: int = Field(strict=True)
    version: Name | None = Field(None, description="If given, it is checked in place of the rest.")


class Approval(RequestBody):
    seen: Seen
    reason: ReasonText = Field(min_length=1, description="The other proof of identity.")
    learn: StrictBool | None = Field(
        None,
        description="Keep this signature as a reference. That takes a supervisor, with whom a close"
        " call is kept by default.",
    )
    learn_rejected: StrictBool = Field(False, description="Keep it even if it was rejected.")
    despite_suspension: StrictBool = Field(False, description="Needed if the signer is suspended.")
    was_told: StrictBool | None = Field(
        None, description="Whether staff told the customer. If `never_shown`, false is refused."
    )


class Cancellation(RequestBody):
    seen: Seen | None = None


class Refusal(Cancellation):
    reason: ReasonText = ""


class NewEnrolment(RequestBody):
    signer: Name
    name: str = Field("", max_length=MAX_NAME)
    mode: EnrolMode = EnrolMode.NEW
    label: Name = Field(MAIN_SIGNATURE, description="For an added signature, such as `initials`.")
    valid_days: int | None = Field(None, strict=True, description="Makes an added one temporary.")
    subject: Subject = None
    rename: StrictBool = Field(False, description="Needed to give an enrolled id another name.")

    def for_service(self) -> Enrolment:
        return Enrolment(**self.model_dump())


class Search(RequestBody):
    words: Name = Field(description="An id, or part of an id or of a name.")


class NamedSigner(RequestBody):
    signer: Name
    subject: Subject = None


class SignerChange(NamedSigner):
    reason: ReasonText = ""
    seen: Name | None = Field(
        None, description="Their record's `version`. If it has changed, nothing is lifted."
    )


class SignerRecord(BaseModel):
    id: str
    subject: str = Field(description="Names this very person, though an id can pass to another.")
    name: str
    state: str = Field(description="`active`, `locked`, `suspended` or `withdrawn`.")
    wait_s: int | None = Field(description="Null if only staff can unlock.")
    failures: int
    signatures: list[str] = Field(description="The labels of those that are in use.")
    expired: list[str] = Field(description="Temporary ones. Adding the label again renews one.")
    enrolled_at: str
    suspension: Suspension | None = Field(description="Set while they are suspended.")
    cannot_sign: bool = Field(description="Whether their visits go straight to staff.")
    version: str = Field(description="To send back as `seen`, when unlocking or resuming.")
    cautions: list[str] = Field(description="Why a signature of theirs will need staff more often.")
    withdrawn_at: str | None = Field(description="Set while their biometrics are withdrawn.")
    legal_holds: list[LegalHold] = Field(description="On them, or on a visit of theirs.")

    @classmethod
    def of(cls, standing: Standing, signers: Signers) -> Self:
        signer, cautions = standing.signer, signers.cautions(standing)
        return cls(
            id=signer.id,
            subject=signer.subject,
            name=signer.name,
            state=standing.state,
            wait_s=standing.wait_s,
            failures=signer.lockout.failures,
            signatures=[signature.label for signature in standing.valid_signatures],
            expired=[signature.label for signature in standing.expired],
            enrolled_at=signer.enrolled_utc,
            suspension=standing.suspension,
            cannot_sign=bool(signer.cannot_sign),
            version=signer.version,
            withdrawn_at=signer.withdrawn_utc,
            legal_holds=list(standing.legal_holds),
            cautions=[
                f"{label}: {one.explanation}" for label in cautions for one in cautions[label]
            ],
        )


class KeptUnderId(BaseModel):
    """What carries a signer's id but may be someone else's. It keeps any ink."""

    enrolments: list[str] = Field(description="The `subject` of each.")
    visits: list[str] = Field(description="The ids of those from when nobody held it.")

    @classmethod
    def of(cls, others: RecordsUnderId) -> Self:
        return cls(enrolments=[one.subject for one in others.enrolments], visits=others.visits)


class WithdrawnSigner(SignerRecord):
    others: KeptUnderId


class StaffVisit(BaseModel):
    request: SignatureRequest
    seen: Seen = Field(description="To send back with a decision.")
    signer_name: str
    till: str
    shown: bool | None = Field(description="Whether the screen showed it. Null off the pad.")
    never_shown: bool = Field(description="The customer has not seen what it is for.")
    decided_by: str | None
    supervisor: str | None = Field(description="Who gave their PIN beside `decided_by`.")
    needs_supervisor: list[SupervisorCause] = Field(description="Why a teller cannot approve it.")
    staff_reason: str | None
    signature: SignatureOrigin | None = Field(
        description="The one that it enrolled, or that the attempt fitted best."
    )
    holders: list[SignerRecord] = Field(description="Any others who have its id now.")
    near_misses: list[SignerRecord] = Field(description="Ids a slip away from an unknown one.")
    suspension: Suspension | None = Field(description="Set while the signer is suspended.")
    despite_suspension: bool
    legal_holds: list[LegalHold]
    cannot_sign: bool = Field(description="Referred with no signature, as its signer is marked.")
    may_overturn: bool
    overturned_as: str | None = Field(description="The follow-up that approved it later.")
    approved_unenrolled: bool = Field(description="An enrolment that put no signature on file.")
    learned: bool
    not_learned: str | None = Field(description="Why it was to be learned, and was not.")
    cautions: list[str] = Field(description="Those of the signature that it enrolled.")

    @classmethod
    def of(cls, case: Case, signers: Signers) -> Self:
        visit = case.visit
        return cls(
            request=SignatureRequest.of(case.progress),
            seen=Seen(status=Stage.of(visit), tries=len(visit.tries), version=visit.version),
            signer_name=visit.signer_name,
            till=visit.request.till,
            shown=visit.shown if visit.needs_screen else None,
            never_shown=visit.was_never_shown,
            decided_by=visit.decided_by,
            supervisor=visit.supervisor,
            needs_supervisor=list(case.needs_supervisor),
            staff_reason=visit.staff_reason,
            signature=case.signature,
            holders=[SignerRecord.of(standing, signers) for standing in case.holders],
            near_misses=[SignerRecord.of(standing, signers) for standing in case.near_misses],
            suspension=case.suspension,
            despite_suspension=visit.despite_suspension,
            legal_holds=list(case.legal_holds),
            cannot_sign=visit.cannot_sign,
            may_overturn=case.may_overturn,
            overturned_as=case.overturned_as,
            approved_unenrolled=visit.is_approved_unenrolled,
            learned=visit.learned,
            not_learned=visit.not_learned and visit.not_learned.explanation,
            cautions=[caution.explanation for caution in visit.cautions],
        )


class Finding(BaseModel):
    verdict: Verdict
    reason: Reason
    explanation: str
    score: float = Field(description="A log-likelihood ratio: higher is more likely genuine.")
    experts: dict[str, float]


class VisitReview(BaseModel):
    """Pictures are data URLs."""

    visit: StaffVisit
    finding: Finding | None
    attempt: str | None
    references: list[str]
    blobs: str | None = Field(description="The 512 x 256 image, doubled, with numbered blobs.")
    preview: str | None = Field(description="A picture that was sent, beside what was found in it.")
    why_not_learn: str | None = Field(description="What would stop `learn` now.")
    learns_by_default: bool = Field(description="Whether an approval with no `learn` keeps it.")
    may_learn_rejected: bool = Field(description="Whether `learn_rejected` would keep it.")
    may_enrol_now: bool = Field(description="Whether `approve-and-enrol` applies.")

    @classmethod
    def of(cls, review: Review, signers: Signers) -> Self:
        finding = None
        if judged := review.visit.deciding_try:
            finding = Finding(
                verdict=judged.verdict,
                reason=judged.reason,
                explanation=judged.reason.explanation,
                score=judged.score,
                experts=dict(judged.experts),
            )
        return cls(
            visit=StaffVisit.of(review.case, signers),
            finding=finding,
            attempt=picture_of(review.ink) if review.ink else None,
            # They are shown only where there is a signature to compare with them.
            references=[picture_of(ink) for ink in review.references] if finding else [],
            blobs=_blobs(review.ink) if review.ink and finding else None,
            preview=review.preview,
            why_not_learn=review.why_not_learn and review.why_not_learn.explanation,
            learns_by_default=review.learns_by_default,
            may_learn_rejected=review.may_learn_rejected,
            may_enrol_now=review.case.may_enrol_now,
        )


class ApprovedAndInvited(BaseModel):
    approved: StaffVisit
    enrolment: StaffVisit


class Found(BaseModel):
    signers: list[SignerRecord]
    more: bool


class OtherRecords(BaseModel):
    """What carries a signer's id but may be someone else's, so that erasing them leaves it."""

    enrolments: int
    visits: int


class Desk(BaseModel):
    role: Role = Field(description="The operator's, as it is now.")
    powers: list[Power]
    status: TerminalStatus
    open: list[StaffVisit]
    older_refers: int = Field(description="How many wait beyond the newest, which `open` lists.")
    recent: list[StaffVisit] = Field(description="The last to end come first.")
    visits: list[StaffVisit] = Field(description="Those asked for, less any that were erased.")
    signers: list[SignerRecord] = Field(description="Those asked for, less any who were erased.")
    warnings: list[str] = Field(description="While an erasure or the like is on this disk alone.")
    warning_codes: list[str] = Field(description="The same, as stable codes.")
    erasure_mark: int = Field(description="It changes whenever anyone is erased.")

    @classmethod
    def of(
        cls, overview: StaffOverview, status: TerminalStatus, signers: Signers, role: Role
    ) -> Self:
        return cls(
            role=role,
            powers=role.powers,
            status=status,
            open=[StaffVisit.of(case, signers) for case in overview.open],
            older_refers=overview.older_refers,
            recent=[StaffVisit.of(case, signers) for case in overview.recent],
            visits=[StaffVisit.of(case, signers) for case in overview.visits],
            signers=[SignerRecord.of(standing, signers) for standing in overview.signers],
            warnings=[warning.message for warning in overview.warnings],
            warning_codes=[warning.code for warning in overview.warnings],
            erasure_mark=overview.erasure_mark,
        )


def picture_of(ink: Ink) -> str:
    return _data_url("image/svg+xml", to_svg(ink).encode())


def _blobs(ink: Ink) -> str:
    picture = cv2.cvtColor(draw_blobs(render(outline_of(ink))), cv2.COLOR_RGB2BGR)
    return _data_url("image/png", cv2.imencode(".png", picture)[1].tobytes())


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
