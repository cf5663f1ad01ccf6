"""Why a terminal cannot sync. None of this stops it giving verdicts."""

from kiosk.errors import CannotRunError, RefusedError


class BadHubAddressError(RefusedError):
    code = "bad-hub-address"


class WrongFleetError(RefusedError):
    code = "wrong-fleet"


class NotAdministratorError(RefusedError):
    code = "not-administrator"


class UnknownTerminalError(RefusedError):
    code = "unknown-terminal"


class NoFleetError(CannotRunError):
    code = "no-fleet"


class HubError(CannotRunError):
    code = "hub-failed"


class NotApprovedError(CannotRunError):
    code = "not-approved"


class RevokedError(CannotRunError):
    code = "revoked"


class BrokenChainError(CannotRunError):
    """What the hub holds is forged, damaged, or not the history that this terminal knows."""

    code = "broken-chain"


class MissingExtraError(CannotRunError):
    code = "no-psycopg"


def require_psycopg() -> None:
    """Call this before importing `hub`, which needs the optional package."""
    try:
        import psycopg  # noqa: F401
    except ImportError:
        message = "a fleet needs psycopg: in sigkiosk's folder, run pip install '.[fleet]'"
        raise MissingExtraError(message) from None
