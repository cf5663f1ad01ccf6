"""One self-contained page for a dispute: the signature, its references and the receipt."""

import base64
import io
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path

import numpy as np
from jinja2 import Environment, StrictUndefined
from matplotlib.figure import Figure

from kiosk.service import text
from kiosk.service.access.roles import Power
from kiosk.service.access.staff import Staff
from kiosk.service.receipts import RECEIPT, verified_claims
from kiosk.service.service import Service
from kiosk.service.visits import lifecycle
from kiosk.store.clock import Moment
from kiosk.store.log.entry import sha256_hex
from kiosk.store.log.facts import DisclosedFacts
from models.arrays import Floats
from models.formats.svg import to_svg
from models.ink.ink import Ink
from models.ink.timing import STEP_MS, at_100_hz

_SAMPLES_AVERAGED = 6


def dispute_page(service: Service, visit_id: str, by: Staff) -> str:
    """The page of one visit, as HTML. It shows a signer's references, so making it is logged."""
    review = service.visits.review(visit_id)
    visit, case = review.visit, review.case
    # With no try, nothing was compared, and the signer's references of today say nothing of it.
    compared = review.references if case.signature else []
    with service.transactions.writing() as tx:
        facts = DisclosedFacts(what="dispute page", visit=visit.id, by=by.checked(tx, Power.READ))
        tx.log.append(lifecycle.load(tx, visit_id).subject, facts)
        later = lifecycle.load(tx, case.overturned_as) if case.overturned_as else None
        stored = tx.log.payload(visit.ink_entry) if visit.ink_entry else None
    keys = tx.peers.public_keys()
    claims = verified_claims(visit.receipt, keys, RECEIPT) if visit.receipt else None
    signed = [at_100_hz(review.ink)] if review.ink else []
    references = [at_100_hz(ink) for ink in compared]
    plots = {
        "Speed": _plot("Speed (mm/s)", _speed_mm_s, signed, references),
        "Pressure": _plot("Pressure", _pressure, signed, references),
    }
    source = Path(__file__).with_name("dispute.html").read_text("utf-8")
    pages = Environment(autoescape=True, undefined=StrictUndefined, finalize=_as_shown)
    pages.filters["local"] = _local_time
    return pages.from_string(source).render(
        visit=visit,
        members=case.progress.members,
        later=later,
        origin=case.signature,
        moment=visit.finished or visit.opened,
        claims=claims,
        ink_matches=stored and claims and sha256_hex(stored.ink_bytes) == claims["ink_sha256"],
        signature=review.ink and _as_source(to_svg(review.ink)),
        references=[_as_source(to_svg(ink)) for ink in compared],
        plots=plots,
        public_key=tx.identity.public_pem().decode(),
        made=tx.now,
        made_by=by.name,
    )


def _as_shown(value: object) -> object:
    """Text without the direction marks that 0.1.0 stored, and that its screen left out."""
    return text.visible(value) if isinstance(value, str) else value


def _local_time(moment: Moment) -> str:
    """The time on the wall when it happened, whatever zone the terminal is in now."""
    offset, _, name = moment.zone.partition(" ")
    local = datetime.fromisoformat(moment.utc).astimezone(datetime.strptime(offset, "%z").tzinfo)
    return f"{local:%Y-%m-%d %H:%M:%S} {name} (UTC{offset})"


def _as_source(svg: str) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def _speed_mm_s(ink: Ink) -> Floats | None:
    steps_mm = np.hypot(*np.diff(ink.xy_mm, axis=0, prepend=ink.xy_mm[:1]).T)
    continues = np.diff(ink.stroke, prepend=0) == 0
    return np.where(continues, steps_mm * 1000 / STEP_MS, np.nan)


def _pressure(ink: Ink) -> Floats | None:
    return ink.pressure


def _coarse(ink: Ink, time_ms: Floats, values: Floats) -> tuple[list[float], list[float]]:
    """Seconds and means over a few samples, so that the page is no recording of the signature."""
    seconds, means = [], []
    for stroke in ink.strokes:
        count = max((stroke.stop - stroke.start) // _SAMPLES_AVERAGED, 1)
        for samples in np.array_split(np.arange(stroke.start, stroke.stop), count):
            known = values[samples][np.isfinite(values[samples])]
            seconds.append(float(time_ms[samples].mean()) / 1000)
            means.append(float(known.mean()) if len(known) else np.nan)
        seconds.append(np.nan)  # A line must not bridge the time that the pen spent in the air.
        means.append(np.nan)
    return seconds, means


def _plot(
    label: str,
    measure: Callable[[Ink], Floats | None],
    signed: Sequence[Ink],
    references: Sequence[Ink],
) -> str | None:
    """One measure over time, as an image's source. None when no ink has that channel."""
    figure = Figure(figsize=(8, 1.7), layout="constrained")
    axes = figure.subplots()
    drawn = {}
    for name, inks, colour, width in (
        ("References", references, "#9aa3ad", 0.6),
        ("This signature", signed, "#b3261e", 1.3),
    ):
        for ink in inks:
            if ink.time_ms is None or (values := measure(ink)) is None:
                continue
            (drawn[name],) = axes.plot(
                *_coarse(ink, ink.time_ms, values), color=colour, linewidth=width
            )
    if not drawn:
        return None
    axes.set(xlabel="Seconds from the first touch", ylabel=label, xlim=0, ylim=0)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(drawn.values(), drawn.keys(), loc="outside upper right", ncols=2, frameon=False)
    svg = io.StringIO()
    figure.savefig(svg, format="svg")
    return _as_source(svg.getvalue())
