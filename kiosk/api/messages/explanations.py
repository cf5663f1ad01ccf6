"""What the staff page gets to decide on a visit with."""

from typing import Self

from pydantic import BaseModel, Field

from kiosk.api.messages.staff import SignerRecord
from kiosk.service.visits.explanation import Explanation, Gauge
from models.ink.drawings import TimedStroke, frame_around, laid_together
from models.verification.decision import Reason, Verdict


class DrawnStroke(BaseModel):
    points: list[tuple[float, float]] = Field(description="Evenly spaced, as it was written.")
    start_ms: int | None
    duration_ms: int | None


class ReplayedSignature(BaseModel):
    """A signature to replay. Only its whole time is true, which is spread evenly over the line."""

    strokes: list[DrawnStroke]
    duration_ms: int | None = Field(description="Null if it has no timing, as with a scan.")
    learned: bool

    @classmethod
    def of(cls, strokes: list[TimedStroke], *, learned: bool) -> Self:
        drawn = [
            DrawnStroke(
                points=one.xy_mm.round(2).tolist(),
                start_ms=one.start_ms,
                duration_ms=one.duration_ms,
            )
            for one in strokes
        ]
        last = strokes[-1]
        whole_ms = None if last.start_ms is None else last.start_ms + (last.duration_ms or 0)
        return cls(strokes=drawn, duration_ms=whole_ms, learned=learned)


class TrySummary(BaseModel):
    number: int
    verdict: Verdict
    score: float
    utc: str | None
    deciding: bool = Field(description="Whether the outcome rests on it.")


class ExplainedTry(BaseModel):
    number: int
    verdict: Verdict
    reason: Reason
    headline: str = Field(description="The reason, in the language asked for.")
    sentences: list[str] = Field(description="What stands out from the signer's references.")
    gauge: Gauge | None = Field(description="Null for a try from 0.1.0.")
    experts: dict[str, float]
    view_box: tuple[float, float, float, float] | None = Field(
        description="Left, top, width and height. All drawings share it, and have one centre."
    )
    attempt: ReplayedSignature | None
    references: list[ReplayedSignature]

    @classmethod
    def of(cls, explained: Explanation, language: str) -> Self:
        attempt, own = explained.attempt, [explained.ink] if explained.ink else []
        laid = laid_together([*own, *explained.enrolled, *explained.learned])
        first_learned = len(laid) - len(explained.learned)
        drawings = [
            ReplayedSignature.of(one, learned=at >= first_learned) for at, one in enumerate(laid)
        ]
        return cls(
            number=explained.number,
            verdict=attempt.verdict,
            reason=attempt.reason,
            headline=explained.headline(language),
            sentences=explained.sentences(language),
            gauge=explained.gauge,
            experts=dict(attempt.experts),
            view_box=frame_around(laid) if laid else None,
            attempt=drawings[0] if own else None,
            references=drawings[len(own) :],
        )


class VisitExplanation(BaseModel):
    tries: list[TrySummary]
    shown: ExplainedTry | None = Field(description="Null if nothing was judged.")
    signer: SignerRecord | None = Field(description="Their standing now.")
