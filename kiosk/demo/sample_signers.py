"""The demo's store and its signers. Their signatures are synthetic, so no real person's ships."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kiosk.locale.phrases import Language
from kiosk.service.access.staff import Staff
from kiosk.service.service import Service
from kiosk.service.signers.enrolment_request import Enrolment
from kiosk.settings import ScreenSettings, Settings
from models.formats.files import write_ink
from models.synthetic.writer import Writer
from models.verification.decision import Preset, VerifierKind

SHOP = "Harbour Street Books"
OPERATOR, PIN = "demo", "2580"
SIGNERS = {"1001": ("Alex Rivera", Writer(1)), "1002": ("Sam Okafor", Writer(2))}
SAMPLES = 5


@contextmanager
def throwaway_service(
    language: Language = "en", kind: VerifierKind | None = None, preset: Preset | None = None
) -> Iterator[Service]:
    """A service on a temporary folder, with the demo's operator and no signers yet."""
    settings = Settings(name=SHOP, screen=ScreenSettings(language=language, timeout_s=180))
    with (
        tempfile.TemporaryDirectory(prefix="sigkiosk-demo-") as folder,
        Service.open(
            Path(folder), create=True, throwaway=True, kind=kind, preset=preset, settings=settings
        ) as service,
    ):
        service.operators.add(OPERATOR, PIN, Staff(OPERATOR))
        yield service


def enrol_signers(service: Service) -> None:
    for signer, (name, writer) in SIGNERS.items():
        if not service.signers.exists(signer):
            inks = [writer.genuine(attempt) for attempt in range(SAMPLES)]
            service.signers.enrol(Enrolment(signer, name), inks, Staff(OPERATOR))


def write_samples(folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for name, writer in SIGNERS.values():
        inks = {f"enrol-{n + 1}": writer.genuine(n) for n in range(SAMPLES)}
        inks |= {f"genuine-{n + 1}": writer.genuine(SAMPLES + n) for n in range(3)}
        inks |= {f"forgery-{n + 1}": writer.forgery(n) for n in range(3)}
        for label, ink in inks.items():
            paths.append(folder / f"{name.split()[0].lower()}-{label}.csv")
            write_ink(ink, paths[-1])
    return paths
