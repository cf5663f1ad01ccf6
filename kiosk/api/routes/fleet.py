"""The fleet page's call."""

import socket
from dataclasses import replace
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from kiosk.api.context import Api
from kiosk.api.routes.staff import Reader
from kiosk.fleet.overview import MemberStatus, terminals_of
from kiosk.service.terminal_state import TerminalState

router = APIRouter(prefix="/v1/staff", tags=["staff"])


class FleetTerminal(BaseModel):
    terminal: str
    name: str = Field(description="The host name that it joined with.")
    branch: str = Field(description="The `name` in its settings.")
    this: bool
    role: Literal["administrator", "terminal", "revoked", "waiting"]
    version: str | None
    last_sync_at: str | None
    last_sync_age_s: int | None
    in_touch: bool = Field(description="Whether it has synced lately.")
    behind: int | None = Field(description="Events that it has yet to read or send.")
    has_state: bool = Field(description="False if nothing is known of the next three.")
    pad: str | None
    referred: int | None
    last_backup_age_s: int | None


class FleetTerminals(BaseModel):
    in_fleet: bool
    hub_reached: bool
    terminals: list[FleetTerminal]


@router.get("/fleet")
def get_fleet(api: Api, by: Reader) -> FleetTerminals:
    """Each terminal as it last told the hub, and this one as it is now."""
    status = api.status()
    members, reached = terminals_of(api.service.replica)
    listed = {one.terminal: one for one in members}
    role = "waiting" if members else "terminal"
    own = listed.pop(status.terminal, MemberStatus(status.terminal, socket.gethostname(), role))
    own = replace(
        own,
        version=status.version,
        last_contact_age_s=status.sync.age_s if status.sync else None,
        state=api.service.replica.own_state(status.pad.model),
    )
    rows = [_row(one, this=one is own) for one in (own, *listed.values())]
    return FleetTerminals(in_fleet=bool(members), hub_reached=reached, terminals=rows)


def _row(member: MemberStatus, *, this: bool) -> FleetTerminal:
    state = member.state or TerminalState()
    return FleetTerminal(
        terminal=member.terminal,
        name=member.name,
        branch=state.branch,
        this=this,
        role=member.role,
        version=member.version,
        last_sync_at=member.last_contact,
        last_sync_age_s=member.last_contact_age_s,
        in_touch=member.is_in_touch,
        behind=None if member.backlog is None else member.backlog + (member.unsent or 0),
        has_state=member.state is not None,
        pad=state.pad,
        referred=member.state and state.referred,
        last_backup_age_s=state.backup_age_s,
    )
