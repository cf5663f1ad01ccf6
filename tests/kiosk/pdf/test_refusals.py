"""Files and places that cannot be signed soundly are refused with the cause."""

import io
import random

import pytest
from pyhanko.pdf_utils.crypt.permissions import StandardPermissions
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.pdf_utils.writer import copy_into_new_writer
from pyhanko.sign.fields import MDPPerm

from kiosk.pdf.errors import BadPlaceError, PdfTooLargeError, UnusablePdfError
from kiosk.pdf.pages import MAX_PAGES, AskedPlace
from tests.kiosk.pdf.support import (
    agreement,
    box,
    field,
    opened,
    pdf_of,
    sealed_by_another,
    text_at,
)

FORM = field("A", 100), field("B", 200)


def certified(data, permission):
    return sealed_by_another(data, "Bank", certify=True, docmdp_permissions=permission)


def permitting(data, permissions):
    writer, output = copy_into_new_writer(PdfFileReader(io.BytesIO(data))), io.BytesIO()
    writer.encrypt("owner", "", perms=permissions)
    writer.write(output)
    return output.getvalue()


FILES = [
    (lambda: b"", "not a PDF"),
    (lambda: b"PK\3\4 a Word file", "not a PDF"),
    (lambda: b"\xef\xbb\xbf" + agreement(), "3 bytes stand before"),
    (lambda: agreement()[:400], "damaged"),
    (lambda: agreement().replace(b"1 0 obj", b"% moved\n1 0 obj"), "damaged"),
    (lambda: agreement().replace(b"/Size 6", b"/Size 3"), "damaged"),
    (lambda: agreement().replace(b"/Count 1", b"/Count 2"), "lists 2 pages and has 1"),
    (lambda: agreement().replace(b"Kids[5", b"Kids[2"), "lists a page twice"),
    (lambda: agreement([]), "no pages"),
    (lambda: agreement(["/UserUnit 1000"]), "a side must be"),
    (lambda: agreement(root="/NeedsRendering true"), "dynamic XFA"),
    (lambda: agreement(root="/Collection<<>>"), "portfolio"),
    (lambda: permitting(agreement(), StandardPermissions.ALLOW_PRINTING), "permissions forbid"),
    (lambda: certified(agreement(fields=FORM), MDPPerm.NO_CHANGES), "no changes allowed"),
    (lambda: certified(agreement(), MDPPerm.FILL_FORMS), "certified, and it has no empty"),
    (lambda: sealed_by_another(agreement(), "Bank").replace(b"100 e", b"900 e"), "was changed"),
]


@pytest.mark.parametrize(("make", "cause"), FILES, ids=[cause for _, cause in FILES])
def test_a_file_is_refused(make, cause):
    with opened(make()) as document, pytest.raises(UnusablePdfError, match=cause):
        document.inspect()


def test_pages_are_counted_before_any_is_read():
    data = agreement([""] * (MAX_PAGES + 1))
    with opened(data) as document, pytest.raises(PdfTooLargeError, match="1,001 pages"):
        document.inspect()


def test_a_damaged_file_is_refused_or_else_passes_its_trial():
    rng, outcomes = random.Random(1), set()
    for _ in range(25):
        data = bytearray(agreement(fields=FORM))
        data[rng.randrange(len(data))] = rng.choice(b" 0/<([x")
        with opened(data) as document:
            try:
                outcomes.add(len(document.inspect().pages))
            except UnusablePdfError:
                outcomes.add("refused")
    assert outcomes == {1, "refused"}


@pytest.fixture(scope="module")
def form():
    tags = [(72, 700, "twice"), (72, 600, "twice"), (72, 500, "{{1}}"), (72, 475, "{{2}}")]
    content = "".join(text_at(*tag) for tag in [*tags, (560, 830, "edge"), (700, 100, "outside")])
    fields = [*FORM, field("Hidden", 300, "/F 2")]
    with opened(sealed_by_another(agreement(content=content, fields=fields), "B")) as document:
        yield document


