"""What a source leaves open is a question, and each answer gives the right steps."""

import random
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest

from prereqflow.errors import DataError, PrereqflowError, TransientError
from prereqflow.settings.source import SourceSettings
from prereqflow.sources import fingerprint, ingest, merge_terms, source
from tests.sources.files import as_csv
from tests.sources.logs import run, steps_of, write
from tests.sources.test_steps import ASSISTMENTS, KDD, TIMED, TRANSACTIONS, UNTIMED, term_of
from tests.sources.test_values import log_of


def marks(**tops):
    """Thirty students, of whom half have an exercise's top score and half have 0."""
    rows = [[f"s{n}", name, "a", top * (n % 2)] for name, top in tops.items() for n in range(30)]
    return UNTIMED + as_csv(rows)


def mean(term):
    scores = [score for (score,) in steps_of(term, "score")]
    return sum(scores) / len(scores)


@pytest.mark.parametrize(
    ("log", "settings", "answer"),
    [
        (marks(quiz=10, exam=100), {"score_scale": 100}, {"full_marks": {"Quiz": 10}}),
        (marks(quiz=10, exam=100), {"score_scale": 10}, {"full_marks": {"exam": 100}}),
        (marks(half=0.5, whole=1), {}, {"full_marks": {"half": 0.5}}),
    ],
)
def test_an_exercise_on_another_scale(reader, log, settings, answer):
    with pytest.raises(DataError, match=r"its full mark is taken to be.*full_marks = \{"):
        reader.stage(log, **settings)
    assert mean(*reader.stage(log, **settings, **answer)) == 0.5


def test_one_full_mark_for_all_is_not_questioned(reader):
    assert mean(*reader.stage(marks(hard=0.5), full_marks=1)) == 0.25


def test_a_maximum_that_may_be_another_columns(reader):
    log = log_of(score=[0, 1] * 15, max_points=[5] * 30)

    with pytest.raises(DataError, match="is above 1, unlike its maxima"):
        reader.stage(log)
    assert mean(*reader.stage(log, columns={"max_score": ""})) == 0.5
    assert mean(*reader.stage(log, columns={"max_score": "max_points"})) == pytest.approx(0.1)


def test_extra_credit_is_full_marks_but_a_code_is_not(reader):
    [term] = reader.stage(log_of(score=[11, 99] + [10] * 200, max_score=[10] * 202))

    assert (mean(term), term.rows_left_out) == (1, {"score out of range": 1})


def test_missing_codes_and_outcome_words(reader):
    log = log_of(score=[0, 1, 1, "partly"] * 10 + [9, 9.0, 99, -1])

    with pytest.raises(DataError, match=r"missing_codes = \[-1, 9, 99\]") as refusal:
        reader.stage(log)
    [term] = reader.stage(log, missing_codes=[9, 99, -1], outcomes={"Partly": 0.5})
    assert "range" not in str(refusal.value)
    assert (mean(term), term.rows_left_out) == (0.625, {"not graded": 4})


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        (TRANSACTIONS, ["ann,P,1,x,1,odd,,a", "ann,P,1,x,2,CORRECT,,a", "bob,P,1,x,1,JIT,,a"]),
        (TIMED, ["ann,P,a,odd,2025-01-20 09:00", "ann,P,a,1,2025-01-20 09:01", "bob,P,a,0,2025-01-20 09:00"]),
    ],
)
def test_a_retry_does_not_stand_in_for_an_unreadable_attempt(tmp_path, header, rows):
    term = term_of(tmp_path, header, rows, max_bad_share=1)

    assert steps_of(term) == [("bob", "P", 0)]
    assert term.rows_left_out == {"unreadable score": 1, "a retry after an unreadable first attempt": 1}


def test_a_filled_column_wins_over_an_empty_one(reader):
    assert reader.rows("student_id,username,item,score,skill\n,ann,e,1,a\n") == [("ann", "e", 1, ["a"])]


def test_many_rows_a_student_are_no_gradebook(reader):
    log = "student,task,tries,seconds\n" + "".join(f"s{n // 9},{n},1,{n}\n" for n in range(90))

    with pytest.raises(DataError, match='no column "exercise"'):
        reader.stage(log)


@pytest.mark.parametrize("durations", [[41, 7, 19], [35000, 2100, 61000], ["1:41", "2:07", "3:19"]])
def test_durations_are_not_the_order_of_work(reader, durations):
    columns = {"student": ["a"] * 3, "exercise": list("xyz"), "time": durations}

    with pytest.raises(DataError, match="If that column holds durations"):
        reader.stage(log_of(**columns))
    dated = log_of(**columns, date=["2025-01-20"] * 3)
    assert reader.rows(dated, "time position") == [(datetime(2025, 1, 20), None)] * 3


