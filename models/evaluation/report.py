"""An evaluation as one self-contained page with its figures, and as a few lines for a terminal."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from models.corpora.protocols import Truth
from models.corpora.rates import Estimate
from models.evaluation.charts import det_curves, score_distributions
from models.evaluation.evaluate import Evaluation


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
