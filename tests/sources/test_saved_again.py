"""One log as people, Windows, spreadsheets and archivers save it."""

import csv
import gzip
import io
import tarfile
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prereqflow.errors import DataError
from prereqflow.sources.names import clean
from prereqflow.sources.unpack import is_log_name
from tests.sources.files import LONG, LONG_ROWS, Reader, as_csv, tabbed, workbook

CELLS = [line.split(",") for line in LONG.splitlines()]
HEADER, BODY = LONG.split("\n", 1)
SAVED = {
    "crlf": LONG.replace("\n", "\r\n"),
    "bare cr": LONG.replace("\n", "\r"),
    "mixed line ends": LONG.replace("\n", "\r\n", 2),
    "no last line end": LONG.rstrip(),
    "tabs": LONG.replace(",", "\t"),
    "pipes": LONG.replace(",", "|"),
    "semicolons and decimal commas": LONG.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + LONG.replace(",", ";"),
    "all quoted": as_csv(CELLS, quoting=csv.QUOTE_ALL),
    "quoted tabs": as_csv(CELLS, "\t", quoting=csv.QUOTE_ALL),
    "spaces": LONG.replace(",", " ,\xa0"),
    "spaces before quotes": as_csv(CELLS, quoting=csv.QUOTE_ALL).replace(",", ",  "),
    "header in capitals": HEADER.upper() + "\n" + BODY,
    "columns reversed": as_csv(row[::-1] for row in CELLS),
    "titles": "Marks, week 3\nCourse,Algebra,Term,Fall\n\n" + LONG,
    "group names": "Who,What,How,\n" + LONG,
    "units": f"{HEADER}\n,-,(points),-\n{BODY}",
    "empty rows": LONG.replace("\n", "\n\n  \n", 2) + ",,,\n" * 300,
    "empty last column": LONG.replace("\n", ",\n"),
    "total and footer": LONG + "Total,,1.5,\nPrinted on Monday\n",
    "code fence": f"```csv\n{LONG}```",
    "two files joined": LONG.replace("bob", f"\ufeff{HEADER}\nbob"),
    "gzip": gzip.compress(LONG.encode()),
    "xlsx": workbook(Notes=[["Week 3"]], Log=[[], *([None, *row] for row in CELLS)]),
}


@pytest.mark.parametrize("how", SAVED)
def test_the_same_rows_however_saved(reader, how):
    assert reader.rows(SAVED[how]) == LONG_ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_encodings(reader, encoding):
    log = LONG.replace("halve", "Brüche ÷ 2").encode(encoding)

    assert reader.column(log, "skills") == [["add"], ["Brüche ÷ 2"], ["add"]]


