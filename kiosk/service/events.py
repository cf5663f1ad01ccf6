"""The kinds of event that this version writes. A kind's name and meaning never change."""

from enum import StrEnum

from kiosk.store.log import entry


class Kind(StrEnum):
    # About a signer, or about someone who signed without being enrolled.
    ENROLLED = "enrolled"
    SAMPLES_LEFT_OUT = "samples-left-out"
    SIGNATURE_REMOVED = entry.SIGNATURE_REMOVED
    # Logged beside the act itself, as are PIN_RESET and RECOVERY_KEY_REPLACED, since a restore
    # learns only an entry's kind.
    SIGNATURES_REPLACED = entry.SIGNATURES_REPLACED
    # Two kinds, so that a count of failures does not depend on payloads that retention deletes.
    TRY_ACCEPTED = "try-accepted"
    TRY_FAILED = "try-failed"
    LEARNED = "learned"
    CAPTURED = "captured"
    VISIT_FINISHED = "visit-finished"
    SUSPENDED = entry.SUSPENDED
    RESUMED = entry.RESUMED
    UNLOCKED = "unlocked"
    DISCLOSED = "disclosed"
    SET_ASIDE = "set-aside"

    # About an operator or a token.
    PIN_SET = "pin-set"
    PIN_RESET = entry.PIN_RESET
    PIN_ACCEPTED = "pin-accepted"
    PIN_FAILED = "pin-failed"
    TOKEN_ISSUED = "token-issued"

    # About the terminal. The store itself adds store-created, key-rotated and erased.
    IDENTIFIED = "identified"
    ERASURE_ORDERED = "erasure-ordered"
    PAYLOADS_DELETED = "payloads-deleted"
    RETENTION_HELD = "retention-held"
    SETTINGS_CHANGED = "settings-changed"
    TIME_SET = "time-set"
    CHECKPOINT = "checkpoint"
    BACKED_UP = "backed-up"
    RESTORED = "restored"
    MOVED = "moved"
    RECOVERY_KEY_MADE = "recovery-key-made"
    RECOVERY_KEY_REPLACED = entry.RECOVERY_KEY_REPLACED
    FLEET_JOINED = "fleet-joined"
    TERMINAL_APPROVED = "terminal-approved"
    TERMINAL_REVOKED = "terminal-revoked"
    POLICY_PUBLISHED = "policy-published"
    LOG_WENT_BACKWARDS = "log-went-backwards"
    ROLLBACK_EXPLAINED = "rollback-explained"


# The payloads that go when a visit is past its retention.
OF_A_VISIT = (Kind.TRY_ACCEPTED, Kind.TRY_FAILED, Kind.CAPTURED, Kind.VISIT_FINISHED)
