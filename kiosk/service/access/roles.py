"""What each role may do, and the reasons for which an act takes a supervisor."""

from collections.abc import Sequence
from enum import StrEnum

from kiosk.errors import RefusedError


class Power(StrEnum):
    """What a call demands of staff: to look, to serve customers, or to override and destroy."""

    READ = "read"
    ACT = "act"
    SUPERVISE = "supervise"


class Role(StrEnum):
    """What an operator is. Each role has the powers of the one before it, and one more."""

    AUDITOR = "auditor"
    TELLER = "teller"
    SUPERVISOR = "supervisor"

    @property
    def powers(self) -> list[Power]:
        return list(Power)[: list(Role).index(self) + 1]


class SupervisorCause(StrEnum):
    """Why an act takes a supervisor."""

    AMOUNT = "amount"
    UNKNOWN_AMOUNT = "unknown-amount"
    ATTORNEY = "attorney"
    REJECTED = "rejected"
    OVERTURN = "overturn"
    SUSPENDED = "suspended"
    LOCKED = "locked"
    LEARN = "learn"
    CHANGE_SIGNATURE = "change-signature"
    ERASE = "erase"
    WITHDRAW = "withdraw"
    RESUME = "resume"
    LIFT_HOLD = "lift-hold"
    OPERATORS = "operators"
    OTHER = "other"

    @property
    def act(self) -> str:
        return {
            SupervisorCause.AMOUNT: "approving above the tellers' limit",
            SupervisorCause.UNKNOWN_AMOUNT: "approving a request whose value is not known",
            SupervisorCause.ATTORNEY: "approving an attorney whom a teller named",
            SupervisorCause.REJECTED: "approving after a clear reject",
            SupervisorCause.OVERTURN: "overturning an outcome",
            SupervisorCause.SUSPENDED: "approving despite a suspension",
            SupervisorCause.LOCKED: "approving or unlocking a signer who is locked",
            SupervisorCause.LEARN: "adding a signature to those on file",
            SupervisorCause.CHANGE_SIGNATURE: "changing the signatures on file",
            SupervisorCause.ERASE: "erasing someone",
            SupervisorCause.WITHDRAW: "withdrawing someone's biometrics",
            SupervisorCause.RESUME: "ending a suspension",
            SupervisorCause.LIFT_HOLD: "lifting a legal hold",
            SupervisorCause.OPERATORS: "managing operators",
            SupervisorCause.OTHER: "this",
        }[self]


class SupervisorNeededError(RefusedError):
    """Nothing was done. The same call will do it, with a supervisor's PIN beside the teller's."""

    code = "supervisor-needed"

    def __init__(self, causes: Sequence[SupervisorCause]) -> None:
        super().__init__(f"a supervisor is needed for {', and for '.join(c.act for c in causes)}")
        self.causes = tuple(causes)
