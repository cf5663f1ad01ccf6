"""The settings that a fleet shares. Administrators' files set them for every terminal."""

import json
import logging
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec import to_builtins
from msgspec.structs import replace

from kiosk.service.service import Service
from kiosk.settings import POLICY_FILE, SettingsError, Table, read_settings_file, under_policy
from kiosk.store.transaction import Transaction
from models.formats.atomic import write_atomically

Policy = dict[str, Any]

_SEEN = "own policy"

_log = logging.getLogger(__name__)


class PolicyEdit(NamedTuple):
    before: Policy
    after: Policy


def own_policy(service: Service) -> Policy:
    """Only what the file names, so that a default never overrides another terminal's choice."""
    return _shared_part(read_settings_file(service.store.folder))


def _shared_part(table: Table) -> Policy:
    named = {name: table[name] for name in ("consent_text", "retention") if name in table}
    if preset := table.get("verification", {}).get("preset"):
        named["verification"] = {"preset": preset}
    return {name: value for name, value in named.items() if value != {}}


def own_edit(service: Service) -> PolicyEdit | None:
    """How the file has changed since `mark_seen`."""
    try:
        after = own_policy(service)
    except SettingsError:  # Someone is in the middle of editing it.
        return None
    with service.store.reading() as tx:
        before = tx.local.get(_SEEN, dict) or {}
    return None if after == before else PolicyEdit(before, after)


def amended(shared: Policy, before: Policy, after: Policy) -> Policy:
    """What the edit left alone stays as it is, since another administrator may have set it."""
    result = dict(shared)
    for name in sorted(before | after):
        old, new = before.get(name), after.get(name)
        if isinstance(old or new, dict):
            result[name] = amended(shared.get(name, {}), old or {}, new or {}) or None
        elif old != new:
            result[name] = new
    return {name: value for name, value in result.items() if value is not None}


def mark_seen(tx: Transaction, chosen: Policy) -> None:
    tx.local.put(_SEEN, chosen)


def skip_edits_so_far(tx: Transaction, service: Service) -> None:
    """What the file said before it was an administrator's must not become the fleet's policy."""
    with suppress(SettingsError):
        mark_seen(tx, own_policy(service))


def follow(service: Service, policy: Policy) -> None:
    """A policy that cannot be applied must not stop erasures from arriving."""
    path, content = service.store.folder / POLICY_FILE, json.dumps(policy).encode()
    try:
        own = read_settings_file(path.parent)
    except SettingsError:
        own = _shared_part(to_builtins(service.settings, enc_hook=str))
    try:
        wanted = under_policy(own, policy, path.parent)
    except (SettingsError, ValueError):
        _log.warning("fleet: its policy is from a later sigkiosk, and is not applied: upgrade")
        return
    if not path.exists() or path.read_bytes() != content:
        write_atomically(path, content, private=True)
    now = service.settings
    verification = replace(now.verification, preset=wanted.verification.preset)
    shared = {"consent_text": wanted.consent_text, "retention": wanted.retention}
    if (settings := replace(now, **shared, verification=verification)) != now:
        service.change_settings(settings)
