"""A registrar's grades, read as one log."""

import random
from pathlib import Path

import pytest

from prereqflow.cli import main
from prereqflow.errors import DataError, UsageError
from prereqflow.settings.load import load_settings
from prereqflow.sources.term_order import order_terms
from tests.sources.files import as_csv, save
from tests.sources.logs import run, steps_of

HEADER = "student,course,term,grade\n"


def read(reader, rows, header=HEADER, **settings):
    [log] = reader.stage(header + as_csv(row.split("|") for row in rows), transcript=True, **settings)
    return log


def graded(reader, grades, **settings):
    """The scores of one student, with a course for each grade."""
    log = read(reader, [f"ann|C{n:02}|1|{grade}" for n, grade in enumerate(grades)], **settings)
    return [score for _, score in steps_of(log, "problem score")], log.pass_mark


def test_a_transcript_is_one_log_whose_skills_are_its_courses(reader):
    rows = ["ann|MATH 101|Fall 2021|B+", "ann|Art; 1|Fall 2021|A", "ann|MATH 102|Spring 2022|C"]

    log = read(reader, [*rows, "bob|Math-101|Spring 2022|F", "cy|MATH 101|Fall 2022|D"], course="college")

    assert (log.course, log.term, log.inputs[0].format) == ("college", "default", "transcript")
    assert steps_of(log, "student position skills score") == [
        ("ann", 1, ["Art; 1"], 1),
        ("ann", 1, ["MATH 101"], 0.825),
        ("ann", 2, ["MATH 102"], 0.5),
        ("bob", 2, ["MATH 101"], 0),
        ("cy", 3, ["MATH 101"], 0.25),
    ]


@pytest.mark.parametrize(
    ("grades", "settings", "scores", "pass_mark"),
    [
        (
            ["A+", "a\u2212", "B -", "BC", "C*", "D-", "E", "WF"],
            {},
            [1, 0.925, 0.675, 0.625, 0.5, 0.175, 0, 0],
            0.1,
        ),
        (["A", "E", "F"], {"pass_grade": "C"}, [1, 0.125, 0], 0.5),
        (["4.3", "3,3", "0.7", "0", "B"], {"pass_grade": 2}, [1, 0.825, 0.175, 0, 0.75], 0.5),
        (["91", "58.5%", "3", "F"], {"pass_grade": 60}, [0.91, 0.585, 0.03, 0], 0.6),
        (["Pass", "NP", "S", "Fail"], {}, [1, 0, 1, 0], 0.1),
        (["15", "8", "99"], {"score_scale": 20, "missing_codes": [99]}, [0.75, 0.4], 0.5),
        (["1,0", "5", "4.0"], {"outcomes": {"1": 1, "4": 0.25, "5": 0, "0": 1}}, [1, 0, 0.25], 0.1),
    ],
)
def test_grades_keep_their_marks(reader, grades, settings, scores, pass_mark):
    assert graded(reader, grades, **settings) == (pytest.approx(scores), pass_mark)


@pytest.mark.parametrize(
    ("grades", "settings", "message"),
    [
        (["15", "8"], {}, "grades from 8 to 15. If the highest is best, set score_scale"),
        (["91", "85", "B"], {}, "unreadable score, first on line 4. Give words their scores in outcomes"),
        (["A", "Y"], {}, "unreadable score"),
        (["A"], {"pass_grade": "60"}, "not a passing grade"),
    ],
)
def test_grades_on_no_known_scale_are_a_question(reader, grades, settings, message):
    with pytest.raises((DataError, UsageError), match=message):
        graded(reader, grades, **settings)


def test_the_first_graded_attempt_is_the_response(reader):
    attempts = [f"ann|X|{term}|{grade}" for term, grade in enumerate(["W", "I", "D", "A", ""], 1)]

    log = read(reader, [*attempts[::-1], "bob|X|1|P", "cy|X|1|B", "dee|X||TR"])

    assert steps_of(log, "student score") == [("ann", 0.25), ("cy", 0.75)]
    assert log.rows_left_out == {
        **{"a withdrawal": 1, "an incomplete": 1, "a retake": 1, "not graded": 1},
        **{"pass or fail, in a course that gives marks": 1, "an audit or a transfer": 1},
    }


def test_the_zeros_of_a_student_who_leaves_are_no_evidence(reader):
    leaves = ["ann|X|1|B", "ann|Y|2|F", "ann|Z|2|W", "ann|U|3|F", "ann|V|3|F"]
    stays = ["bob|X|1|F", "bob|Y|1|F", "bob|Z|2|C", "bob|U|2|F", "bob|V|3|F"]

    letters, percentages = (
        read(reader, leaves + stays),
        read(reader, ["ann|X|1|0", "ann|Y|2|70", "ann|Z|2|0"]),
    )

    assert (letters.steps, letters.rows_left_out) == (6, {"a term of zeros": 3, "a withdrawal": 1})
    assert steps_of(percentages, "problem score") == [("Y", 0.7), ("Z", 0)]


