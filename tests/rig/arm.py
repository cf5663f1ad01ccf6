"""The real bundle on an emulated Cortex-A72, under both Pythons, against x86-64's verdicts."""

import json
import os
import shutil
import subprocess
import sys

from kiosk.appliance.bundle import PYTHONS, build_bundle
from kiosk.appliance.installer.release import Bundle
from models.formats.files import write_ink
from models.synthetic.writer import Writer
from tests.rig.images import build_arm_root, sh
from tests.rig.installing import CHECKOUT

WRITERS = 4


def _trials(folder):
    """Each writer has five references, and is tried by themselves, a forger and a stranger."""

    def saved(inks, name):
        paths = [str(folder / f"{name}-{number}.csv") for number in range(len(inks))]
        for ink, path in zip(inks, map(folder.joinpath, paths), strict=True):
            write_ink(ink, path)
        return paths

    folder.mkdir(exist_ok=True)
    with (folder / "trials.jsonl").open("w") as file:
        for seed in range(WRITERS):
            writer = Writer(seed)
            genuine = [writer.genuine(attempt, day=attempt) for attempt in range(8)]
            queries = [*genuine[5:], *map(writer.forgery, range(2)), Writer(seed + 50).genuine(0)]
            trial = {"references": saved(genuine[:5], seed), "queries": saved(queries, f"q{seed}")}
            print(json.dumps(trial), file=file)
    return folder / "trials.jsonl"


def _score(python, trials, site):
    environment = {**os.environ, "PYTHONPATH": str(site)}
    command = python, "-Pm", "kiosk", "score", trials
    done = sh(*command, env=environment, stdout=subprocess.PIPE, text=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def _install(work, bundle):
    """With the installer's own uv and arguments. Gives an arm64 Python, and where it installed."""
    root, site = work / f"arm-{bundle.python}", work / f"arm-{bundle.python}-site"
    if not (root / "proc/cpuinfo").exists():
        build_arm_root(root, bundle.python)
    qemu = shutil.which("qemu-aarch64-static"), "-cpu", "cortex-a72", "-L", str(root)
    # A script, since without binfmt an arm64 program cannot start another.
    python = root / "python"
    python.write_text(
        f'#!/bin/sh\nexec {" ".join(qemu)} {root}/usr/bin/python{bundle.python} "$@"\n'
    )
    python.chmod(0o755)
    uv = bundle.unpack_uv(work / "uv")
    shutil.rmtree(work / "uv-cache", ignore_errors=True)
    sh(*qemu, uv, *bundle.uv_arguments(work / "uv-cache"), "--python", python, "--target", site)
    return python, site


def aarch64(machine):
    work = machine.work
    shutil.rmtree(work / "bundle", ignore_errors=True)
    folder = build_bundle(CHECKOUT, work / "bundle", "aarch64", PYTHONS).folder
    sh("sha256sum", "--check", "--quiet", "SHA256SUMS", cwd=folder)
    # The bundle's own wheel here too, so that both sides run the same code and weights.
    shutil.rmtree(work / "own", ignore_errors=True)
    shutil.unpack_archive(next(folder.glob("wheels/sigkiosk-*")), work / "own", "zip")
    trials = _trials(work / "trials")
    here = _score(sys.executable, trials, work / "own")
    verdicts = [line["verdict"] for line in here]
    assert {"accept", "reject"} <= {*verdicts}
    shown = {"verdicts": {verdict: verdicts.count(verdict) for verdict in sorted({*verdicts})}}
    for version in PYTHONS:
        python, site = _install(work, Bundle(folder, "aarch64", version))
        there = _score(python, trials, site)
        assert [line["verdict"] for line in there] == verdicts
        gaps = (abs(one["score"] - other["score"]) for one, other in zip(here, there, strict=True))
        shown[f"largest gap in score, {version}"] = max(gaps)
    return shown
