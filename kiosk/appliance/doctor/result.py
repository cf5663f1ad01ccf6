"""What a check looks at, and what it says."""

import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from ipaddress import ip_network
from pathlib import Path
from typing import Self

from kiosk import host

_PROPERTIES = "ActiveState,UnitFileState,StatusText,NRestarts,IPAddressAllow,IPAddressDeny"


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAULT = "fault"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class CheckResult:
    """What one check found and, unless all is well, what to do about it."""

    level: Level
    message: str
    remedy: str | None = None


def ok(message: str) -> CheckResult:
    return CheckResult(Level.OK, message)


def warning(message: str, remedy: str) -> CheckResult:
    return CheckResult(Level.WARNING, message, remedy)


def fault(message: str, remedy: str) -> CheckResult:
    return CheckResult(Level.FAULT, message, remedy)


@dataclass(frozen=True)
class DoctorContext:
    """What `doctor` is asked to check: a data folder and, if one is named, a pad.

    `unit` is what systemd says of the kiosk's service, and is empty unless it is installed.
    """

    data: Path
    unit: Mapping[str, str] = field(default_factory=dict)
    pad: str | None = None

    @classmethod
    def of(cls, data: Path, pad: str | None = None) -> Self:
        if not host.is_installed_store(data):
            return cls(data, pad=pad)
        command = ["systemctl", "show", host.SERVICE, f"--property={_PROPERTIES}"]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return cls(data, dict(line.partition("=")[::2] for line in lines.splitlines()), pad)

    @property
    def installed(self) -> bool:
        return bool(self.unit)

    @property
    def running(self) -> bool:
        return self.unit.get("ActiveState") == "active"

    @property
    def is_network_blocked(self) -> bool:
        """Whether the service's sandbox allows no traffic but loopback."""
        allowed = map(ip_network, self.unit.get("IPAddressAllow", "").split())
        return bool(self.unit.get("IPAddressDeny")) and all(one.is_loopback for one in allowed)

    def fault_if_installed(self, message: str, remedy: str) -> CheckResult:
        """A fault on an installed terminal, and only a warning on a developer's machine."""
        return CheckResult(Level.FAULT if self.installed else Level.WARNING, message, remedy)
