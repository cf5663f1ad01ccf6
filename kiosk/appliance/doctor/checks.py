"""Runs every check. One that fails to run is a fault, and the others still run."""

from collections.abc import Callable, Iterator
from functools import partial

from kiosk.appliance.doctor import machine, records, trial
from kiosk.appliance.doctor.result import CheckResult, DoctorContext, Level, fault
from kiosk.errors import KioskError
from kiosk.service.service import Service
from kiosk.settings import Settings

_OF_THE_STORE = (
    records.key,
    records.store,
    records.enrolments,
    records.names,
    records.clock,
    records.backup,
    records.fleet,
)
_NEED_SETTINGS = (machine.service, machine.certificate, machine.pad, trial.models)


def run_checks(context: DoctorContext) -> Iterator[tuple[str, CheckResult]]:
    settings = _result_of(partial(records.settings, context))
    yield "settings", settings

    def of(*checks: Callable[[DoctorContext], CheckResult]) -> Iterator[tuple[str, CheckResult]]:
        for check in checks:
            if check in _NEED_SETTINGS and settings.level is Level.FAULT:
                yield check.__name__, CheckResult(Level.SKIPPED, "it needs the settings")
            else:
                yield check.__name__, _result_of(partial(check, context))

    yield from of(machine.service, machine.display, machine.pad, machine.permissions, machine.disk)
    yield from of(machine.certificate)
    yield from _of_the_store(context)
    yield from of(trial.models)


def _of_the_store(context: DoctorContext) -> Iterator[tuple[str, CheckResult]]:
    try:
        service = Service.open(context.data, settings=Settings())
    except KioskError as error:
        found = records.results_without_store(context, error)
        for check in _OF_THE_STORE:
            yield check.__name__, found.get(check.__name__, records.NO_STORE)
        return
    with service:
        for check in _OF_THE_STORE:
            yield check.__name__, _result_of(partial(check, context, service))


def _result_of(check: Callable[[], CheckResult]) -> CheckResult:
    try:
        return check()
    except (KioskError, OSError) as error:
        return fault(str(error), "Mend that, and run `sigkiosk doctor` again")
