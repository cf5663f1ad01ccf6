"""An auditor's own count of an exported log. It uses nothing of the program but the file."""

import json
from collections import Counter, defaultdict
from datetime import datetime
from fractions import Fraction

GOOD = {"accept", "captured", "enrolled", "staff-approved"}


def exported(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def day_of(row):
    return str(datetime.fromisoformat(row["utc"]).astimezone().date())


def table(visits, key_of):
    rows = defaultdict(lambda: (Counter(), Counter(), Counter()))
    for row in visits:
        facts, (outcomes, asked, signed) = row["facts"], rows[key_of(row)]
        outcomes[facts["outcome"]] += 1
        amount, currency = facts["request"]["amount"], facts["request"]["currency"]
        if amount and not facts["follows"]:
            asked[currency] += Fraction(amount)
        if amount and facts["outcome"] in GOOD:
            signed[currency] += Fraction(amount)
    return {key: tuple(map(dict, columns)) for key, columns in rows.items()}


def as_table(report_rows):
    def exact(sums):
        return {currency: Fraction(amount) for currency, amount in sums.items()}

    assert all(row["visits"] == sum(row["outcomes"].values()) for row in report_rows)
    return {
        row["key"]: (row["outcomes"], exact(row["asked"]), exact(row["signed"]))
        for row in report_rows
    }


def assert_report_matches_log(report, log):
    """`report` is the command's JSON, and `log` the rows of a whole export."""
    ended = [
        row
        for row in log
        if row["kind"] == "visit-finished"
        and report["first_day"] <= day_of(row) <= report["last_day"]
    ]
    kept = [row for row in ended if row["facts"]]
    visits = [row for row in kept if "part_of" not in row["facts"]]
    assert report["entries"] == {
        "total": len(ended),
        "visits": len(visits),
        "turns": len(kept) - len(visits),
        "erased": len(ended) - len(kept),
        "void": 0,
        "unreadable": 0,
    }
    assert +Counter(report["outcomes"]) == Counter(row["facts"]["outcome"] for row in visits)
    assert as_table([report["total"]]) == table(visits, lambda row: "")
    for name, key_of in {
        "by_outcome": lambda row: row["facts"]["outcome"],
        "by_terminal": lambda row: row["terminal"],
        "by_till": lambda row: row["facts"]["request"]["till"],
        "by_operator": lambda row: row["facts"]["by"] or row["facts"]["request"]["operator"] or "",
        "by_day": day_of,
    }.items():
        assert as_table(report[name]) == table(visits, key_of), name

    kinds = {f"{row['terminal']}:{row['sequence']}": row["kind"] for row in log}
    people = [row["facts"] for row in kept]
    firsts = [kinds[one["tries"][0]] for one in people if one["tries"] and not one["follows"]]
    assert report["first_try"]["judged"] == len(firsts)
    assert report["first_try"]["matched"] == firsts.count("try-accepted")
    approvals = [one for one in people if one["outcome"] == "staff-approved" and one["by"]]
    assert sorted(
        (one["visit"], one["operator"], one["supervisor"], one["reason"])
        for one in report["overrides"]
    ) == sorted(
        (one["visit"], one["by"], one.get("supervisor"), one["reason"]) for one in approvals
    )
