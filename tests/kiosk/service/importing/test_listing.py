"""Who a folder or a table is taken to hold. No signature is read, so the files are empty."""

import contextlib
import random

import openpyxl
import pytest

from kiosk.service.errors import BadValueError
from kiosk.service.importing.folders import signers_in
from kiosk.service.importing.tables import signers_listed
from models.scans.region import Region

FILES = ("North/0017.tif", "North/0017b.tif", "South/joint.png", "North/1.tif", "South/1.tif")
ZOE = {"0017": ("Zoë Müller", ["0017.tif", "0017b.tif"])}


def lay_out(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def sound(found):
    return {
        one.id: (one.name, [file.path.name for file in one.files])
        for one in found.signers
        if not one.faults
    }


@pytest.fixture
def table(tmp_path):
    lay_out(tmp_path, *FILES)

    def listed(content, saved_as="utf-8", **options):
        data = content if isinstance(content, bytes) else content.encode(saved_as)
        (tmp_path / "list.csv").write_bytes(data)
        return signers_listed(tmp_path / "list.csv", **options)

    return listed


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "id,name,file\n0017,Zoë Müller,North/0017.tif\n0017,,North/0017b.tif\n",
        "Cards, 1998\r\n\r\nScan 1;Surname;Customer No.;First name;Scan 2\r\n"
        "north\\0017.TIF;Müller;0017;Zoë;.\\NORTH\\0017B.tif\r\n;;;;\r\n",
        'sep=\t\nAccount #\tName\tVorname\tFiles\n="0017"\tMüller\tZoë\t0017.tif; 0017b\n',
        "Account|CIF|Full name|Region|Path\n9|0017|Zoë Müller|North|D:\\Cards\\North\\0017.tif\n"
        "9|0017|ZOË MÜLLER|North|d:\\cards\\north\\0017b.tif\nPrinted by the branch",
        'id,name,folder,file\r0017,"Zoë  Müller",North,"0017.tif, 0017b.tif"\r',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(table, text, saved_as):
    found = table(text, saved_as)
    assert sound(found) == ZOE
    assert len(found.signers) == 1
    assert sum(one.why == "no row names it" for one in found.passed_over) == 3


def test_no_letter_of_a_name_is_lost(table):
    text = "id,name,file\n0017,Zoë Müller,0017.tif;0017b.tif"
    with pytest.raises(BadValueError, match=r"line 2 is not UTF-8.*CSV UTF-8.*--encoding"):
        table(text, "cp1252")
    assert sound(table(text, "cp1252", encoding="windows-1252")) == ZOE


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        ("1.23E+11,A,joint.png", "line 2: a spreadsheet has turned the id into 1.23E+11"),
        ("17,A,0017.tif", "zeros may be lost"),
        ("5,?ukasz,joint.png", "lost letters"),
        ("5,Ana,0017.tif\n5,Bo,joint.png", "line 2 calls this id 'Ana', and line 3 'Bo'"),
        ("5,A,1.tif", "could be"),
        ("5,A,South/0017.tif", "is not in"),
        ("5,A,joint.png\n5,A,gone.png", "line 3: gone.png is not in"),
        ("5,A,D:\\North\\0017.tif\n5,A,D:\\Old\\North\\1.tif", "is not in"),
        ("5,A,", "names no file"),
        ("5,A,joint.png,,,x", "more cells"),
        ("5,A,joint.png\n6,B,JOINT.png", "line 2 and line 3 both name"),
        ("5,A,joint.png\n6,B,joint.png,2", "both name"),
        ("5,A,joint.png,1\n6,B,joint.png,1", "both name"),
        ('5,A,joint.png,,"0,0,60,100"\n6,B,joint.png,,"50,0,100,100"', "both name"),
        ("5,A,joint.png,,1 2", "a region is"),
    ],
)
def test_a_doubtful_row_fails_its_signer(table, rows, fault):
    signers = table(f"id,name,file,position,region\n{rows}").signers
    assert [fault in " ".join(one.faults) for one in signers] == [True] * len(signers) != []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("5,A,joint.png", "no row of headings"),
        ("id,customer no,name,file\n1,2,A,joint.png", "could each be the id"),
        ("id,titular,file\n1,A,joint.png", "no column is known to hold names"),
        ("id,name,file\n1,A,0017.tif\n,,0017b.tif", "line 3 has a file and no id"),
        ('id,name,file\n1,"A,0017.tif\n2,B,joint.png', "line 2 has a quotation mark"),
    ],
)
def test_a_doubtful_table_is_refused(table, text, message):
    with pytest.raises(BadValueError, match=message):
        table(text)


def test_rows_that_have_each_others_files_fail(table, tmp_path):
    lay_out(tmp_path, "1001.tif", "1002_front.tif")
    found = table("id,name,file\n1001,A,1002_front.tif\n1002,B,1001.tif")
    assert ["is named for" in one.faults[0] for one in found.signers] == [True, True]


def test_a_joint_card_is_shared_out_and_a_batch_has_one_region(table):
    batch = Region(0, 50, 100, 100)
    rows = '5,A,joint.png,2\n6,B,joint.png,1\n7,C,0017.tif,1 of 2,"0,0,9,9"'
    found = table(f"id,name,file,position,region\n{rows}", region=batch)
    places = [(f.position, f.count, f.region) for one in found.signers for f in one.files]
    assert places == [(2, 2, batch), (1, 2, batch), (1, 2, Region(0, 0, 9, 9))]


