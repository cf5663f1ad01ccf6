"""Runs every check. One that fails to run is a fault, and the others still run."""

from collections.abc import Callable, Iterator
from functools import partial

from kiosk.appliance.doctor import machine, records, trial
from kiosk.appliance.doctor.finding import Finding, Level, Patient, fault
from kiosk.errors import KioskError
from kiosk.service.service import Service
from kiosk.settings import Settings

_OF_THE_STORE = (
    records.key,
    records.store,
    records.enrolments,
    records.clock,
    records.backup,
    records.fleet,
)
_NEED_SETTINGS = (machine.service, machine.pad, trial.models)


def examine(patient: Patient) -> Iterator[tuple[str, Finding]]:
    settings = _guarded(partial(records.settings, patient))
    yield "settings", settings

    def of(*checks: Callable[[Patient], Finding]) -> Iterator[tuple[str, Finding]]:
        for check in checks:
            if check in _NEED_SETTINGS and settings.level is Level.FAULT:
                yield check.__name__, Finding(Level.SKIPPED, "it needs the settings")
            else:
                yield check.__name__, _guarded(partial(check, patient))

    yield from of(machine.service, machine.display, machine.pad, machine.permissions, machine.disk)
    yield from _of_the_store(patient)
    yield from of(trial.models)


def _of_the_store(patient: Patient) -> Iterator[tuple[str, Finding]]:
    try:
        service = Service.open(patient.data, settings=Settings())
    except KioskError as error:
        found = records.unopened(patient, error)
        for check in _OF_THE_STORE:
            yield check.__name__, found.get(check.__name__, records.NO_STORE)
        return
    with service:
        for check in _OF_THE_STORE:
            yield check.__name__, _guarded(partial(check, patient, service))


def _guarded(check: Callable[[], Finding]) -> Finding:
    try:
        return check()
    except (KioskError, OSError) as error:
        return fault(str(error), "Mend that, and run `sigkiosk doctor` again")
