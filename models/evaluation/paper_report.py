"""The experiments' results beside the published figures, as Markdown or as JSON fields."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

from models.corpora.rates import Estimate
from models.evaluation.paper_experiments import FAITHFUL, TABLE_1_DESIGNS, TABLE_2_DESIGNS, Results
from models.experts.papers import TUNED
from models.papers.published import RECOGNITION_RATE, TABLE_1, TABLE_2


def to_fields(results: Results) -> dict[str, object]:
    fields: dict[str, object] = {
        "corpus": results.corpus,
        "writers": results.writers,
        "left_out": results.left_out,
        "faithful": asdict(results.hmms[FAITHFUL]),
        "tuned": asdict(results.hmms[TUNED]),
        "seven_features": asdict(results.seven_features),
        "recognition": [asdict(row) for row in results.recognition],
    }
    if _has_tables(results):
        fields["table_1"] = [
            {"length": length, "states": states, **asdict(results.hmms[design])}
            for (length, states), design in TABLE_1_DESIGNS.items()
        ]
        fields["table_2"] = [
            {"features": features, **asdict(results.hmms[design])}
            for features, design in TABLE_2_DESIGNS.items()
        ]
    return fields


def to_markdown(results: Results) -> str:
    parts = [f"# {results.corpus}: {results.writers} writers", _headline(results)]
    if _has_tables(results):
        parts += [_table_1(results), _table_2(results)]
    parts.append(_recognition(results))
    if results.left_out:
        parts.append("Left out:\n" + "\n".join(f"- {reason}" for reason in results.left_out))
    return "\n\n".join(parts)


def _has_tables(results: Results) -> bool:
    return all(design in results.hmms for design in TABLE_1_DESIGNS.values())


def _headline(results: Results) -> str:
    rows = [
        (f"{name}, {order}", errors)
        for name, hmms in (("faithful", results.hmms[FAITHFUL]), ("tuned", results.hmms[TUNED]))
        for order, errors in (("NAT", hmms.nat), ("LEN", hmms.len), ("fused", hmms.fused))
    ] + [("seven features", results.seven_features)]
    return _table(
        "EER %, with its 95 % interval over writers",
        ["Model", "Skilled", "Casual"],
        [[name, str(errors.skilled or "-"), str(errors.casual or "-")] for name, errors in rows],
    )


def _table_1(results: Results) -> str:
    rows = []
    for (length, states), (nat, by_length) in TABLE_1.items():
        hmms = results.hmms[TABLE_1_DESIGNS[length, states]]
        cells = [_cell(hmms.nat.skilled, nat), _cell(hmms.len.skilled, by_length)]
        rows.append([str(length or "free"), str(states), *cells, _cell(hmms.fused.skilled)])
    return _table(
        "Table 1: skilled EER % by length and states (published in brackets)",
        ["Length", "States", "NAT", "LEN", "Fused"],
        rows,
    )


def _table_2(results: Results) -> str:
    rows = []
    for features, published in TABLE_2.items():
        hmms = results.hmms[TABLE_2_DESIGNS[features]]
        rates = [r for e in (hmms.nat, hmms.len, hmms.fused) for r in (e.skilled, e.casual)]
        rows.append([", ".join(features), *map(_cell, rates, (*published, None, None))])
    return _table(
        "Table 2: EER % by features (published in brackets)",
        ["Features"] + [f"{o} {k}" for o in ("NAT", "LEN", "Fused") for k in ("skilled", "casual")],
        rows,
    )


def _recognition(results: Results) -> str:
    return _table(
        f"Recognition rate % (published: {RECOGNITION_RATE:.0f})",
        ["Basis", "First five", "Five spread over all days"],
        [[r.basis, f"{r.first_five:.1f}", f"{r.spread_five:.1f}"] for r in results.recognition],
    )


def _cell(measured: Estimate | None, published: float | None = None) -> str:
    figure = f"{measured.percent:.1f}" if measured else "-"
    return figure if published is None else f"{figure} ({published:.2f})"


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    padded = [" | ".join(map(str.ljust, line, widths)) for line in lines]
    return f"## {title}\n\n" + "\n".join(f"| {line} |" for line in padded)
