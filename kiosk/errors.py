"""The two ways in which the application says no. Messages name the cause, for staff."""


class KioskError(Exception):
    """`code` is short and stable, for programs and for screens that translate it."""

    code = "error"


class RefusedError(KioskError):
    """What was asked is wrong, and asking again will not help."""

    code = "refused"


class CannotRunError(KioskError):
    """What was asked is fine, but the terminal cannot do it now."""

    code = "cannot-run"
