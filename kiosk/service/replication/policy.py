"""The policy: the settings that a fleet shares, set in its administrators' own settings files.

An administrator publishes only what has changed in its file, so that two administrators do not
undo each other's choices. Every terminal keeps the result in a file beside its own settings.
"""

import json
import logging
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import to_builtins
from msgspec.structs import replace

from kiosk.settings import (
    POLICY_FILE,
    Settings,
    SettingsError,
    Table,
    read_settings_file,
    under_policy,
)
from kiosk.store.transaction import Transaction
from models.formats.atomic import write_atomically

Policy = dict[str, Any]

_SEEN = "own policy"

_log = logging.getLogger(__name__)


class PolicyEdit(NamedTuple):
    """The shared part of one settings file, before and after somebody edited it."""

    before: Policy
    after: Policy

    def applied_to(self, shared: Policy) -> Policy:
        """What the edit left alone stays as it is, since another administrator may have set it."""
        result = dict(shared)
        for name in sorted(self.before | self.after):
            old, new = self.before.get(name), self.after.get(name)
            if isinstance(old or new, dict):
                section = PolicyEdit(old or {}, new or {})
                result[name] = section.applied_to(shared.get(name, {})) or None
            elif old != new:
                result[name] = new
        return {name: value for name, value in result.items() if value is not None}


def own_policy(data: Path) -> Policy:
    """Only what the file names, so that a default never overrides another terminal's choice."""
    return _shared_part(read_settings_file(data))


def _shared_part(table: Table) -> Policy:
    whole = ("consent_text", "consent_translations", "retention", "tellers")
    named = {name: table[name] for name in whole if name in table}
    section = table.get("verification", {})
    named["verification"] = {name: section[name] for name in ("preset", "rules") if name in section}
    return {name: value for name, value in named.items() if value != {}}


def edit_since(before: Policy, data: Path) -> PolicyEdit | None:
    try:
        after = own_policy(data)
    except SettingsError:  # Someone is in the middle of editing it.
        return None
    return None if after == before else PolicyEdit(before, after)


def last_seen(tx: Transaction) -> Policy:
    return tx.local.get(_SEEN, dict) or {}


def mark_seen(tx: Transaction, chosen: Policy) -> None:
    tx.local.put(_SEEN, chosen)


def skip_edits_so_far(tx: Transaction, data: Path) -> None:
    """What the file said before it was an administrator's must not become the fleet's policy."""
    with suppress(SettingsError):
        mark_seen(tx, own_policy(data))


def adopt(shared: Policy, now: Settings, data: Path) -> Settings:
    """Keeps the fleet's policy in its file, and gives the settings that hold under it.

    A policy that cannot be applied changes nothing, since it must not stop erasures from arriving.
    """
    path, content = data / POLICY_FILE, json.dumps(shared).encode()
    try:
        own = read_settings_file(data)
    except SettingsError:
        own = _shared_part(to_builtins(now, enc_hook=str))
    try:
        wanted = under_policy(own, shared, data)
    except (SettingsError, ValueError):
        _log.warning("fleet: its policy is from a later sigkiosk, and is not applied: upgrade")
        return now
    if not path.exists() or path.read_bytes() != content:
        write_atomically(path, content, private=True)
    return replace(
        now,
        consent_text=wanted.consent_text,
        consent_translations=wanted.consent_translations,
        retention=wanted.retention,
        tellers=wanted.tellers,
        verification=replace(
            now.verification, preset=wanted.verification.preset, rules=wanted.verification.rules
        ),
    )
