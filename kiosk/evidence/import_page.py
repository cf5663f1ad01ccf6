"""The page that shows an import card by card: each original, what was found, and the result."""

from collections.abc import Iterable
from importlib import resources
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from kiosk.service.importing.enrolling import Imported, ShownFile
from kiosk.service.importing.listing import ImportList
from models.formats.atomic import replacing


def write_import_page(
    path: Path,
    found: ImportList,
    results: Iterable[tuple[Imported, list[ShownFile]]],
    *,
    dry_run: bool,
) -> list[Imported]:
    """Writes each signer as they come, so that no more pictures are in memory than theirs."""
    source = resources.files(__package__).joinpath("import_page.html").read_text("utf-8")
    page = Environment(autoescape=True, undefined=StrictUndefined).from_string(source)
    done: list[Imported] = []
    with replacing(path, private=True) as file:
        for part in page.generate(found=found, results=results, done=done, dry_run=dry_run):
            file.write(part.encode(errors="replace"))  # A file's name need not be text.
    return done
