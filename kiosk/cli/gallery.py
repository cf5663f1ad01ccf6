"""`sigkiosk gallery`"""

import re
from pathlib import Path

import click

from kiosk.cli import options
from kiosk.cli.paths import OUTPUT_FOLDER
from kiosk.locale.phrases import Language


def _sizes(
    ctx: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> list[tuple[int, int]]:
    sizes = []
    for size in given:
        found = re.fullmatch(r"([1-9]\d{2,3})x([1-9]\d{2,3})", size.lower())
        if not found:
            raise click.BadParameter(f"{size!r} is not a size such as 800x480")
        sizes.append((int(found[1]), int(found[2])))
    return sizes


@click.command()
@click.argument("folder", type=OUTPUT_FOLDER)
@click.option(
    "--size",
    "sizes",
    multiple=True,
    default=["480x320", "1920x1080"],
    show_default=True,
    metavar="WxH",
    callback=_sizes,
    help="May be given more than once.",
)
@options.language
@options.data
@options.as_json
def gallery(
    folder: Path, sizes: list[tuple[int, int]], language: Language | None, data: Path, as_json: bool
) -> None:
    """Draw every screen into FOLDER, with this terminal's name, logo, colour and language."""
    import pygame
    from msgspec.structs import replace

    from kiosk.demo import cast
    from kiosk.demo.gallery import draw, exhibits
    from kiosk.settings import load_settings

    settings = load_settings(data)
    look = replace(settings.screen, language=language or settings.screen.language)
    paths = []
    for name, exhibit in exhibits(look.language).items():
        for width_px, height_px in sizes:
            paths.append(folder / f"{width_px}x{height_px}" / f"{name}.png")
            paths[-1].parent.mkdir(parents=True, exist_ok=True)
            page = draw(exhibit, (width_px, height_px), settings.name or cast.SHOP, look)
            pygame.image.save(page.canvas.surface, paths[-1])
    options.report(
        as_json, {"screens": list(map(str, paths))}, f"Drew {len(paths)} screens in {folder}"
    )
