"""The calls of a real `sigkiosk serve`, one at a time: pen files, cards and cheques."""

import httpx

from kiosk.service.service import Service
from models.synthetic.writer import Writer
from tests.benchmarks.remote_load import server
from tests.benchmarks.speed.commands import saved
from tests.benchmarks.speed.figures import Timings
from tests.benchmarks.speed.setting import STAFF, lasting
from tests.models.scans.designs import cheque, cropped
from tests.models.scans.paper import grey, sheet


def measure(setting):
    def pen(seconds):
        return lambda seed, n: saved(setting, lasting(seconds, seed, n))

    def card(seed, n):
        grey(sheet(Writer(seed).genuine(n))).save(path := setting.new_path(".png"), dpi=(200, 200))
        return path

    def on_cheque(seed, n):
        design = cheque(n, cropped(sheet(Writer(seed).genuine(n))))
        (path := setting.new_path(".tif" if design.bilevel else ".jpg")).write_bytes(
            design.scanned()
        )
        return path

    (_, small), (large_size, large) = setting.stores().items()
    short = {"pen files of 3 s": (pen(3), pen(3))}
    others = {"pen files of 30 s": (pen(30), pen(30)), "cards and cheques": (card, on_cheque)}
    yield from calls(setting, small, short | others)
    yield from calls(setting, large, {f"{name}, {large_size}": one for name, one in short.items()})


def calls(setting, data, kinds):
    def post(address, signer, paths):
        files = [("file", (path.name, path.read_bytes())) for path in paths]
        answer = office.post(address, data={"signer": signer}, files=files)
        assert answer.is_success or answer.json()["error"] == "unusable-ink", answer.text

    (data / "settings.toml").write_text("[till]\nport = 0\n")
    with Service.open(data) as service:
        token = service.tokens.issue(f"office-{setting.new_path().name}", "back-office", STAFF)
    how = {"headers": {"Authorization": f"Bearer {token}"}, "timeout": 120, "trust_env": False}
    with (
        server(data) as (port, cpu_s),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", **how) as office,
    ):
        for name, (sample, probe) in kinds.items():
            enrolling, verifying = (Timings(lambda: sum(cpu_s())) for _ in range(2))
            for seed in range(9100, 9101 + setting.rounds):
                signer, samples = f"{seed} {name}", [sample(seed, n) for n in range(5)]
                enrolling.time(post, "/v1/enrolments", signer, samples)
                for n in range(5, 8):
                    verifying.time(post, "/v1/verifications", signer, [probe(seed, n)])
            yield enrolling.figure(f"`serve`: an enrolment, {name}")
            yield verifying.figure(f"`serve`: a verification, {name}")
