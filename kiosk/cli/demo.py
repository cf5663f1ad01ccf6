"""`sigkiosk demo`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from kiosk.cli import options
from kiosk.cli.paths import OUTPUT_FOLDER
from kiosk.errors import CannotRunError
from kiosk.locale.phrases import Language
from kiosk.process import prepare_process
from models.verification.decision import Preset, VerifierKind

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from kiosk.service.service import Service


@click.command()
@click.option(
    "--headless",
    type=OUTPUT_FOLDER,
    metavar="DIR",
    help="With no display, play an enrolment, a genuine visit and a forgery; save each screen.",
)
@click.option(
    "--samples",
    type=OUTPUT_FOLDER,
    metavar="DIR",
    help="Write signature files to try other commands on.",
)
@click.option(
    "--serve", is_flag=True, help="With no display, serve the till API; test signers play along."
)
@click.option(
    "--port", type=click.IntRange(0, 65_535), help="The till API's. Default: 8750, if it is free."
)
@click.option(
    "--origin",
    "origins",
    multiple=True,
    metavar="URL",
    callback=lambda _context, _option, given: tuple(map(_origin, given)),
    help="Let web pages from there call the till API.",
)
@options.language
@options.data
@options.verifier
@options.preset
@options.as_json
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
    """Try the kiosk, with sample signers and an emulated pad. The mouse signs too.

    Its data is thrown away afterwards, and the data folder is never touched.
    """
    from kiosk.demo import cast

    throwaway = cast.throwaway_service(language or "en", verifier, preset)
    if serve and (headless or samples):
        raise click.UsageError("--serve goes with neither --headless nor --samples")
    if not (headless or samples):
        (_serve if serve else _open_window)(throwaway, port, origins, as_json)
        return
    fields: dict[str, object] = {}
    lines = []
    if samples:
        fields["samples"] = [str(path) for path in cast.write_samples(samples)]
        lines += [
            f"Wrote synthetic signatures to {samples}. Try:",
            f"  sigkiosk enroll alex {samples / 'alex-enrol-*.csv'}",
            f"  sigkiosk verify alex {samples / 'alex-genuine-1.csv'}",
            f"  sigkiosk verify alex {samples / 'alex-forgery-1.csv'}",
        ]
    if headless:
        from kiosk.demo.headless import play

        with throwaway as service:
            results, pictures = play(service, headless)
        fields |= {**results, "screens": [str(path) for path in pictures]}
        lines += [f"{part}: {result}" for part, result in results.items()]
        lines.append(f"Saved {len(pictures)} screens in {headless}")
    options.report(as_json, fields, "\n".join(lines))


def _origin(text: str) -> str:
    from kiosk.settings import as_origin

    try:
        return as_origin(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _serve(
    throwaway: "AbstractContextManager[Service]",
    port: int | None,
    origins: tuple[str, ...],
    as_json: bool,
) -> None:
    from kiosk.demo import cast, till_cast
    from kiosk.demo.serve import performing, serving_demo, unmanned_stage

    with throwaway as service:
        stage, customer = unmanned_stage(service)
        prepare_process(stage.terminal.stop)
        cast.enrol_signers(service)
        till_cast.enrol_cast(service)
        with serving_demo(stage.terminal, port, origins) as access, performing(stage, customer):
            signers = [part.value for part in till_cast.Part]
            text = f"{access}\nTest signers: {' '.join(signers)}\nCtrl-C stops it."
            options.report(as_json, {**access.fields, "signers": signers}, text)
            while not stage.terminal.stopping:
                customer.thread.join(0.2)
                if not (customer.thread.is_alive() or stage.terminal.stopping):
                    raise CannotRunError("the demo's customer has stopped")


def _open_window(
    throwaway: "AbstractContextManager[Service]",
    port: int | None,
    origins: tuple[str, ...],
    as_json: bool,
) -> None:
    from kiosk.demo.serve import serving_demo
    from kiosk.demo.showroom import WINDOW_PX, Showroom
    from kiosk.demo.stage import Stage
    from kiosk.screens.window import NoDisplayError, open_window

    try:
        window = open_window(WINDOW_PX)
    except NoDisplayError as error:
        raise NoDisplayError(f"{error}. `sigkiosk demo --headless DIR` needs none.") from error
    with (
        throwaway as service,
        Stage(service) as stage,
        serving_demo(stage.terminal, port, origins) as access,
    ):
        prepare_process(stage.terminal.stop)
        options.report(as_json, access.fields, str(access))
        Showroom(stage, window).run()
