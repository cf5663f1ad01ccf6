"""`identify` in the large store, with the models loaded, before and after templates are cached."""

from kiosk.service.service import Service
from models.verification.verifier import Verifier
from tests.benchmarks.speed.figures import Timings
from tests.benchmarks.speed.processes import ONE_CORE, on
from tests.benchmarks.speed.setting import REGULARS, STAFF


def measure(setting):
    def open_and_identify(signer, ink):
        with Service.open(data, verifier=verifier) as service:
            assert service.identify(ink, STAFF).candidates[0][0] == signer

    data, among = setting.large_store(), f"`identify` among {setting.options.signers:,}"
    unbuilt, built = Timings(), Timings()
    with on(ONE_CORE):
        verifier = Verifier()
        verifier.warm_up()
        for timings in (unbuilt, built, built):
            for signer, writer in REGULARS.items():
                timings.time(open_and_identify, signer, writer.genuine(20))
    yield built.figure(among)
    yield unbuilt.figure(f"{among}, just imported: five templates to build")
