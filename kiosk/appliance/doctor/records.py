"""Checks of what is in the data folder. They ask the service, and make or log nothing."""

from datetime import timedelta

from kiosk import host
from kiosk.appliance import key_moving
from kiosk.appliance.doctor.result import CheckResult, DoctorContext, Level, fault, ok, warning
from kiosk.errors import KioskError
from kiosk.host import on_same_disk
from kiosk.service.backups.backup import has_recovery_key, last_backup
from kiosk.service.board import OtherBoardError
from kiosk.service.lookalikes import LOOKALIKES_REMEDY, lookalikes
from kiosk.service.service import Service
from kiosk.service.signer_admin.enrolment import unsound_enrolments
from kiosk.service.terminal_state import BACKUP_DUE_S, age_s
from kiosk.service.withdrawals import NOT_BESIDE_BACKUP, NOT_SENT_TO_FLEET
from kiosk.settings import SETTINGS_FILE, checked_settings, overridden_by_fleet
from kiosk.store import files
from kiosk.store.errors import WrongKeyError

NO_STORE = CheckResult(Level.SKIPPED, "it needs the store")


def settings(context: DoctorContext) -> CheckResult:
    try:
        chosen = checked_settings(context.data)
    except KioskError as error:
        return fault(str(error), f"Correct {SETTINGS_FILE}; docs/settings.md lists the settings")
    if overridden := overridden_by_fleet(context.data):
        remedy = f"Set them in an administrator's {SETTINGS_FILE}, or take them out of this one"
        return warning(f"the fleet's policy overrides {', '.join(overridden)}", remedy)
    return ok(f"{len(chosen.by_dotted_name(changed_only=True))} differ from the defaults")


def results_without_store(context: DoctorContext, error: KioskError) -> dict[str, CheckResult]:
    """What a store that does not open says about the checks that need it."""
    if isinstance(error, WrongKeyError):
        remedy = "Use its own board, key stick or SIGKIOSK_KEY_FILE, or else restore a backup"
        return {"key": fault(str(error), remedy)}
    if isinstance(error, OtherBoardError):
        return {"store": fault(str(error), "Then give out `sigkiosk key public` again")}
    if not any((context.data / name).exists() for name in (files.DATABASE, files.PUBLIC_KEY)):
        remedy = "Mount its disk or `sigkiosk restore` a backup. `sigkiosk setup` makes a new one"
        return {"store": context.fault_if_installed(f"there is no store in {context.data}", remedy)}
    return {"store": fault(str(error), "If that cannot be mended, `sigkiosk restore` a backup")}


def key(context: DoctorContext, service: Service) -> CheckResult:
    key_file = service.store.key_file
    where = f"the master key is {key_moving.describe(key_file)}"
    # Under sudo the store opens all the same, so opening it does not show this.
    has_own_file = context.installed and not key_file.is_credential
    if has_own_file and key_file.path.stat().st_uid != context.data.stat().st_uid:
        remedy = f"Run `sudo chown {host.USER}: {key_file.path}`"
        return fault(f"the kiosk's user cannot read the master key, {key_file.path}", remedy)
    if key_moving.is_exposed(key_file):
        remedy = "Run `sigkiosk key move`, which takes the safest place or lets you choose one"
        return context.fault_if_installed(
            f"{where}, so whoever takes that can read every record", remedy
        )
    return ok(f"{where}, and opens the store")


def store(context: DoctorContext, service: Service) -> CheckResult:
    service.store.check_pages()
    if not service.operators.all():
        return context.fault_if_installed(
            "there is no operator", "Run `sigkiosk operators add NAME`"
        )
    signers, size_mb = service.signers.count(), service.store.size_bytes() / 1e6
    return ok(f"terminal {service.terminal[:8]}, {signers:,} signers, {size_mb:.1f} MB, whole")


def enrolments(_: DoctorContext, service: Service) -> CheckResult:
    unsound = [
        f"{one.signer!r} ({one.label}): {one.cause}"
        for one in unsound_enrolments(service.transactions)
    ]
    if unsound:
        remedy = "Check who each of them is, and enrol them again in place of what they have"
        return fault(f"these would not be enrolled today: {'; '.join(unsound)}", remedy)
    return ok("all pass today's checks")


def names(_: DoctorContext, service: Service) -> CheckResult:
    if alike := lookalikes(service.transactions):
        return warning("; ".join(map(str, alike)), LOOKALIKES_REMEDY)
    return ok("no two signers or operators differ only in spelling")


def clock(_: DoctorContext, service: Service) -> CheckResult:
    now = service.now()
    if now.trusted:
        return ok(f"{now.utc}, zone {now.zone}")
    remedy = "If it is right, run `sigkiosk time confirm`, and otherwise `sigkiosk time set`"
    return warning(f"it says {now.utc}, and receipts mark that as not trusted", remedy)


def backup(context: DoctorContext, service: Service) -> CheckResult:
    stick = f"Mount a stick at {host.BACKUPS}, and run `sudo systemctl start sigkiosk-backup`"
    remedy = stick if context.installed else "Run `sigkiosk backup FOLDER`, onto another disk"
    if not has_recovery_key(service):
        return context.fault_if_installed("there is no recovery key", "Run `sigkiosk key recovery`")
    if message := _warning_of(service, NOT_BESIDE_BACKUP):
        return context.fault_if_installed(message, remedy)
    if (last := last_backup(service)) is None:
        return context.fault_if_installed("no backup has been made", remedy)
    age = timedelta(seconds=age_s(service.now(), last.made))
    if age.total_seconds() > BACKUP_DUE_S:
        return context.fault_if_installed(f"the last backup is {age.days} days old", remedy)
    if not last.path.exists():
        return warning(f"the last backup, {last.path}, is not there now", "Check that it is safe")
    if on_same_disk(last.path, context.data):
        return context.fault_if_installed(
            f"the last backup, {last.path}, is on the store's own disk", remedy
        )
    return ok(f"{last.path}, {age // timedelta(hours=1)} hours old")


def fleet(context: DoctorContext, service: Service) -> CheckResult:
    if not service.replica.peers():
        return ok("this terminal is in none")
    health = service.replica.health()
    namesakes, reset = service.operators.namesakes(), "Run `sigkiosk operators reset NAME`"
    if locked_out := [one for one in namesakes if not one.pin_from]:
        return fault("; ".join(map(str, locked_out)), reset)
    if health.last_error:
        remedy = "Run `sigkiosk fleet sync`"
        if context.installed:
            remedy += f". If that works, the kiosk's sandbox is in the way. {host.HOW_TO_ALLOW_HUB}"
        return context.fault_if_installed(f"the kiosk cannot sync: {health.last_error}", remedy)
    if message := _warning_of(service, NOT_SENT_TO_FLEET):
        return context.fault_if_installed(message, "Run `sigkiosk fleet sync`")
    if not health.is_caught_up:
        return warning("it has not lately caught up with its hub", "See `sigkiosk fleet status`")
    if namesakes:
        return warning("; ".join(map(str, namesakes)), f"{reset}, which leaves one")
    return ok("in step with its hub")


def _warning_of(service: Service, code: str) -> str | None:
    warnings = service.transactions.withdrawal_warnings()
    return next((one.message for one in warnings if one.code == code), None)
