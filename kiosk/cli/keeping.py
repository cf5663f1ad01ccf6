"""`backup`, `restore` and `key`."""

import sys
from collections.abc import Iterator
from pathlib import Path

import click
from msgspec import to_builtins

from kiosk.appliance.mounts import on_same_disk
from kiosk.cli import key_place, options
from kiosk.cli.parameters import read_secret, read_small, with_service
from kiosk.cli.paths import EXISTING_FILE, OUTPUT_FILE
from kiosk.errors import RefusedError
from kiosk.service.access.staff import Staff
from kiosk.service.backups.backup import back_up, has_recovery_key, make_recovery_key
from kiosk.service.backups.restore import Restored, require_no_store
from kiosk.service.backups.restore import restore as restore_backup
from kiosk.service.service import Service

_KEEP_IT = (
    "This is the recovery key, shown only now. Keep it off the board, apart from the backups:"
    " without it no backup can be read."
)


@click.command()
@click.argument("destination", type=click.Path())
@click.option("--keep", type=click.IntRange(1), help="Keep only this many backups in the folder.")
@with_service
def backup(service: Service, destination: str, keep: int | None, as_json: bool) -> None:
    """Write an encrypted backup to DESTINATION, a folder or a new FILE.age. The kiosk may run."""
    by = Staff.at_command_line()
    # Only for a person to read: from a timer, the key would end up in the journal.
    if sys.stderr.isatty() and not has_recovery_key(service):
        make_recovery_key(service, by, lambda key: click.echo(f"{_KEEP_IT}\n{key}", err=True))
    made = back_up(service, destination, by, keep)
    if on_same_disk(made.path, service.store.folder):
        click.echo("Warning: the backup is on the store's own disk, and fails with it.", err=True)
    fields = {"file": str(made.path), "sequence": made.sequence}
    options.report(as_json, fields, f"Wrote {made.path}.")


@click.command()
@click.argument("file", type=EXISTING_FILE)
@click.option("--recovery-key", type=EXISTING_FILE, help="A file that holds it. Default: ask.")
@click.option(
    "--erasures",
    type=EXISTING_FILE,
    multiple=True,
    help="A later audit export (.jsonl) or erasures.jsonl, for its erasures and suspensions.",
)
@click.option("--replace", is_flag=True, help="Set aside the store that is there.")
@options.data
@options.as_json
def restore(
    file: Path,
    recovery_key: Path | None,
    erasures: tuple[Path, ...],
    replace: bool,
    data: Path,
    as_json: bool,
) -> None:
    """Bring a terminal back from the backup in FILE. It gets a new identity."""
    if not replace:
        require_no_store(data)  # before anyone types the key
    secret = read_small(recovery_key) if recovery_key else read_secret("Recovery key")
    by = Staff.at_command_line()
    done = restore_backup(file, secret, data, by, replace=replace, erasure_lists=erasures)
    fields = {**to_builtins(done, enc_hook=str), **vars(done.repeated)}
    del fields["repeated"]
    options.report(as_json, fields, "\n".join(_lines_about(done)))


def _lines_about(done: Restored) -> Iterator[str]:
    repeated = done.repeated
    yield f"Restored terminal {done.old_terminal} up to entry {done.old_sequence}, {done.old_utc}."
    yield f"It is now terminal {done.terminal}: give out `sigkiosk key public` again."
    yield f"Lists of later acts: {', '.join(map(str, done.lists)) or 'none was beside the backup'}."
    yield f"Erasures applied again: {repeated.erasures_applied}."
    yield f"Suspensions applied again: {repeated.suspensions_applied}."
    for signer in repeated.signatures_changed:
        yield f"{signer} is suspended: their signatures were changed. Repeat that, and resume them."
    for name in repeated.pins_changed:
        yield f"{name}'s PIN was changed, so the old one is void: use `sigkiosk operators reset`."
    if repeated.recovery_key_changed:
        yield "This recovery key was replaced. No backup is made until `sigkiosk key recovery`."
    yield "Repeat later enrolments and resumptions, and any act that no list could record."
    if done.other_settings:
        yield f"This board's settings stay. The backup's differ: see {done.other_settings}."
    if done.set_aside:
        yield (
            f"The store that was here is in {done.set_aside}, encrypted like a backup. Erasures"
            " do not reach it, so `backup --keep` deletes it after 30 days."
        )


@click.group()
@options.data_group
def key() -> None:
    """Show the public key, make a recovery key, or rotate or move the master key."""


key.add_command(key_place.move)


@key.command()
@with_service
def public(service: Service, as_json: bool) -> None:
    """Print the public key that checks this terminal's receipts and log."""
    pem = service.public_key_pem().decode()
    options.report(as_json, {"terminal": service.terminal, "public_key": pem}, pem.strip())


@key.command()
@click.option("--replace", is_flag=True, help="Make a new one. Older backups need the older key.")
@with_service
def recovery(service: Service, replace: bool, as_json: bool) -> None:
    """Make the key that opens backups, and print it once."""

    def show(secret: str) -> None:
        click.echo(_KEEP_IT, err=True)
        options.report(as_json, {"recovery_key": secret}, secret)

    make_recovery_key(service, Staff.at_command_line(), show, replace=replace)


@key.command()
@click.option("--to", type=OUTPUT_FILE, help="Write the new key to this new file instead.")
@with_service
def rotate(service: Service, to: Path | None, as_json: bool) -> None:
    """Replace the master key. The old one then opens nothing in the store."""
    if to and to.exists():
        raise RefusedError(f"{to} must be a new file")
    if service.store.key_file.is_credential and not to:
        raise RefusedError("the key is a systemd credential: name a file for the new one with --to")
    service.store.rotate_key(Staff.at_command_line().name, to)
    path = service.store.key_file.path
    advice = " Name it in SIGKIOSK_KEY_FILE or the credential, and restart the kiosk." if to else ""
    options.report(as_json, {"key_file": str(path)}, f"The new key is in {path}.{advice}")
