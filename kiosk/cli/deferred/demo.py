"""The work of `demo` and `gallery`."""

from contextlib import AbstractContextManager
from pathlib import Path

import click
import pygame
from msgspec.structs import replace

from kiosk.cli.options import report
from kiosk.demo import sample_signers
from kiosk.demo.emulated_kiosk import EmulatedKiosk
from kiosk.demo.gallery import draw, sample_screens
from kiosk.demo.headless import SIGNED_AGREEMENT, play
from kiosk.demo.scripted_customer import ScriptedSigner, enrol_scripted_signers
from kiosk.demo.serve import kiosk_with_scripted_customer, running_in_background, serving_demo
from kiosk.demo.window import WINDOW_PX, DemoWindow
from kiosk.errors import CannotRunError
from kiosk.locale.phrases import Language
from kiosk.process import prepare_process
from kiosk.screens.drawing.fonts import load_fonts
from kiosk.screens.window import NoDisplayError, open_window
from kiosk.service.service import Service
from kiosk.settings import as_origin, load_settings
from models.verification.decision import Preset, VerifierKind


def demo(
    headless: Path | None,
    samples: Path | None,
    serve: bool,
    port: int | None,
    origins: tuple[str, ...],
    language: Language | None,
    data: Path,
    verifier: VerifierKind | None,
    preset: Preset | None,
    as_json: bool,
) -> None:
    """Runs the demo in a window or as a server, or writes its samples and screens."""
    origins = tuple(map(_origin, origins))
    throwaway = sample_signers.throwaway_service(language or "en", verifier, preset)
    if serve and (headless or samples):
        raise click.UsageError("--serve goes with neither --headless nor --samples")
    if not (headless or samples):
        (_serve if serve else _open_window)(throwaway, port, origins, as_json)
        return
    fields: dict[str, object] = {}
    lines = []
    if samples:
        fields["samples"] = [str(path) for path in sample_signers.write_samples(samples)]
        lines += [
            f"Wrote synthetic signatures to {samples}. Try:",
            f"  sigkiosk enroll alex {samples / 'alex-enrol-*.csv'}",
            f"  sigkiosk verify alex {samples / 'alex-genuine-1.csv'}",
            f"  sigkiosk verify alex {samples / 'alex-forgery-1.csv'}",
        ]
    if headless:
        with throwaway as service:
            results, pictures = play(service, headless)
        fields |= {**results, "screens": [str(path) for path in pictures]}
        lines += [f"{part}: {result}" for part, result in results.items()]
        lines.append(f"Saved {len(pictures)} screens in {headless}")
        if results["agreement"] == "accept":
            fields["signed_pdf"] = str(headless / SIGNED_AGREEMENT)
            lines.append(f"The signed agreement is {fields['signed_pdf']}")
    report(as_json, fields, "\n".join(lines))


def gallery(
    folder: Path,
    sizes: list[tuple[int, int]],
    language: Language | None,
    large_text: bool,
    high_contrast: bool,
    data: Path,
    as_json: bool,
) -> None:
    """Saves a picture of each screen at each size."""
    settings = load_settings(data)
    look = replace(settings.screen, language=language or settings.screen.language)
    paths = []
    for name, screen in sample_screens(look.language, large_text, high_contrast).items():
        for width_px, height_px in sizes:
            paths.append(folder / f"{width_px}x{height_px}" / f"{name}.png")
            paths[-1].parent.mkdir(parents=True, exist_ok=True)
            page = draw(screen, (width_px, height_px), settings.name or sample_signers.SHOP, look)
            pygame.image.save(page.canvas.surface, paths[-1])
    report(as_json, {"screens": list(map(str, paths))}, f"Drew {len(paths)} screens in {folder}")


def _origin(text: str) -> str:
    try:
        return as_origin(text)
    except ValueError as error:
        raise click.BadParameter(
            str(error), click.get_current_context(), param_hint="'--origin'"
        ) from None


def _serve(
    throwaway: AbstractContextManager[Service],
    port: int | None,
    origins: tuple[str, ...],
    as_json: bool,
) -> None:
    with throwaway as service:
        kiosk, customer = kiosk_with_scripted_customer(service)
        prepare_process(kiosk.terminal.stop)
        sample_signers.enrol_signers(service)
        enrol_scripted_signers(service)
        with (
            serving_demo(kiosk.terminal, port, origins) as access,
            running_in_background(kiosk, customer),
        ):
            signers = [signer.value for signer in ScriptedSigner]
            text = f"{access}\nTest signers: {' '.join(signers)}\nCtrl-C stops it."
            report(as_json, {**access.fields, "signers": signers}, text)
            while not kiosk.terminal.stopping:
                customer.thread.join(0.2)
                if not (customer.thread.is_alive() or kiosk.terminal.stopping):
                    raise CannotRunError("the demo's customer has stopped")


def _open_window(
    throwaway: AbstractContextManager[Service],
    port: int | None,
    origins: tuple[str, ...],
    as_json: bool,
) -> None:
    try:
        window = open_window(WINDOW_PX)
    except NoDisplayError as error:
        raise NoDisplayError(f"{error}. `sigkiosk demo --headless DIR` needs none.") from error
    with (
        throwaway as service,
        EmulatedKiosk(service, load_fonts=load_fonts) as kiosk,
        serving_demo(kiosk.terminal, port, origins) as access,
    ):
        prepare_process(kiosk.terminal.stop)
        report(as_json, access.fields, str(access))
        DemoWindow(kiosk, window).run()
