"""The report's two kinds of figure, as SVG."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from scipy.special import ndtri

from models.evaluation.queries import Truth
from models.evaluation.rates import error_curve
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