def test_positions_that_start_again_in_each_file_are_no_order(tmp_path):
    header = "student,exercise,skill,score,position\n"

    again = term_of(tmp_path / "again", header, ["ann,P,a,1,1", "ann,Q,a,1,2"], ["ann,R,a,1,1"])
    onward = term_of(tmp_path / "onward", header, ["ann,P,a,1,1", "ann,Q,a,1,2"], ["ann,R,a,1,3"])

    assert (steps_of(again, "position"), steps_of(onward, "position")) == ([(None,)] * 3, [(1,), (2,), (3,)])


def test_an_order_that_starts_again_in_each_quiz_is_no_order(tmp_path):
    header, rows = "student,exercise,skill,score,order\n", ["ann,P,a,1,1", "ann,Q,a,1,2", "ann,R,a,1,1"]

    assert steps_of(term_of(tmp_path, header, rows), "position") == [(None,)] * 3
    assert steps_of(term_of(tmp_path, header, rows[:2]), "position") == [(1,), (2,)]


def test_a_fraction_in_a_heading_is_no_full_mark(reader):
    q_matrix = "exercise,skill\nAdd 1 / 2,a\nx/2,b\n"

    assert reader.column("student,Add 1 / 2,x/2\nann,1,1\n", "score", q_matrix=q_matrix) == [1, 1]


def test_rows_with_another_separator_are_not_notes(reader):
    with pytest.raises(DataError, match="too few cells"):
        reader.stage(UNTIMED + "a,e,s,1\n" * 300 + "a;e;s;1\n" * 30)


@pytest.mark.parametrize(
    ("cells", "skills"),
    [
        (["Solve |x| = a", "Graph |x| + b"], [["Solve |x| = a"], ["Graph |x| + b"]]),
        (["P(A|B)", "P(A|C)"], [["P(A|B)"], ["P(A|C)"]]),
        (["Fractions; adding", "Decimals"], [["Fractions; adding"], ["Decimals"]]),
        (["[1]", "[1, 2]", "[]"], [["1"], ["1", "2"], []]),
        (['["a, b", "\\u00e9"]', "['c']"], [["a, b", "é"], ["c"]]),
        (['{add,"long division"}', "{add}"], [["add", "long division"], ["add"]]),
        (['c("a", "b")', "a"], [["a", "b"], ["a"]]),
        (["[0, 1]", "Intervals"], [["[0, 1]"], ["Intervals"]]),
        (["Untagged", "None", "add"], [[], [], ["add"]]),
    ],
)
def test_skill_names_are_not_cut_or_kept_on_a_guess(reader, cells, skills):
    assert reader.column(log_of(skill=cells), "skills") == skills


def test_a_semicolon_that_may_separate_skills_is_a_question(reader):
    log = log_of(skill=["Fractions; adding", "Fractions; halving"])

    with pytest.raises(DataError, match='may be one skill or 2; set skill_separator = ";"'):
        reader.stage(log)
    assert reader.column(log, "skills", skill_separator="~~")[0] == ["Fractions; adding"]


@pytest.mark.parametrize(
    "q_matrix",
    [
        "item,Points,Mean,Sum,Total\ne1,1,1,0,1\ne2,1,0,1,1\ne3,1,1,1,2\n",
        "skill,e1,e2,e3\nMean,1,0,1\nSum,0,1,1\nTotal,1,1,2\n",
        "skill,exercise\nMean,e1\nSum,e2\nMean,e3\nSum,e3\n",
    ],
)
def test_skills_that_are_named_like_totals(reader, q_matrix):
    log = "student,exercise,score\na,e1,1\na,e2,1\na,e3,1\n"

    assert reader.column(log, "skills", q_matrix=q_matrix) == [["Mean"], ["Sum"], ["Mean", "Sum"]]


def test_the_dotted_names_of_r(reader):
    header = "Anon.Student.Id,Level..Unit.,Problem.Name,Step.Name,Outcome,KC..M.,KC.Category..M.,KC..M..1\n"

    assert reader.rows(header + "a,U,P,s,OK,x,no,y\n") == [("a", "Unit U / P", 1, ["x", "y"])]


def test_a_header_past_the_limit_is_named_as_such(reader):
    with pytest.raises(DataError, match="is on line 61, past the limit of 50"):
        reader.stage("a remark\n" * 60 + UNTIMED + "ann,P,a,1\n")


