"""The layers above the service ask it, and open no transaction themselves."""

import ast
from pathlib import Path

import pytest

import kiosk

ROOT = Path(kiosk.__file__).parent
# Beside the replication interface: who acts, one error, and plain reports.
PLAIN_TYPES = {
    "Staff",
    "TerminalState",
    "BadValueError",
    "AuditReport",
    "MissingPayloads",
    "MAX_FAULTS",
}


def nodes_in(package):
    sources = sorted((ROOT / package).rglob("*.py"))
    assert sources
    return [(one.name, node) for one in sources for node in ast.walk(ast.parse(one.read_bytes()))]


def imports_in(package):
    for file, node in nodes_in(package):
        if isinstance(node, ast.ImportFrom):
            yield from ((file, node.module, alias.name) for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from ((file, alias.name, "") for alias in node.names)


@pytest.mark.parametrize("package", ["appliance", "api", "cli", "fleet"])
def test_it_opens_no_transaction(package):
    opened = [
        (file, node.lineno)
        for file, node in nodes_in(package)
        if isinstance(node, ast.Attribute) and node.attr in ("reading", "writing")
        if ast.unparse(node) != "meter.reading"  # a pad's figures
    ]
    assert opened == []
    assert [one for one in imports_in(package) if one[2] == "Transaction"] == []


def test_the_fleet_knows_the_service_only_by_its_replication_interface():
    beyond = [
        (file, module, name)
        for file, module, name in imports_in("fleet")
        if module.startswith(("kiosk.service", "kiosk.settings", "kiosk.store.store", "models"))
        and not module.startswith("kiosk.service.replication.")
        and name not in PLAIN_TYPES
    ]
    assert beyond == []
