"""Commands as real processes, from their start to their exit."""

import json
from datetime import date
from statistics import median

from models.formats.files import write_ink
from tests.benchmarks.speed.processes import command_timings, run
from tests.benchmarks.speed.setting import REGULARS, lasting

_SIGNER, _WRITER = list(REGULARS.items())[2]
_JUDGED = 0, 1
_REPORT = ["report", "--from", date.today().replace(day=1), "--to", date.today(), "--json"]


def measure(setting):
    (_, small), (large_size, large) = stores = setting.stores().items()
    yield timed(setting, lambda _: ["--help"]).figure("`sigkiosk --help`")
    yield from without_a_model(setting, small)
    yield from on_files(setting)
    for size, data in stores:
        yield from with_a_model(setting, data, size)
    for line in (["signers", "show", _SIGNER], ["visits", "list"], _REPORT):
        timings = timed(setting, lambda _, line=line: ["--data", large, *line])
        yield timings.figure(f"`{name_of(line)}`, {large_size}")
    run("--data", large, "key", "recovery")
    for line in (["signers", "list"], ["audit", "verify"], ["backup", folder_in(setting)]):
        timings = command_timings().repeat(1, run, "--data", large, *line)
        yield timings.figure(f"`{name_of(line)}`, {large_size}")


def timed(setting, line_for, statuses=(0,)):
    """The first run is not timed: it compiles, as the installer does."""
    run(*line_for(0), statuses=statuses)
    timings = command_timings()
    for number in range(1, 1 + setting.rounds):
        timings.time(lambda line: run(*line, statuses=statuses), line_for(number))
    return timings


def name_of(line):
    groups = ("audit", "key", "operators", "receipt", "signers", "till", "time", "visits")
    return " ".join(line[: 2 if line[0] in groups else 1])


def folder_in(setting):
    (folder := setting.new_path()).mkdir()
    return folder


def saved(setting, ink):
    write_ink(ink, path := setting.new_path(".csv"))
    return path


def without_a_model(setting, data):
    ink, receipt = saved(setting, _WRITER.genuine(700)), setting.new_path(".jws")
    visit = json.loads(run("--data", data, "verify", _SIGNER, ink, "--json"))
    receipt.write_text(visit["receipt"])
    run("--data", data, "key", "recovery")
    leaving = list(REGULARS)[3:]
    lines = [
        lambda _: ["settings"],
        lambda _: ["signers", "list"],
        lambda _: ["signers", "unlock", _SIGNER],
        lambda _: ["visits", "list"],
        lambda _: _REPORT,
        lambda _: ["audit", "verify"],
        lambda _: ["receipt", "verify", receipt],
        lambda n: ["till", "add", f"lane-{n}"],
        lambda _: ["retention", "--dry-run"],
        lambda _: ["backup", folder_in(setting)],
        lambda _: ["export", _SIGNER, "--out", setting.new_path(".zip")],
        lambda n: ["erase", leaving[n], "--yes"],
        lambda _: ["convert", ink, setting.new_path(".svg")],
    ]
    taken = {
        name_of(line(0)): timed(setting, lambda n, line=line: ["--data", data, *line(n)])
        for line in lines
    }
    order = sorted(taken, key=lambda name: median(taken[name].wall_ms))
    for which, name in {"middle": order[len(order) // 2], "slowest": order[-1]}.items():
        what = f"The {which} of {len(order)} commands that need no model: `{name}`"
        yield taken[name].figure(what)
    for name in order:
        yield taken[name].figure(f"`{name}`")
    dispute = ["--data", data, "dispute", visit["visit"], "--out"]
    yield timed(setting, lambda _: [*dispute, setting.new_path(".html")]).figure("`dispute`")


def on_files(setting):
    for seconds in (3, 30):
        files = [str(saved(setting, lasting(seconds, 9000, attempt))) for attempt in range(15)]
        trials = setting.new_path(".jsonl")
        trials.write_text(json.dumps({"references": files[:5], "queries": files[5:]}))
        timings = timed(setting, lambda _, trials=trials: ["score", trials])
        yield timings.figure(f"`score`, ten signatures of {seconds} s")
    picture = timed(setting, lambda _: ["convert", files[0], setting.new_path(".png")])
    yield picture.figure("`convert` to PNG")


def with_a_model(setting, data, size):
    def probe(n):
        return saved(setting, _WRITER.genuine(710 + n))

    files = [saved(setting, lasting(3, 9500, attempt)) for attempt in range(5)]
    lines = {
        "enroll": lambda n: ["--data", data, "enroll", f"new-{n}", *files],
        "verify": lambda n: ["--data", data, "verify", _SIGNER, probe(n)],
        "identify": lambda _: ["--data", data, "identify", probe(0)],
    }
    for name, line in lines.items():
        yield timed(setting, line, _JUDGED).figure(f"`{name}`, {size}")
