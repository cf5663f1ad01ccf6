"""Why a try got its verdict, in the words that the desk, the terminal and the commands all use.

It is worked out from the stored ink whenever staff look, and so costs a verdict nothing.
"""

from dataclasses import dataclass

from kiosk.locale.phrases import Words, _, translate, written_amount
from kiosk.service.errors import BadValueError
from kiosk.service.signers.signatures import reference_inks
from kiosk.service.signers.standing import Standing, standings_of
from kiosk.service.transactions import Transactions
from kiosk.service.visits import storage
from kiosk.service.visits.reasons import REASONS
from kiosk.service.visits.visit import Try, Visit
from models.ink.ink import Ink
from models.verification.differences import Difference, Measure, differences

MAX_SENTENCES = 3
_GAUGE_MARGIN = 3.0


@dataclass(frozen=True)
class Gauge:
    """A score with the thresholds that it was held against, on a scale from `low` to `high`."""

    score: float
    reject_below: float
    accept_from: float
    low: float
    high: float

    @classmethod
    def of(cls, attempt: Try) -> "Gauge | None":
        score, reject_below, accept_from = attempt.score, attempt.reject_below, attempt.accept_from
        if reject_below is None or accept_from is None:
            return None
        low, high = min(score, reject_below), max(score, accept_from)
        return cls(score, reject_below, accept_from, low - _GAUGE_MARGIN, high + _GAUGE_MARGIN)

    def __str__(self) -> str:
        return (
            f"Score {self.score:+.2f}: rejected below {self.reject_below:+.2f},"
            f" accepted from {self.accept_from:+.2f}."
        )

    def share(self, score: float) -> float:
        """Where that score lies, from 0 at the low end to 1."""
        return (score - self.low) / (self.high - self.low)


@dataclass(frozen=True, repr=False)
class Explanation:
    """One try beside the references that it was compared with. `number` counts from 1.

    `ink` is None once it has been deleted. `differences` is None if there is too little to measure.
    """

    number: int
    attempt: Try
    ink: Ink | None
    enrolled: list[Ink]
    learned: list[Ink]
    differences: list[Difference] | None

    @property
    def gauge(self) -> Gauge | None:
        return Gauge.of(self.attempt)

    def headline(self, language: str = "en") -> str:
        return translate(REASONS[self.attempt.reason], language)

    def sentences(self, language: str = "en") -> list[str]:
        if self.attempt.reason.is_unclear:
            return []
        if self.ink is None:
            said: list[Words] = [_("The signature is no longer kept.")]
        elif self.differences is None:
            said = [_("Too few signatures are on file to say what is usual.")]
        else:
            said = [_sentence(one, language) for one in self.differences[:MAX_SENTENCES]]
        nothing = _("No single measurement stands out from how they usually sign.")
        return [translate(one, language) for one in said or [nothing]]


def explain(
    transactions: Transactions, visit: Visit, number: int | None = None
) -> Explanation | None:
    """That try's explanation, by default the deciding one's. None if nothing was judged."""
    if number is not None and not 1 <= number <= len(visit.tries):
        raise BadValueError(f"the visit has no try {number}")
    if not (attempt := visit.tries[number - 1] if number else visit.deciding_try):
        return None
    with transactions.reading() as tx:
        storage.load(tx, visit.id)  # It raises if the signer has been erased meanwhile.
        own, enrolled, learned = (
            reference_inks(tx, list(filter(tx.log.payload, entries)))
            for entries in ([attempt.entry], attempt.references[:1], attempt.references[1:])
        )
    ink = own[0] if own else None
    found = differences(ink, [*enrolled, *learned]) if ink else None
    return Explanation(visit.tries.index(attempt) + 1, attempt, ink, enrolled, learned, found)


def standing_in(transactions: Transactions, visit: Visit) -> Standing | None:
    """That of the visit's signer now."""
    with transactions.reading() as tx:
        return next(iter(standings_of(tx, [visit.subject])), None)


def times_of_tries(transactions: Transactions, visit: Visit) -> list[str | None]:
    with transactions.reading() as tx:
        events = [tx.log.get(one.entry) for one in visit.tries]
    return [event.entry.utc if event else None for event in events]


def _sentence(found: Difference, language: str) -> Words:
    def tenths(number: float) -> str:
        return written_amount(f"{number:.1f}", "", language)

    seconds = {"value": tenths(found.value), "usual": tenths(found.usual)}
    whole = {"value": round(found.value), "usual": round(found.usual)}
    degrees = round(abs(found.value - found.usual))
    if found.measure is Measure.STROKES and found.lowest != found.highest:
        counts = {"value": found.value, "lowest": found.lowest, "highest": found.highest}
        return _("Strokes: {value}, where they usually make {lowest} to {highest}.", **counts)
    strokes = _("Strokes: {value}, where they usually make {usual}.", **whole)
    unlike = _("Its outline is further from those on file than they are from each other.")
    less, more = {
        Measure.DURATION: (
            _("Quicker than usual: {value} s, against {usual} s.", **seconds),
            _("Took longer than usual: {value} s, against {usual} s.", **seconds),
        ),
        Measure.PAUSES: (
            _("Shorter pauses than usual: {value} s in all, against {usual} s.", **seconds),
            _("Longer pauses than usual: {value} s in all, against {usual} s.", **seconds),
        ),
        Measure.STROKES: (strokes, strokes),
        Measure.WIDTH: (
            _("Narrower than usual: {value} mm, against {usual} mm.", **whole),
            _("Wider than usual: {value} mm, against {usual} mm.", **whole),
        ),
        Measure.PROPORTION: (
            _("Flatter than usual, for its width."),
            _("Taller than usual, for its width."),
        ),
        Measure.SLANT: (
            _("Leans about {degrees}° further left than usual.", degrees=degrees),
            _("Leans about {degrees}° further right than usual.", degrees=degrees),
        ),
        # Pads differ, so it says what was measured and not what the hand did.
        Measure.PRESSURE: (
            _("The pad measured less pressure than usual."),
            _("The pad measured more pressure than usual."),
        ),
        Measure.SHAPE: (unlike, unlike),
    }[found.measure]
    return more if found.is_more else less
