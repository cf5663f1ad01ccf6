"""A period of whole days in this terminal's time zone, as reports, searches and exports take it."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Self

from kiosk.service.errors import BadValueError
from kiosk.store.clock import iso_utc

# A board with no clock starts in 1970, and its visits must not be beyond every period.
_EARLIEST, _LATEST = date(1969, 12, 31), date(2999, 12, 31)


@dataclass(frozen=True)
class Period:
    """From the start of `first_day` to the end of `last_day`."""

    first_day: date
    last_day: date

    def __post_init__(self) -> None:
        if not all(_EARLIEST <= day <= _LATEST for day in (self.first_day, self.last_day)):
            raise BadValueError("that cannot be the date: check the year")
        if self.first_day > self.last_day:
            raise BadValueError(f"the first day, {self.first_day}, comes after the last")

    @classmethod
    def between(cls, first_day: date | None, last_day: date | None) -> Self | None:
        """Open at an end that is not given, and None with neither."""
        return cls(first_day or _EARLIEST, last_day or _LATEST) if first_day or last_day else None

    @property
    def utc_range(self) -> tuple[str, str]:
        """Its first instant and the first after it, written as the log's times are."""
        return _start_of(self.first_day), _start_of(self.last_day + timedelta(days=1))


def _start_of(day: date) -> str:
    return iso_utc(round(datetime.combine(day, time()).timestamp()) * 1000)


def local_time(utc: str) -> datetime:
    """One of the log's times, in this terminal's time zone."""
    return datetime.fromisoformat(utc).astimezone()
