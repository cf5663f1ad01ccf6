"""Finds text that is cut, overlaps or is too faint, and buttons that are hard to hit."""

from dataclasses import replace
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path

import polib

from kiosk.demo import gallery
from kiosk.locale import phrases
from kiosk.locale.phrases import _, translate
from kiosk.screens.drawing.canvas import SMALLEST_TEXT
from kiosk.screens.drawing.theme import contrast
from kiosk.settings import ScreenSettings

SIZES = [(480, 320), (320, 480), (800, 480), (720, 720), (1920, 1080)]


@cache
def whole_words(language):
    """Every word of our own in that language."""
    catalogue = polib.pofile(Path(phrases.__file__).with_name("es.po"))
    texts = (translate(_(entry.msgid), language) for entry in catalogue if "{" not in entry.msgid)
    return {word for text in texts for word in text.split()}


def faults(page):
    lines = [line for line in page.canvas.written if line.text]
    screen = page.canvas.surface.get_rect()
    for line in lines:
        if line.cut or not screen.contains(line.rect):
            yield f"{line.text!r} does not fit"
        if line.size < SMALLEST_TEXT and not line.text[0].isdigit():  # A long amount may be.
            yield f"{line.text!r} is too small"
        if contrast(line.colour, line.ground) < (7 if page.canvas.theme.high_contrast else 4.5):
            yield f"{line.text!r} is too faint"
        for target in page.targets:
            core = line.rect.inflate(0, -line.rect.height // 4)
            if target.rect.colliderect(core) and not target.rect.contains(core):
                yield f"{line.text!r} crosses a button's edge"
    for one, below in pairwise(lines):
        joined, is_next_line = (
            one.text.split()[-1] + below.text.split()[0],
            abs(below.rect.top - one.rect.bottom) <= 1,
        )
        if is_next_line and joined in whole_words(page.canvas.language):
            yield f"{one.text!r} breaks off within a word"
    for one, other in combinations(lines, 2):
        if one.rect.inflate(0, -4).colliderect(other.rect):
            yield f"{one.text!r} is over {other.text!r}"
    for one, other in combinations(page.targets, 2):
        if one.rect.colliderect(other.rect):
            yield f"{one.action} is over {other.action}"
    for target in page.targets:
        if not screen.contains(target.rect) or min(target.rect.size) < (24 if target.key else 40):
            yield f"{target.action} is hard to hit"


def gallery_faults(size_px, language, large_text=False, high_contrast=False):
    """What is wrong with each screen that has a fault, by its name."""
    settings = ScreenSettings(language=language)
    found = {
        name: list(faults(gallery.draw(replace(one, ink=None), size_px, "Shop", settings)))
        for name, one in gallery.sample_screens(language, large_text, high_contrast).items()
    }
    return {name: each for name, each in found.items() if each}
