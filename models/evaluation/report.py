"""An evaluation as one self-contained page with its figures, and as a few lines for a terminal."""

import io
from collections.abc import Sequence

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.figure import Figure
from scipy.special import ndtri

from models.corpora.protocols import Truth
from models.corpora.rates import Estimate, error_curve
from models.evaluation.evaluate import Evaluation
from models.evaluation.trials import Trial

_COLOURS = {Truth.GENUINE: "#0072b2", Truth.SKILLED: "#d55e00", Truth.RANDOM: "#555555"}
_TICKS_PERCENT = np.array([0.1, 0.5, 2, 5, 10, 20, 40])
_SIZE_INCHES = (4.6, 3.6)
_SCORE_RANGE = (-30, 20)


def det_curves(trials: Sequence[Trial]) -> str:
    figure = Figure(_SIZE_INCHES, layout="constrained")
    axes = figure.subplots()
    genuine = [trial for trial in trials if trial.truth is Truth.GENUINE]
    for label, truth, field, line in (
        ("skilled", Truth.SKILLED, "score", "-"),
        ("random", Truth.RANDOM, "score", "-"),
        ("skilled, by duration alone", Truth.SKILLED, "quickness", ":"),
    ):
        forged = [trial for trial in trials if trial.truth is truth]
        if genuine and forged:
            rates = error_curve(*([getattr(t, field) for t in some] for some in (genuine, forged)))
            deviates = ndtri(np.clip(rates, 1e-5, 1 - 1e-5))
            axes.plot(*deviates, line, color=_COLOURS[truth], label=label)
    ticks, labels = ndtri(_TICKS_PERCENT / 100), [f"{tick:g}" for tick in _TICKS_PERCENT]
    limits = ndtri([0.0005, 0.6])
    axes.set(xticks=ticks, yticks=ticks, xticklabels=labels, yticklabels=labels)
    axes.set(xlim=limits, ylim=limits, xlabel="False accepts, %", ylabel="False rejects, %")
    axes.grid(alpha=0.3)
    return _svg(figure)


def score_distributions(trials: Sequence[Trial]) -> str:
    figure = Figure(_SIZE_INCHES, layout="constrained")
    axes = figure.subplots()
    for truth, colour in _COLOURS.items():
        if scores := [trial.score for trial in trials if trial.truth is truth]:
            clipped = np.clip(scores, *_SCORE_RANGE)
            counts, edges = np.histogram(clipped, 50, _SCORE_RANGE, density=True)
            axes.stairs(counts, edges, fill=True, alpha=0.5, color=colour, label=truth)
    axes.set(xlabel="Score (log-likelihood ratio)", ylabel="Density")
    return _svg(figure)


def _svg(figure: Figure) -> str:
    if figure.axes[0].get_legend_handles_labels()[0]:
        figure.axes[0].legend(fontsize="small")
    file = io.StringIO()
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(
            file, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    text = file.getvalue()
    return text[text.index("<svg") :]


def to_html(evaluation: Evaluation) -> str:
    pages = Environment(
        loader=PackageLoader("models.evaluation", ""), autoescape=True, undefined=StrictUndefined
    )
    pages.filters.update(rate=_rate, det=det_curves, distributions=score_distributions)
    return pages.get_template("report.html").render(evaluation=evaluation, truths=list(Truth))


def to_text(evaluation: Evaluation) -> str:
    lines = [f"Rates in percent, with 95 % intervals over writers. Model {evaluation.model}."]
    for run in evaluation.runs:
        summary, accepted = run.summary, run.summary.presets[evaluation.preset].accepted
        lines += [
            f"\n{run.corpus.name}, {run.protocol}, {len(run.corpus.writers)} writers",
            f"  EER: skilled {_rate(summary.skilled_eer)}, random {_rate(summary.random_eer)}",
            f"  Accepted at {evaluation.preset}: "
            + ", ".join(f"{truth} {_rate(rate)}" for truth, rate in accepted.items()),
            f"  Failed enrolments: {summary.failed_enrolments}; unscored: {summary.unscored}",
        ]
        if run.need_staff:
            lines.append(f"  Of 100 visits by genuine customers, {run.need_staff} need staff")
        lines.append("  EER of each expert alone, skilled / random:")
        lines += [
            f"    {name:<16} {_rate(each.skilled_eer_alone):>6} / {_rate(each.random_eer_alone)}"
            for name, each in summary.experts.items()
        ]
    if rates := evaluation.identification:
        lines += [
            f"\nIdentification among {rates.writers} writers, {rates.queries} queries",
            f"  Ranked first {_rate(rates.ranked_first)}, matched {_rate(rates.matched)}",
            f"  Matched to someone else when not enrolled: {_rate(rates.stranger_matched)}",
        ]
    return "\n".join(lines + [f"Left out: {message}" for message in evaluation.unreadable])


def _rate(rate: Estimate | float | None) -> str:
    if rate is None:
        return "n/a"
    return str(rate) if isinstance(rate, Estimate) else f"{rate:.2f}"