def test_a_course_or_a_term_in_two_columns(reader):
    header = "EMPLID,Subject,Catalog Nbr,Year,Semester,Quality Points,Final Grade\n"

    log = read(reader, ["7|MATH|101|2022|Spring|12|A", "7|BIO|101|2021|Fall|6|C"], header)

    assert steps_of(log, "position problem score") == [(1, "BIO 101", 0.5), (2, "MATH 101", 1)]


def test_other_headings_are_mapped(reader):
    header, columns = "student,Modul,term,Note\n", {"course": "Modul", "score": "Note"}

    with pytest.raises(DataError, match=r'no column "course".*columns = \{ course = '):
        read(reader, ["ann|X|1|A"], header)
    assert steps_of(read(reader, ["ann|X|1|A"], header, columns=columns)) == [("ann", "X", 1)]


def test_a_file_for_each_term_and_one_that_repeats_them(tmp_path):
    files = {"a": "ann,X,2021FA,F\nann,Y,2021FA,A\n", "b": "ann,X,2022SP,B\nann,Z,2022SP,B\n"}
    for name, rows in (files | {"all": "".join(files.values())}).items():
        save(tmp_path / f"logs/{name}.csv", HEADER + rows)

    [log] = run(tmp_path, transcript=True, overlaps="corrections").terms

    assert steps_of(log, "position problem score") == [(1, "X", 0), (1, "Y", 1), (2, "Z", 0.75)]


@pytest.mark.parametrize(
    "terms",
    [
        "Fall 2021, Winter 2022, Spring 2022, Summer I 2022, Summer II 2022, Fall 2022",
        "2021FA, 2022SP, 2022SU, 2022FA",
        "FA99, SP00, F21, S22",
        "202110, 202120, 202210",
        "12021, 22021, 12022",
        "2218, 2222, 2228",
        "2021-22 S1, 2021-22 S2, 2022-23 S1",
        "2021/2022 Autumn, 2021/2022 Spring, 2022/2023 Autumn",
        "SS 2021, WS 2021/22, SS 2022",
        "2009-10, 2009-20, 2010-10",
        "2nd Semester 2021, 1st Semester 2022",
        "Sep 2021, January 2022, May 2022",
        "2021-09-01, 2022-01-10, 2022-09-01",
        "Year 1 Term 2, Year 2 Term 1",
        "2, 9, 10",
    ],
)
def test_terms_as_registrars_name_them(terms):
    names = terms.split(", ")

    assert order_terms([names], (), "log") == {name: place for place, name in enumerate(names, 1)}


@pytest.mark.parametrize(
    "terms", ["Spring, Fall", "2021-22 S1, 2021-22 Summer", "Red 2021, Blue 2021", "Fall 2021, 202210"]
)
def test_terms_in_no_clear_order_are_a_question(terms):
    names = terms.split(", ")

    with pytest.raises(DataError, match=r"not clear from their names.*term_order = \["):
        order_terms([names], (), "log")
    assert order_terms([names], names, "log") == {names[0]: 1, names[1]: 2}
    with pytest.raises(DataError, match="term_order lacks"):
        order_terms([names], names[:1], "log")


def test_an_order_that_students_careers_contradict_is_a_question():
    def careers(names):
        draw = random.Random(0)
        return [names[(start := draw.randrange(6)) : start + draw.randint(2, 4)] for _ in range(200)]

    by_calendar = [f"{year}{season}" for year in range(2020, 2024) for season in ("SP", "FA")]
    by_last_year = [f"{year}{season}" for year in range(2020, 2024) for season in ("FA", "SP")]

    assert order_terms(careers(by_calendar), (), "log")["2020FA"] == 2
    with pytest.raises(DataError, match="not clear"):
        order_terms(careers(by_last_year), (), "log")


def test_a_transcript_is_named_as_one_and_init_sets_it(reader, tmp_path, monkeypatch):
    with pytest.raises(DataError, match="--transcript"):
        reader.stage(HEADER + "ann,X,1,A\nann,Y,2,B\n")
    monkeypatch.chdir(tmp_path)

    assert main(["init", "log.csv"]) == main(["inspect", "log.csv", "--transcript"]) == 0
    assert load_settings(Path("prereqflow.toml")).sources[0].transcript
