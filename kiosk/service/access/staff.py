"""Who is acting. Whatever needs staff takes one of these, and logs it."""

import getpass
import os
from dataclasses import dataclass
from typing import Self

from kiosk.service.errors import WrongPinError
from kiosk.store.transaction import Transaction


@dataclass(frozen=True)
class Staff:
    """A member of staff who has given their PIN, or who can read the data folder."""

    name: str
    operator: str | None = None

    @classmethod
    def at_command_line(cls) -> Self:
        try:
            user = os.environ.get("SUDO_USER") or getpass.getuser()
        except (KeyError, OSError):
            user = "unknown user"
        return cls(f"{user} (command line)")

    def checked(self, tx: Transaction) -> str:
        """The name to log. An operator who has been removed can do nothing more."""
        if self.operator and not tx.subjects.kind_of(self.operator):
            raise WrongPinError(f"{self.name} is no longer an operator")
        return self.name
