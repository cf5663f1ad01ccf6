"""The settings that a fleet shares. An administrator's file sets them for every terminal."""

import json
import logging
from typing import Any

from kiosk.service.service import Service
from kiosk.settings import POLICY_FILE, SettingsError, load_own_settings, under_policy
from kiosk.store.transaction import Transaction
from models.formats.atomic import write_atomically

Policy = dict[str, Any]

_SHARED: dict[str, Any] = {
    "consent_text": True,
    "verification": {"preset"},
    "retention": True,
}
_SEEN = "own policy"

_log = logging.getLogger(__name__)


def own_policy(service: Service) -> Policy:
    """Only what the file names, so that a default never overrides another terminal's choice."""
    settings = load_own_settings(service.store.folder)
    named = settings.model_dump(mode="json", include=_SHARED, exclude_unset=True)
    return {name: value for name, value in named.items() if value != {}}


def changed(service: Service) -> Policy | None:
    try:
        chosen = own_policy(service)
    except SettingsError:  # Someone is in the middle of editing it.
        return None
    with service.store.reading() as tx:
        return None if chosen == (tx.local.get(_SEEN, dict) or {}) else chosen


def mark_seen(tx: Transaction, chosen: Policy) -> None:
    tx.local.put(_SEEN, chosen)


def follow(service: Service, policy: Policy) -> None:
    """A policy that cannot be applied must not stop erasures from arriving."""
    path, content = service.store.folder / POLICY_FILE, json.dumps(policy).encode()
    try:
        wanted = under_policy(load_own_settings(service.store.folder), policy)
    except (SettingsError, ValueError):
        _log.warning("fleet: its policy is not applied: check the settings file, or upgrade")
        return
    if not path.exists() or path.read_bytes() != content:
        write_atomically(path, content, private=True)
    now = service.settings
    verification = now.verification.model_copy(update={"preset": wanted.verification.preset})
    shared = {"consent_text": wanted.consent_text, "retention": wanted.retention}
    if (settings := now.model_copy(update={**shared, "verification": verification})) != now:
        service.change_settings(settings)