def test_a_workbook_keeps_the_zeros_that_it_shows(tmp_path):
    book = openpyxl.Workbook()
    rows = [["Cards"], ["ID", "Name", "File"], [17, "Zoë Müller", "0017.tif;0017b.tif"]]
    for row in [*rows, [1234567890123450, "Long", "joint.png"]]:
        book.active.append(row)
    book.active["A3"].number_format = "0000"
    book.save(lay_out(tmp_path, *FILES) / "list.xlsx")
    found = signers_listed(tmp_path / "list.xlsx")
    assert sound(found) == ZOE
    assert "row 4 of 'Sheet': a spreadsheet has turned" in found.signers[1].faults[0]


def test_a_damaged_table_never_gives_a_file_that_is_not_there(table):
    rng = random.Random(1)
    for _ in range(150):
        data = bytearray(b"id,name,folder,file,position\n0017,Zoe,North,0017.tif,1\n5,B,,D:\\a,2\n")
        for _ in range(3):
            data[rng.randrange(len(data))] = rng.choice(b'\0\xff",;\\/.:\n 1')
        with contextlib.suppress(BadValueError):
            assert all(f.path.is_file() for one in table(bytes(data)).signers for f in one.files)


def test_system_files_are_passed_over_and_named(tmp_path):
    folders = ("$RECYCLE.BIN", "System Volume Information", "__MACOSX", "lost+found", "forgeries")
    others = ("._1001.tif", "Thumbs.db", "README.txt", "1001/license.jpg", "notes.docx")
    kept = ("License.png", "Readme/1.tif", "1001/a.tif")
    lay_out(tmp_path, *(f"{one}/1.tif" for one in (*folders, "1001/@eaDir")), *others, *kept)
    found = signers_in(tmp_path)
    assert list(sound(found)) == ["1001", "License", "Readme"]
    passed_over = {one.what for one in found.passed_over}
    assert passed_over == {str(tmp_path / one) for one in (*folders, *others, "1001/@eaDir")}


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["1001_front.tif", "1001_back.tif"], {"1001": ""}),
        (["1001 - Ana Lima.pdf", "Chen, Bo (1002).tif"], {"1001": "Ana Lima", "1002": "Chen, Bo"}),
        (["North/L/1001_Ana_Lima_card2.tif", "North/C/1002.tif"], {"1002": "", "1001": "Ana Lima"}),
        (["North/1001/a.tif", "North/1002/a.tif"], {"1001": "", "1002": ""}),
        (["Branch 012/1001.tif", "A/abbott.tif"], {"abbott": "", "1001": ""}),
        (["1001 - Ana Lima/scan0001.tif"], {"1001": "Ana Lima"}),
        (["ana/001.tif", "ana/IMG_2231.jpg", "ana/2019/a.tif", "ana/cards/b.tif"], {"ana": ""}),
        (["4711-3.tif", "u1/10001.csv", "u1/10002.csv"], {"4711-3": "", "u1": ""}),
    ],
)
def test_names_that_leave_no_doubt_are_taken(tmp_path, names, expected):
    found = signers_in(lay_out(tmp_path, *names))
    assert {one.id: (one.name, one.faults) for one in found.signers} == {
        signer: (name, []) for signer, name in expected.items()
    }


@pytest.mark.parametrize(
    "names",
    [
        ["North/1001.tif"],
        ["0412/1001.tif", "0412/1002.tif"],
        ["North/Ana Lima.tif"],
        ["North/ana/1.tif", "North/bo/1.tif"],
        ["scan0001.tif"],
        ["1001_1.tif", "1001_2.tif"],
        ["1001 - Ana & Bo Lima.tif"],
        ["1001 - Ana Lima.tif", "1001 - Bo Lima.tif"],
        ["Branch 1/1001.tif", "Branch 2/1001.tif"],
    ],
)
def test_other_names_need_a_table(tmp_path, names):
    signers = signers_in(lay_out(tmp_path, *names)).signers
    assert all("table of ids, names and files is needed" in one.faults[0] for one in signers)


def test_a_folder_with_a_table_is_not_imported_without_its_names(table, tmp_path):
    table("id,name,file\n0017,Zoë,0017.tif")
    with pytest.raises(BadValueError, match=r"list\.csv is a table"):
        signers_in(tmp_path)


@pytest.mark.parametrize(
    ("names", "ids"),
    [
        (["1001/1001.png", "1001/1002.png", "1002/a.png"], ["1002"]),
        (["1001 Ana Lima/front.png", "1001 Ana Lima/1002 Bo Chen.png"], []),
        (["1001 Ana Lima/front.png", "1001 Ana Lima/7731 Ana Lima.png"], ["1001"]),
        (["001/001.png", "001/002.png", "002/001.png"], ["001", "002"]),
        (["s/sig1.png", "s/sig2.png"], ["s"]),
    ],
)
def test_a_folder_gives_nobody_a_card_that_is_named_for_someone_else(tmp_path, names, ids):
    assert list(sound(signers_in(lay_out(tmp_path, *names)))) == ids


@pytest.mark.parametrize(
    ("row", "is_sound"),
    [
        ("1001,Bo Chen,1001 Ana Lima.png,", False),
        ("1001,Bo Chen,1001 Ana Lima.png,1", True),
        ("1001,ANA Souza,1001 Ana Lima.png,", True),
        ("1001,Ana Lima,cards,", False),
    ],
)
def test_a_row_gets_no_card_that_is_named_for_someone_else(table, tmp_path, row, is_sound):
    lay_out(tmp_path, "cards/1001 Ana Lima.png", "cards/1002.png")
    assert bool(sound(table(f"id,name,file,position\n{row}"))) == is_sound