def test_a_step_that_is_repeated_for_each_skill(tmp_path):
    term = term_of(tmp_path, KDD, [f"ann,P,1,x,1,2025-01-20 09:00:00,{skill}" for skill in "ab"])

    assert steps_of(term, "skills score") == [(["a", "b"], 1)]


@pytest.mark.parametrize("attempts", [(1, 2, 1, 1), ("",) * 4])
def test_steps_without_a_name_stay_apart(tmp_path, attempts):
    work = zip(attempts, ["INCORRECT", "CORRECT", "CORRECT", "CORRECT"], "aaab", strict=True)
    rows = [f"ann,P,1,,{n},{outcome},2025-01-20 09:0{m},{kc}" for m, (n, outcome, kc) in enumerate(work)]

    assert steps_of(term_of(tmp_path, TRANSACTIONS, rows), "skills score") == [
        (["a"], 0),
        (["a"], 1),
        (["b"], 1),
    ]


def test_scaffolding_and_open_responses_are_left_out(tmp_path):
    header = ASSISTMENTS.replace("\n", ",original,answer_type\n")
    term = term_of(
        tmp_path, header, ["1,ann,P,0,a,1,algebra", "2,ann,Q,1,a,0,algebra", "3,ann,R,1,a,1,open_response"]
    )

    assert (steps_of(term), len(term.rows_left_out)) == ([("ann", "P", 0)], 2)


def sitting(seed):
    draw = random.Random(seed)
    return [f"{n},P{k},a,{draw.randint(0, 1)}" for n in range(20) for k in range(5)]


@pytest.mark.parametrize(
    ("overlaps", "steps", "students"), [("corrections", 100, 20), ("attempts", 200, 20), ("classes", 200, 40)]
)
def test_files_without_times_do_not_overwrite_each_other(tmp_path, overlaps, steps, students):
    with pytest.raises(DataError, match=r"the same student and exercise 100 times.*Set overlaps"):
        term_of(tmp_path, UNTIMED, sitting(1), sitting(2))

    answer = {"corrections": ["8.csv"]} if overlaps == "corrections" else {}
    found = steps_of(
        term_of(tmp_path, UNTIMED, sitting(1), sitting(2), overlaps=overlaps, **answer), "student"
    )

    assert (len(found), len(set(found))) == (steps, students)


def test_namesakes_in_a_gradebook_are_a_question(reader):
    log, q_matrix = "Name,e1,e2\nSam Lee,1,0\nAl Ng,1,1\nSam Lee,0,\n", "exercise,skill\ne1,a\ne2,b\n"

    with pytest.raises(DataError, match=r"lines 2 and 4 of log\.csv have the same name") as refusal:
        reader.stage(log, q_matrix=q_matrix)
    assert "Sam" not in str(refusal.value)
    assert len(steps_of(*reader.stage(log, q_matrix=q_matrix, overlaps="attempts"))) == 5
    assert len(steps_of(*reader.stage(log.replace("Name", "Username"), q_matrix=q_matrix))) == 5


def test_small_files_that_are_parsed_together_keep_their_own_lines(tmp_path):
    for name, rows in {"a": 'ann,"P\n1",a,1\nann,Q,a,odd\n', "b": "bob,P,a,1\nbob,Q,a,1\nbob,R\n"}.items():
        write(tmp_path / f"logs/{name}.csv", UNTIMED + rows)
    write(tmp_path / "logs/c.csv", UNTIMED + "cy,P,a,odd\ncy,Q,a,1")

    [term] = run(tmp_path, max_bad_share=1).terms

    assert [(item.name, item.rows) for item in term.inputs] == [("a.csv", 2), ("b.csv", 3), ("c.csv", 2)]
    assert sorted((tmp_path / "private/rejected.csv").read_text().splitlines()[1:]) == [
        'a.csv,4,unreadable score,"ann,Q,a,odd"',
        'b.csv,4,too few cells,"bob,R"',
        'c.csv,2,unreadable score,"cy,P,a,odd"',
    ]


def test_a_gradebook_that_is_exported_again_corrects_a_mark(tmp_path):
    term = term_of(tmp_path, UNTIMED, [*sitting(1), "0,Q,a,0"], [*sitting(1), "0,Q,a,1", "0,R,a,1"])

    assert term.rows_left_out == {"delivered twice": 100, "replaced by a correction": 1}


