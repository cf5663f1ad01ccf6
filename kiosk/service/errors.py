"""What the rules refuse. Each `code` is stable."""

from typing import TYPE_CHECKING

from kiosk.errors import CannotRunError, RefusedError

if TYPE_CHECKING:
    from models.verification.enrolment import EnrolmentReview


class BadValueError(RefusedError):
    code = "bad-value"


class UnusableFileError(RefusedError):
    code = "unusable-ink"


class UnusablePictureError(UnusableFileError):
    """A picture with no one sure signature.

    Its arguments, which alone come back from a worker, are the message and the preview.
    """

    @property
    def preview(self) -> str:
        """A data URL of what was found in it."""
        return str(self.args[1])

    def __str__(self) -> str:
        return str(self.args[0])


class UnknownSignerError(RefusedError):
    code = "unknown-signer"


class SignerExistsError(RefusedError):
    code = "signer-exists"


class SignerErasedError(RefusedError):
    code = "signer-erased"


class TokenRevokedError(RefusedError):
    code = "bad-token"


class SignerChangedError(RefusedError):
    """The id now belongs to someone other than the person whom staff saw."""

    code = "signer-changed"


class StandingChangedError(SignerChangedError):
    """The signer has had another suspension or failed try since staff saw them."""


class NameDiffersError(RefusedError):
    code = "name-differs"


class EnrolmentFailedError(RefusedError):
    code = "enrolment-failed"

    def __init__(self, message: str, review: "EnrolmentReview") -> None:
        super().__init__(message)
        self.review = review


class UnknownVisitError(RefusedError):
    code = "unknown-visit"


class ErasedVisitError(UnknownVisitError):
    code = "erased"


class VisitStateError(RefusedError):
    """The visit is over, or not at that step. Someone else may have just moved it on."""

    code = "wrong-step"


class IdempotencyError(RefusedError):
    code = "key-reused"


class NameTakenError(RefusedError):
    code = "name-taken"


class UnknownNameError(RefusedError):
    code = "unknown-name"


class WrongPinError(RefusedError):
    code = "wrong-pin"


class NotAllowedError(RefusedError):
    """An auditor tried to change something."""

    code = "not-allowed"


class NotSupervisorError(RefusedError):
    """The PIN that was given as a supervisor's is right, and someone else's."""

    code = "not-supervisor"


class LastSupervisorError(RefusedError):
    code = "last-supervisor"


class NotToldError(RefusedError):
    """An approval of a request that its customer has neither seen nor been told of."""

    code = "not-told"


class ReasonTooShortError(BadValueError):
    code = "reason-too-short"


class LegalHoldError(RefusedError):
    code = "legal-hold"


class UnknownHoldError(RefusedError):
    code = "unknown-hold"


class NotSignedInError(RefusedError):
    code = "not-signed-in"


class NotFinishedError(RefusedError):
    code = "not-finished"


class NoSignatureError(RefusedError):
    code = "no-signature"


class UnknownDocumentError(RefusedError):
    code = "unknown-document"


class NoDocumentError(RefusedError):
    """The request has no signed document: it had none, or it ended badly."""

    code = "no-document"


class BusyError(CannotRunError):
    code = "busy"


class NoPadError(CannotRunError):
    code = "no-pad"


class NoOperatorsError(CannotRunError):
    code = "no-operators"


class LockedError(CannotRunError):
    """`wait_s` is None when no wait will end it."""

    code = "locked"

    def __init__(self, message: str, wait_s: int | None) -> None:
        super().__init__(message)
        self.wait_s = wait_s


class SuspendedError(CannotRunError):
    code = "suspended"


class BadCalibrationError(CannotRunError):
    code = "bad-calibration"


class SignerGoneError(Exception):
    """The signer, or all their ink, was erased while their template was being loaded."""
