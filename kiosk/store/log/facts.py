"""What each kind of event says: one struct for each. `kinds.py` pairs them with the kinds.

These are a permanent format, stored as JSON with the fields in this order. A released field is
never renamed, removed or given another meaning. A new field has a default, which is not written,
so older events still read as they were. Fields that this version does not know are passed over.

The fields hold plain values and none of the service's types, which are free to change. `by` names
the member of staff, and `supervisor` one who gave their PIN beside them. `signer` is the id that a
person was enrolled under, `visit` is a visit's id, and `enrolment`, `references`, `tries` and
`entries` are entry ids.
"""

from collections.abc import Mapping
from typing import Any

from msgspec import UNSET, Struct, UnsetType, field

from kiosk.store.clock import Moment


class Facts(Struct, frozen=True, omit_defaults=True):
    """What an event says, apart from its ink."""


class StateFacts(Facts, frozen=True, kw_only=True):
    """Facts that are folded into a subject's state.

    `seen` are other terminals' entries, such as failures, that stood in that state at the time.
    An event clears only what its writer had seen.
    """

    seen: tuple[str, ...] = ()
    supervisor: str | None = None


# About a signer, or about someone who signed without being enrolled.


class EnrolledFacts(StateFacts, frozen=True):
    """A signature was put on file. The ink is its references, which a program sent if `remote`."""

    visit: str
    signer: str
    name: str
    mode: str
    label: str
    until_utc_ms: int | None
    until_running_ms: int | None
    consent: str
    consent_text: str | None
    by: str
    remote: bool = False


class SamplesLeftOutFacts(StateFacts, frozen=True):
    """The ink is an enrolment's samples that were too unlike the others."""

    visit: str


class SignatureRemovedFacts(StateFacts, frozen=True):
    signer: str
    label: str
    enrolment: str
    by: str


class ReferenceRemovedFacts(StateFacts, frozen=True):
    """Staff took a learned reference out of use. `reference` is the entry that learned it."""

    signer: str
    reference: str
    by: str
    reason: str


class RenamedFacts(StateFacts, frozen=True):
    signer: str
    name: str
    by: str
    reason: str


class SignaturesReplacedFacts(StateFacts, frozen=True):
    by: str


class TryFacts(StateFacts, frozen=True):
    """A signature was judged. `signature` is the label of the one that it fitted best.

    `remote` says that a program sent the ink. `preview` is a data URL of the picture that it was
    read from, which is kept only if staff had to decide.
    """

    visit: str
    signer: str
    running_ms: int
    verdict: str
    score: float
    reason: str
    experts: Mapping[str, float]
    model: str
    preset: str
    signature: str
    references: tuple[str, ...]
    remote: bool = False
    reject_below: float | None = None
    accept_from: float | None = None
    preview: str | None = None


class TryAcceptedFacts(TryFacts, frozen=True):
    pass


class TryFailedFacts(TryFacts, frozen=True):
    pass


class LearnedFacts(StateFacts, frozen=True):
    """The ink became one more reference. `by` is None if the terminal chose it."""

    enrolment: str
    visit: str
    by: str | None
    at: Moment


class CapturedFacts(Facts, frozen=True):
    """The ink was kept, and not judged."""

    visit: str


class LoggedRequest(Struct, frozen=True, omit_defaults=True):
    """What a visit was asked to do."""

    kind: str
    signer: str | None
    merchant: str
    amount: str
    currency: str
    text: str
    document_sha256: str | None
    till: str
    reference: str | None
    idempotency_key: str | None
    allow_capture: bool
    unattended: bool
    expires_in_s: int
    operator: str | None
    source: str | None = None


class VisitFinishedFacts(Facts, frozen=True, kw_only=True):
    """A visit got its outcome. `follows` is the visit that this one overturns.

    `part_of` is the request with several signers of which this is one person's turn.
    `overrides` are the causes for which its approval took a supervisor.
    """

    visit: str
    signer: str | None
    outcome: str
    request: LoggedRequest
    tries: tuple[str, ...]
    by: str | None
    reason: str | None
    follows: str | None
    despite_suspension: bool | UnsetType = UNSET
    part_of: str | None = None
    supervisor: str | None = None
    overrides: tuple[str, ...] = ()
    receipt: str


class StandingFacts(StateFacts, frozen=True):
    """Staff changed whether a signer may sign."""

    signer: str
    by: str
    reason: str


class SuspendedFacts(StandingFacts, frozen=True):
    pass


class ResumedFacts(StandingFacts, frozen=True):
    pass


class UnlockedFacts(StandingFacts, frozen=True):
    pass


class CannotSignFacts(StandingFacts, frozen=True):
    """From now on their visits go to staff, with no signature."""


class CanSignFacts(StandingFacts, frozen=True):
    pass


class LockedFacts(Facts, frozen=True):
    """The failure before this brought a signer or an operator a lock that only staff can lift."""


class DisclosedFacts(Facts, frozen=True, kw_only=True):
    """Someone's records were handed out, as an export or as one visit's dispute page."""

    what: str
    visit: str | None = None
    by: str
    supervisor: str | None = None


class SetAsideFacts(StateFacts, frozen=True):
    """Two terminals enrolled one id, and staff gave it to the subject `kept`."""

    signer: str
    kept: str
    by: str


class LoggedConsent(Struct, frozen=True):
    """What an enrolment's event said of consent, kept after that event's payload has gone."""

    utc: str
    consent: str
    consent_text: str | None
    by: str