@pytest.mark.parametrize("written", ["1/20/2025 9:00", "1/20/2025"])
def test_a_copy_with_coarser_times_changes_nothing(tmp_path, written):
    rows = ["ann,P,a,0,2025-01-20 09:00:10", "ann,P,a,0,2025-01-20 09:00:40"]

    both = term_of(tmp_path / "both", TIMED, rows, [f"ann,P,a,0,{written}"] * 2)

    assert both.digest == term_of(tmp_path / "one", TIMED, rows).digest


def test_a_copy_without_leading_zeros_is_a_question(tmp_path):
    files = ["007,P,a,1"], ["7,P,a,1"]

    with pytest.raises(DataError, match="without their leading zeros"):
        term_of(tmp_path, UNTIMED, *files)
    counts = [
        len(steps_of(term_of(tmp_path, UNTIMED, *files, leading_zeros=way))) for way in ("ignore", "keep")
    ]
    assert counts == [1, 2]


def test_spellings_and_dates_are_decided_once_for_a_source(tmp_path):
    term = term_of(tmp_path, TIMED, ["ann,P,Fractions,1,05/01/2024"], ["bob,P,fractions,1,20/01/2024"])

    assert steps_of(term, "skills time") == [(["Fractions"], datetime(2024, 1, day)) for day in (20, 5)]


def test_files_that_are_parsed_apart_may_write_their_times_differently(tmp_path, monkeypatch):
    monkeypatch.setattr("prereqflow.sources.load._BUNDLE_BYTES", 1)
    term = term_of(tmp_path, TIMED, ["ann,P,a,1,2024-01-05 09:00"], ["bob,P,a,1,20/01/2024"], ["cy,P,a,1,"])

    assert steps_of(term, "time") == [(None,), (datetime(2024, 1, 20),), (datetime(2024, 1, 5, 9),)]


def test_two_sources_of_a_term_share_their_spellings(tmp_path):
    parts = [term_of(tmp_path / name, UNTIMED, [f"{name},P,{skill},1"]) for name, skill in ("aX", "bx")]

    assert len(set(map(str, steps_of(merge_terms(parts, tmp_path / "both.parquet"), "skills")))) == 1


COURSES = "course,student,exercise,skill,score\n"


@pytest.mark.parametrize(
    "rows", ["b,ann,P,a,1\nb,bob,P,a,odd\n", "b,ann,P,a,1\nb,bo", "b,ann,P,a,7\nb,bob,P,a,7\n"]
)
def test_a_refused_file_stops_only_the_terms_that_it_feeds(tmp_path, rows):
    write(tmp_path / "logs/sound.csv", COURSES + "a,ann,P,a,1\nb,cy,P,a,1\n")
    write(tmp_path / "logs/refused.csv", COURSES + rows)

    ingested = run(tmp_path)

    assert [term.course for term in ingested.terms] == ["a"]
    assert [(course, "refused.csv" in why) for course, _, why in ingested.refused] == [("b", True)]


@pytest.mark.parametrize("content", ["", COURSES + "b,ann,P,a,1\nc,ann,P,a,1\nc,bo"])
def test_a_refused_file_that_may_feed_any_term_stops_them_all(tmp_path, content):
    write(tmp_path / "logs/sound.csv", COURSES + "a,ann,P,a,1\n")
    write(tmp_path / "logs/refused.csv", content)

    with pytest.raises(DataError, match=r"refused\.csv is"):
        run(tmp_path)


def test_a_file_that_changes_while_it_is_read(tmp_path, monkeypatch):
    log, open_logs = write(tmp_path / "logs/a.csv", UNTIMED + "ann,P"), source.open_logs
    before = fingerprint(SourceSettings(paths=[log]))
    monkeypatch.setattr(
        source, "open_logs", lambda *a: (open_logs(*a), write(log, UNTIMED + "ann,P,a,1\n"))[0]
    )

    with pytest.raises(TransientError, match=r"a\.csv changed while"):
        run(tmp_path)
    assert fingerprint(SourceSettings(paths=[log])) != before


@pytest.mark.parametrize("is_query", [False, True])
def test_a_failed_write_is_not_a_failed_read(tmp_path, is_query):
    resource = pytest.importorskip("resource")
    log = write(tmp_path / "a.csv", marks(e=1))
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection:
        connection.execute("create table t as select 'a' student, 'e' exercise, 's' skill, 1 score")
    settings = {"query": "select * from t", "database": tmp_path / "a.db"} if is_query else {"paths": [log]}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(PrereqflowError, match="cannot write to the private folder"):
            ingest(SourceSettings(**settings), tmp_path / "private")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
