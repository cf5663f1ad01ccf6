"""The base classes of the errors that the application expects.

A message names the cause, in words for staff. The class decides a command's exit status (see
`cli/main.py`) and the API's HTTP status (see `api/problems.py`).
"""


class KioskError(Exception):
    """An expected failure. `code` is short and stable, for programs and for the screens."""

    code = "error"


class RefusedError(KioskError):
    """A refusal: what was asked is wrong, and asking again will not help."""

    code = "refused"


class CannotRunError(KioskError):
    """A failure to run: what was asked is fine, but the terminal cannot do it now."""

    code = "cannot-run"
