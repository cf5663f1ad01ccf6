"""`identify` in the large store, with the models loaded, at each stage of its caches."""

from kiosk.service.service import Service
from models.verification.verifier import Verifier
from tests.benchmarks.speed import figures
from tests.benchmarks.speed.figures import Timings
from tests.benchmarks.speed.processes import ONE_CORE, on
from tests.benchmarks.speed.setting import REGULARS, STAFF


def measure(setting):
    def identify(service, signer, ink):
        assert service.identify(ink, STAFF).candidates[0][0] == signer

    def open_and_identify(signer, ink):
        with Service.open(data, verifier=verifier) as service:
            identify(service, signer, ink)

    def probes(attempt):
        return [(signer, writer.genuine(attempt)) for signer, writer in REGULARS.items()]

    data, among = setting.large_store(), f"`identify` among {setting.options.signers:,}"
    first, unbuilt, cold, warm = Timings(), Timings(), Timings(), Timings()
    with on(ONE_CORE):
        verifier = Verifier()
        verifier.warm_up()
        for number, probe in enumerate(probes(20)):
            (unbuilt if number else first).time(open_and_identify, *probe)
        for probe in probes(20):
            cold.time(open_and_identify, *probe)
        with Service.open(data, verifier=verifier) as service:
            for probe in probes(20) + probes(20):
                warm.time(identify, service, *probe)
    yield warm.figure(f"{among}, warm: the store is open", figures.IDENTIFY_MS)
    yield cold.figure(f"{among}, cold: it opens and reads the store", figures.IDENTIFY_MS)
    yield unbuilt.figure(f"{among}, when the shortlist has no templates yet")
    yield first.figure(f"{among}, the first ever")
