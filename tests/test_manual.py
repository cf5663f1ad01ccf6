"""The manual's links and pictures lead somewhere, and so do the pages that the code names."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("tests/**/*.md")])
SOURCES = ("kiosk", "drivers", "models", "systemd", "tests", "docs/examples")
TEXT_FILES = {".py", ".js", ".html", ".po", ".sh", ".service", ".timer", ".rules"}


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links_of(page):
    return [link for link in re.findall(r"\]\(([^)]+)\)", prose_of(page)) if "://" not in link]


def leads_somewhere(link, page):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_and_picture_leads_somewhere(page):
    assert [link for link in links_of(page) if not leads_somewhere(link, page)] == []


def test_the_readme_lists_every_page():
    pages = {page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/*.md")}
    assert pages - set(links_of(ROOT / "README.md")) == set()


def test_the_code_names_only_pages_that_exist():
    files = [one for top in SOURCES for one in (ROOT / top).rglob("*") if one.suffix in TEXT_FILES]
    named = {
        link
        for file in files
        for link in re.findall(r"docs/[\w-]+\.md(?:#[\w-]+)?", file.read_text(encoding="utf-8"))
    }
    assert named
    assert [link for link in named if not leads_somewhere(link, ROOT / "README.md")] == []