PLACES = [
    ([], "1 to 200 places"),
    ([AskedPlace()], "needs a field, or a text"),
    ([AskedPlace(field="A", text="{{1}}")], "needs a field, or a text"),
    ([AskedPlace(box_mm=(1, 1, 20, 20))], "needs a field, or a text"),
    ([AskedPlace(field="C")], 'no signature field "C"; it has "A", "B"'),
    ([AskedPlace(field="B")], "already signed"),
    ([AskedPlace(field="Hidden")], "is hidden"),
    ([AskedPlace(field="A", page=2)], "on page 1, not 2"),
    ([AskedPlace(field="A")] * 2, "asked for twice"),
    ([AskedPlace(text="{{3}}")], "is not in the PDF"),
    ([AskedPlace(text="twice")], "stands 2 times"),
    ([AskedPlace(text="outside")], "outside the visible part"),
    ([AskedPlace(text="\0")], "NUL"),
    ([AskedPlace(text="\ud800")], "character"),
    ([box(page=0)], "no page 0"),
    ([box(page=2)], "no page 2"),
    ([box(page=10**30)], "number"),
    ([box(left=160)], "off the page"),
    ([box(top=-5)], "off the page"),
    ([box(top=float("nan"))], "off the page"),
    ([box(width=-10)], "too small"),
    ([box(), box(top=50)], "overlaps the box"),
    ([box(110, 210)], 'overlaps the signed field "B"'),
    ([box(8 * n, 10, 6, 6) for n in range(21)], "a seal of its own"),
]


@pytest.mark.parametrize(("asked", "cause"), PLACES, ids=[cause for _, cause in PLACES])
def test_a_place_is_refused(form, asked, cause):
    with pytest.raises(BadPlaceError, match=cause):
        form.resolve(asked)


def test_a_tags_box_stands_on_it_and_gives_way_to_its_neighbours(form):
    first, second, edge = form.resolve([AskedPlace(text=tag) for tag in ("{{1}}", "{{2}}", "edge")])
    assert first.box_mm == pytest.approx((25.5, 105.5, 55, 16), abs=0.3)
    assert second.box_mm == pytest.approx((25.5, 121.5, 55, 8.8), abs=0.3)
    assert edge.box_mm == pytest.approx((154.9, 0, 55, 16), abs=0.1)


@pytest.mark.parametrize(
    "restrict",
    [
        lambda data: certified(data, MDPPerm.FILL_FORMS),
        lambda data: permitting(data, StandardPermissions.ALLOW_FORM_FILLING),
    ],
)
def test_a_file_that_allows_only_its_fields_takes_no_box(restrict):
    with opened(restrict(agreement(fields=FORM))) as document:
        assert [one.name for one in document.inspect().fields if not one.signed] == ["A", "B"]
        with pytest.raises(BadPlaceError, match="only in its signature fields"):
            document.resolve([box()])


def test_no_ink_goes_where_a_second_page_would_show_it():
    pages = ["", "/Annots[9 0 R]", "", ""]
    data = agreement(pages, fields=[field("A", 100)])
    with opened(data) as document, pytest.raises(BadPlaceError, match="not in one place"):
        document.resolve([AskedPlace(field="A")])
    page = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]%s>>"
    tree = "<</Type/Pages/Kids[4 0 R 5 0 R 6 0 R 7 0 R]/Count 4>>"
    pages = [page % extra for extra in ("", "/Annots 3 0 R", "/Annots 3 0 R", "")]
    data = pdf_of(["<</Type/Catalog/Pages 2 0 R>>", tree, "[]", *pages])
    data = sealed_by_another(data, "Bank")
    with opened(data) as document, pytest.raises(BadPlaceError, match="another page too"):
        document.resolve([box(page=3)])


def test_fields_that_lock_each_other_are_refused_before_anyone_signs():
    lock = "/Lock<</Type/SigFieldLock/Action/All>>"
    data = agreement(fields=[field("A", 100, lock), field("B", 200, lock)])
    with opened(data) as document, pytest.raises(UnusablePdfError, match='"A" locks the PDF'):
        document.resolve([AskedPlace(field="A"), AskedPlace(field="B")])


def test_a_name_that_two_fields_have_is_ambiguous():
    data = agreement(fields=[field("Same", 100), field("Same", 200)])
    with opened(data) as document, pytest.raises(BadPlaceError, match="2 signature fields"):
        document.resolve([AskedPlace(field="Same")])
