"""`sigkiosk demo`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from kiosk.cli import options
from kiosk.cli.gallery import language_option
from kiosk.cli.run import prepare_process
from models.verification.decision import Preset, VerifierKind

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from kiosk.screens.settings import Language
    from kiosk.service.service import Service

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.option(
    "--headless",
    type=_FOLDER,
    metavar="DIR",
    help="With no display, play an enrolment, a genuine visit and a forgery; save each screen.",
)
@click.option(
    "--samples", type=_FOLDER, metavar="DIR", help="Write signature files to try other commands on."
)
@language_option
@options.data
@options.verifier
@options.preset
@options.as_json
def demo(
    headless: Path | None,
    samples: Path | None,
    language: "Language | None",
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
    if not (headless or samples):
        _open_window(throwaway)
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


def _open_window(throwaway: "AbstractContextManager[Service]") -> None:
    from kiosk.demo.showroom import WINDOW_PX, Showroom
    from kiosk.demo.stage import Stage
    from kiosk.screens.window import NoDisplayError, open_window

    try:
        window = open_window(WINDOW_PX)
    except NoDisplayError as error:
        raise NoDisplayError(f"{error}. `sigkiosk demo --headless DIR` needs none.") from error
    with throwaway as service, Stage(service) as stage:
        prepare_process(stage.terminal.stop)
        Showroom(stage, window).run()