def test_another_encoding_by_its_setting(reader):
    log = LONG.replace("halve", "Дроби").encode("cp1251")

    assert reader.column(log, "skills", encoding="cp1251")[1] == ["Дроби"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_one_curly_quote_far_down(reader, encoding):
    log = (LONG + BODY * 10_000 + "zed,e1,1,Euclid\u2019s rule\n").encode(encoding)

    rows = reader.rows(log, "student skills")

    assert (len(rows), rows[-1]) == (30_004, ("zed", ["Euclid\u2019s rule"]))


@pytest.mark.parametrize(
    ("rows", "encodings"), [(90_000, ("utf-8", "cp1252")), (3, ("utf-8", "cp1252")), (3, ("cp1252", "utf-8"))]
)
def test_a_file_in_two_encodings_is_refused_at_its_line(reader, rows, encodings):
    first, second = f"{HEADER}\n" + "Jörg,e1,1,Brüche\n" * rows, "Möller,e1,1,add\nMüller,e1,0,add\n"
    line = rows + 2 if encodings[0] == "utf-8" else 2

    with pytest.raises(DataError, match=f"line {line} of log.csv is not utf-8 text") as refusal:
        reader.stage(first.encode(encodings[0]) + second.encode(encodings[1]))
    assert "ller" not in str(refusal.value)


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("closing", ['5"', "5", '"5'])
def test_a_stray_quote_swallows_no_row(reader, separator, closing):
    log = f'student|exercise|score|skill\na|"e1|1|x\nb|e2|0|x\nc|{closing}|1|left of "to"\nd|e4|1|x\n'

    assert reader.rows(log.replace("|", separator), "student problem skills") == [
        ("a", '"e1', ["x"]),
        ("b", "e2", ["x"]),
        ("c", closing, ['left of "to"']),
        ("d", "e4", ["x"]),
    ]


def test_a_tab_file_with_both_kinds_of_quote(reader):
    log = 'student|exercise|score|skill\na|"e1|1|"say ""to"""\nb|e2|0|"two\nlines"\n'

    assert reader.rows(tabbed(log), "problem skills") == [('"e1', ['say "to"']), ("e2", ["two lines"])]


NAMES = st.text('ab7 ,;"\t\né\u0301\xa0', min_size=1, max_size=6).filter(clean)


@given(st.lists(st.tuples(NAMES, NAMES), min_size=1, max_size=5), st.sampled_from("\t,;"), st.booleans())
def test_any_name_survives_csv_quoting_with_or_without_a_title(tmp_path_factory, names, separator, has_title):
    rows = [CELLS[0], *([student, exercise, 1, "add"] for student, exercise in names)]
    log = "Week 3\n" * has_title + as_csv(rows, separator)

    read = Reader(tmp_path_factory.mktemp("names")).rows(log, "student problem")

    assert sorted(read) == sorted((clean(student), clean(exercise)) for student, exercise in names)


@pytest.mark.parametrize("name", ["a[1].tsv", "it's/course=x/l*g.gz", "журнал"])
def test_the_name_of_a_file_does_not_matter(reader, name):
    reader.stage(LONG.replace("ann", "other"), name="a1.tsv")

    assert reader.rows(LONG, name=name) == LONG_ROWS


def test_a_zip_as_the_kdd_cup_hands_it_out(reader):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("cup/train.txt", LONG)
        archive.writestr("../master.txt", f"{HEADER}\ncyd,e1,1,add\n")
        archive.writestr("cup/submission.txt", "Row\tCorrect First Attempt\n1\t\n")
        archive.writestr("cup/README.txt", "Read me")
        archive.writestr("__MACOSX/cup/._train.txt", b"\0\5\26\7")

    assert reader.rows(content.getvalue(), name="cup.zip") == [*LONG_ROWS, ("cyd", "e1", 1, ["add"])]
    assert [item.name for item in reader.terms[0].inputs] == [
        "cup.zip/../master.txt",
        "cup.zip/cup/train.txt",
    ]
    assert not list(reader.folder.rglob("master.txt"))


def test_a_compressed_tar(reader):
    content, member = io.BytesIO(), tarfile.TarInfo("cup/train.txt")
    member.size = len(LONG)
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(LONG.encode()))

    assert reader.rows(content.getvalue(), name="cup.tar.gz") == LONG_ROWS


def test_a_workbook_with_typed_cells_and_its_own_q_matrix(reader):
    header, moment = ["student", "exercise", "score", "time"], datetime(2024, 3, 1, 9, 30)
    book = workbook(
        Red=[header, [7, 1, True, moment], ["007", 1, 0.5]],
        Blue=[header, [8, 1.0, 0, moment]],
        Skills=[["exercise", "skill"], [1, "add"]],
    )

    assert reader.rows(book, "student problem score skills time", q_matrix=book) == [
        ("007", "1", 0.5, ["add"], None),
        ("7", "1", 1, ["add"], moment),
        ("8", "1", 0, ["add"], moment),
    ]


def test_parquet_with_typed_columns(reader):
    table = {
        "student": [7.0, 8.0],
        "exercise": [1, 2],
        "correct": [True, None],
        "skills": [["halve", "add"], []],
        "time": [datetime(2024, 7, 1, 12, tzinfo=UTC), None],
    }
    content = io.BytesIO()
    pq.write_table(pa.table(table), content)

    assert reader.rows(content.getvalue(), "student problem score skills time", time_zone="Europe/Paris") == [
        ("7", "1", 1, ["add", "halve"], datetime(2024, 7, 1, 14)),
        ("8", "2", None, [], None),
    ]


def test_names_of_logs():
    logs = ["a.csv", "A.TXT", "a.tsv.gz", "a.zip", "a.xlsx", "a.parquet", "a.xls"]
    others = [".a.csv", "~$a.xlsx", ".~lock.a.csv#", "a.csv.part", "README.txt", "a.pdf", "a"]

    assert [name for name in logs + others if is_log_name(Path(name))] == logs


def test_a_log_of_many_blocks_and_bundles(reader, monkeypatch):
    monkeypatch.setattr("prereqflow.sources.load._BUNDLE_BYTES", 1)
    rows = [[f"s{n}", f"two\nlines {'x' * 200}", 1, "add"] for n in range(12_000)]

    [term] = reader.stage(as_csv([CELLS[0], *rows, ["last", "e", "odd", "add"]]))

    assert (len(reader.staged), term.rows_left_out) == (12_000, {"unreadable score": 1})
    assert reader.rejected() == [("log.csv", 24_002, "unreadable score", "last,e,odd,add")]