class BiometricsWithdrawnFacts(StateFacts, frozen=True):
    """All their ink so far is to be deleted. That takes the enrolments, so this says who it is."""

    signer: str
    name: str
    enrolled_utc: str
    consents: tuple[LoggedConsent, ...]
    by: str


class LegalHoldPlacedFacts(Facts, frozen=True):
    """Records must be kept. `visits` are those of one request, or none for all of the subject's.

    A request with several signers has one such event for each, with the same id in `hold`.
    """

    hold: str
    signer: str | None
    visits: tuple[str, ...]
    reason: str
    by: str


class LegalHoldLiftedFacts(Facts, frozen=True):
    hold: str
    reason: str
    by: str
    supervisor: str | None = None


class NameKeptExactFacts(Facts, frozen=True):
    """Someone whose id or name folds like this subject's was erased, so this one is not folded."""


# About an operator or a token. A `secret` is a hash, and exports leave it out.


class PinSetFacts(StateFacts, frozen=True):
    operator: str
    secret: str
    by: str
    role: str | None = None


class RoleChangedFacts(StateFacts, frozen=True):
    operator: str
    role: str
    by: str


class PinResetFacts(StateFacts, frozen=True):
    operator: str


class PinTryFacts(StateFacts, frozen=True):
    """Someone gave a PIN under an operator's name."""

    operator: str
    running_ms: int


class PinAcceptedFacts(PinTryFacts, frozen=True):
    pass


class PinFailedFacts(PinTryFacts, frozen=True):
    pass


class TokenIssuedFacts(StateFacts, frozen=True):
    name: str
    scope: str
    secret: str
    by: str


# About the terminal. These are never erased, so they name a signer only by subject.


class StoreCreatedFacts(Facts, frozen=True):
    pass


class KeyRotatedFacts(Facts, frozen=True):
    by: str
    sealed_by: str | UnsetType | None = UNSET


class IdentifiedFacts(Facts, frozen=True):
    """Staff asked who had made a signature. `match` is the subject that was found."""

    match: str | None
    by: str


class ErasureOrderedFacts(Facts, frozen=True):
    """Why the tombstones after it were written. `subjects` gives the kind of each."""

    subjects: Mapping[str, str | None]
    by: str
    cause: str
    supervisor: str | None = None


class PayloadsDeletedFacts(Facts, frozen=True):
    entries: tuple[str, ...]
    by: str
    cause: str


class RetentionHeldFacts(Facts, frozen=True):
    """So many were due that nothing was erased without staff."""

    signers: int
    visits: int


class SettingChange(Struct, frozen=True):
    """One setting's old and new value. None is its default."""

    old: Any = field(name="from")
    new: Any = field(name="to")


class SettingsChangedFacts(Facts, frozen=True):
    changes: Mapping[str, SettingChange]


class TimeSetFacts(Facts, frozen=True):
    old_utc: str = field(name="from")
    new_utc: str = field(name="to")
    by: str


class PadCheckedFacts(Facts, frozen=True):
    """A pad's check was kept. `by` is empty on a new terminal, which has no staff yet."""

    pad: str
    area_mm: tuple[float, float, float, float]
    rotation: int
    mirrored: bool
    is_display: bool
    by: str = ""


class PadCalibratedFacts(Facts, frozen=True):
    """A pad was calibrated by command. With no `area_mm`, its calibration was forgotten."""

    pad: str
    by: str
    area_mm: tuple[float, float, float, float] | None = None
    rotation: int = 0
    mirrored: bool = False
    size_mm: tuple[float, float] | None = None


class CheckpointFacts(Facts, frozen=True):
    checkpoint: str


class BackedUpFacts(Facts, frozen=True):
    """A backup holds this terminal's entries up to `sequence`."""

    sequence: int
    by: str


class EarlierChain(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """The terminal that a store used to be, and where its chain ended."""

    terminal: str
    board: str | None = None
    sequence: int
    hash: str
    clock: int


class RestoredFacts(Facts, frozen=True):
    earlier: EarlierChain = field(name="from")
    by: str


class MovedFacts(Facts, frozen=True):
    """The card was put into another board."""

    earlier: EarlierChain = field(name="from")
    board: str | None
    by: str


class SealCertificateFacts(Facts, frozen=True):
    """Documents are sealed under this certificate from now on. `sha256` is its fingerprint."""

    sha256: str
    subject: str
    issuer: str
    by: str


class RecoveryKeyMadeFacts(Facts, frozen=True):
    by: str


class RecoveryKeyReplacedFacts(Facts, frozen=True):
    by: str


class FleetJoinedFacts(Facts, frozen=True):
    fleet: str
    by: str


class TerminalApprovedFacts(Facts, frozen=True):
    terminal: str
    administrator: bool
    by: str


class TerminalRevokedFacts(Facts, frozen=True):
    """Its entries after the sequence number `after` are void."""

    terminal: str
    after: int
    by: str


class PolicyPublishedFacts(Facts, frozen=True):
    policy: Mapping[str, Any]


class LogWentBackwardsFacts(Facts, frozen=True):
    """An old copy of this store was put back, and has caught up with its own past from the hub."""


class RollbackExplainedFacts(Facts, frozen=True):
    """An administrator's reason for a `log-went-backwards` entry."""

    entry: str
    reason: str
    by: str
