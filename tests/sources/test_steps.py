"""Given rows, expect steps: roll-ups, copies and corrections."""

import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prereqflow.errors import DataError
from prereqflow.sources import merge_terms
from tests.sources.logs import run, steps_of, write

TRANSACTIONS = "Anon Student Id,Problem Name,Problem View,Step Name,Attempt At Step,Outcome,Time,KC (M)\n"
KDD = (
    "Anon Student Id,Problem Name,Problem View,Step Name,Correct First Attempt,First Transaction Time,KC(M)\n"
)
TIMED = "student,exercise,skill,score,time\n"
UNTIMED = "student,exercise,skill,score\n"
ASSISTMENTS = "order_id,user_id,problem_id,correct,skill_name\n"


def term_of(folder, header, *files, **settings):
    """The one course term of some files, which are named 9.csv, 8.csv and so on."""
    for age, rows in enumerate(files):
        write(folder / "logs" / f"{9 - age}.csv", header + "".join(f"{row}\n" for row in rows))
    [term] = run(folder, **settings).terms
    return term


def test_transactions_roll_up_as_datashop_rolls_them_up(tmp_path):
    first_night = ["ann,P,1,x,,STUDY,2025-01-20 09:00:00,a", "ann,P,1,x,9,HINT,2025-01-20 09:00:01,a"]
    second_night = [
        "ann,P,1,x,11,CORRECT,2025-01-20 09:00:03,a",
        "ann,P,1,x,10,INCORRECT,2025-01-20 09:00:01,a",
        "ann,P,2,x,1,CORRECT,2025-01-21 09:00:00,a",
    ]
    term = term_of(tmp_path, TRANSACTIONS, first_night, second_night)
    assert steps_of(term, "problem_view score corrects incorrects") == [(1, 0, 1, 1), (2, 1, 1, 0)]
    assert term.rows_left_out == {"not graded": 1, "a later attempt at a step": 2}

    header = KDD.replace("Correct First Attempt", "First Attempt,Corrects,Incorrects")
    rollup = ["ann,P,1,x,hint,1,1,2025-01-20 09:00:01,a", "ann,P,2,x,correct,1,0,2025-01-21 09:00:00,a"]
    assert term_of(tmp_path / "rollup", header, rollup).digest == term.digest


def test_the_rows_of_a_multi_skill_response_are_one_step_even_across_files(tmp_path):
    term = term_of(tmp_path, ASSISTMENTS, ["1,ann,P,0,a", "2,ann,P,0,a", "2,ann,P,0,b"], ["1,ann,P,0,b"])
    assert steps_of(term, "position skills") == [(1, ["a", "b"]), (2, ["a", "b"])]
    assert term.rows_left_out == {"another skill of one response": 2}


def test_a_roll_up_in_batches_gives_the_same_steps(tmp_path, monkeypatch):
    rows = [f"s{i},P,{skill},{i % 2}" for i in range(10) for skill in "ab"]
    whole = term_of(tmp_path / "whole", UNTIMED, rows)
    monkeypatch.setattr("prereqflow.sources.merge._BATCH_ROWS", 7)
    batched = term_of(tmp_path / "batched", UNTIMED, rows)
    assert (len(steps_of(batched)), batched.digest) == (10, whole.digest)


def test_a_second_row_for_a_skill_starts_a_second_response(tmp_path):
    term = term_of(tmp_path, UNTIMED, ["ann,P,a,1", "ann,P,b,0", "ann,P,a,0", "ann,P,b,1"])
    assert steps_of(term, "skills score") == [(["a", "b"], 0), (["a", "b"], 1)]


def test_scores_that_differ_by_skill_do_not_split_a_response(tmp_path):
    """Otherwise a student's score would decide which exercise it is counted under."""
    term = term_of(tmp_path, UNTIMED, ["ann,P,a,1", "ann,P,b,0", "bob,P,a,1", "bob,P,b,1"])
    assert steps_of(term, "skills score") == [(["a", "b"], 0.5), (["a", "b"], 1)]


@pytest.mark.parametrize(
    ("header", "rows", "steps"),
    [
        (UNTIMED, ["ann,P,a,1"] * 2, 2),
        (TIMED, ["ann,P,a,1,2025-01-20"] * 2, 2),
        (TIMED, ["ann,P,a,1,2025-01-20 09:00:00"] * 2, 1),
        (TIMED, ["ann,P,a,1,2025-01-20 09:00:00", "ann,P,a,1,2025-01-20 09:00:01"], 2),
        (KDD, ["ann,P,1,x,1,,a"] * 2, 1),
        (KDD, ["ann,P,1,x,1,,a", "ann,P,2,x,1,,a"], 2),
        (ASSISTMENTS, ["1,ann,P,1,a"] * 2, 1),
        (UNTIMED, ["7,P,a,1", "007,P,a,1", "1e5,P,a,1", "100000,P,a,1"], 4),
    ],
)
def test_equal_rows_in_a_file_are_repeats_unless_they_name_one_event(tmp_path, header, rows, steps):
    assert len(steps_of(term_of(tmp_path, header, rows))) == steps


def test_a_second_delivery_keeps_true_repeats_and_adds_none(tmp_path):
    term = term_of(tmp_path, UNTIMED, ["ann,P,a,0"] * 2, ["ann,P,a,0"] * 2 + ["ann,P,a,1"])
    assert steps_of(term, "score") == [(0,), (0,), (1,)]
    assert term.rows_left_out == {"delivered twice": 2}


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (TIMED, "ann,P,a,{},2025-01-20 09:00:00"),
        (KDD, "ann,P,1,x,{},2025-01-20 09:00:00,a"),
        (ASSISTMENTS, "1,ann,P,{},a"),
    ],
)
@pytest.mark.parametrize(("old", "new"), [(0, 1), (1, 0)])
def test_the_settings_name_a_file_that_corrects_a_row(tmp_path, header, row, old, new):
    files = [row.format(old), row.format(1).replace("ann", "bob")], [row.format(new)]

    with pytest.raises(DataError, match=r"disagree on 1 of the same responses.*corrections = \["):
        term_of(tmp_path, header, *files)
    term = term_of(tmp_path, header, *files, corrections=["8.csv"])

    assert steps_of(term) == [("ann", "P", new), ("bob", "P", 1)]
    assert term.rows_left_out == {"replaced by a correction": 1}


def week(days, wrong=()):
    return TIMED + "".join(f"ann,P,a,{int(day not in wrong)},2025-01-{day} 09:00\n" for day in days)


@pytest.mark.parametrize("touched", ["old.csv", "new.csv"])
@pytest.mark.parametrize("later", [range(10, 20), range(12, 20)], ids=["cumulative", "rolling"])
def test_the_export_that_goes_on_corrects_whichever_is_touched(tmp_path, touched, later):
    write(tmp_path / "logs/old.csv", week(range(10, 16), wrong=[13]))
    write(tmp_path / "logs/new.csv", week(later))
    os.utime(tmp_path / "logs" / touched, (4e9, 4e9))

    assert steps_of(run(tmp_path).terms[0], "score") == [(1,)] * 10


@pytest.mark.parametrize("days", [range(10, 20), range(12, 17)], ids=["as long", "a part"])
def test_a_regrade_is_never_overruled_on_a_guess(tmp_path, days):
    write(tmp_path / "logs/export 9.csv", week(range(10, 20), wrong=[13]))
    write(tmp_path / "logs/export 10.csv", week(days))

    with pytest.raises(DataError, match="do not show which is the later export"):
        run(tmp_path)
    assert steps_of(run(tmp_path, corrections=["export *"]).terms[0], "score") == [(1,)] * 10


def test_a_blank_outcome_corrects_nothing(tmp_path):
    assert steps_of(term_of(tmp_path, KDD, ["ann,P,1,x,1,,a"], ["ann,P,1,x,,,a"])) == [("ann", "P", 1)]


def test_a_copy_whose_times_a_spreadsheet_cut_counts_once(tmp_path):
    term = term_of(tmp_path, KDD, ["ann,P,1,x,1,2025-01-20 09:00:42,a"], ["ann,P,1,x,1,1/20/2025 9:00,a"])
    assert term.rows_left_out == {"delivered twice": 1}


def test_sources_that_feed_one_term_merge_to_the_steps_of_one_source(tmp_path):
    rows = ["ann,P,a,0", "ann,P,a,0", "bob,P,a,1", "cy,P,a,1"]
    parts = [term_of(tmp_path / "a", UNTIMED, rows[:3]), term_of(tmp_path / "b", UNTIMED, rows[2:])]
    merged = merge_terms(parts, tmp_path / "merged" / "steps.parquet")
    assert (len(steps_of(merged)), merged.rows_left_out) == (4, {"delivered twice": 1})
    assert merged.digest == term_of(tmp_path / "c", UNTIMED, rows).digest


def test_the_digest_is_the_one_that_published_versions_hold(tmp_path):
    """It rests on DuckDB's `hash`. A release that changed that would give every course term a new version."""
    term = term_of(tmp_path, KDD, ["ann,A problem with a long name,1,x,1,2025-01-20 09:00:42,a~~b"])
    assert term.digest.startswith("001d40caa9480035")


events = st.dictionaries(
    st.tuples(st.sampled_from(["7", "007"]), st.sampled_from("PQ"), st.integers(1, 2), st.integers(1, 3)),
    st.sampled_from(["CORRECT", "INCORRECT", "HINT"]),
    min_size=4,
)


@settings(max_examples=8)
@given(events, st.randoms())
def test_any_overlapping_exports_of_a_log_give_its_first_attempts(outcomes, random):
    rows = [
        f"{s},{p},{view},x,{n},{outcome},2025-01-20 09:00:00,a"
        for (s, p, view, n), outcome in outcomes.items()
    ]
    random.shuffle(rows)
    cut = random.randrange(1, len(rows))
    exports = [rows[:cut], random.sample(rows, 3), rows[cut:]]
    first = {key[:3]: outcome == "CORRECT" for key, outcome in sorted(outcomes.items(), reverse=True)}
    with tempfile.TemporaryDirectory() as folder:
        term = term_of(Path(folder), TRANSACTIONS, *exports, leading_zeros="keep")
        assert set(steps_of(term, "student problem problem_view score")) == {
            (*k, x) for k, x in first.items()
        }
        assert term.rows_left_out["delivered twice"] == 3
        assert term.digest == term_of(Path(folder) / "whole", TRANSACTIONS, rows).digest


def timed(student, exercise, day, hour):
    return [
        f"{student(s)},{exercise(e)},k{e},{(s + e + hour) % 2},2026-03-{day:02} {hour:02}:{s:02}:1{e}"
        for s in range(1, 6)
        for e in range(3)
    ]


@pytest.mark.parametrize(
    ("student", "exercise", "day", "question"),
    [
        (str, "sum {}".format, 20, '"classes" if each numbers its own'),
        ("ann{}".format, "Q. {}".format, 27, "names of their own"),
        (str, "sum {}".format, 27, None),
        ("ann{}".format, "sum {}".format, 20, None),
    ],
)
def test_timed_files_whose_names_may_mean_others_are_asked_about(tmp_path, student, exercise, day, question):
    header = "student,exercise,skill,score,time\n"
    files = timed(student, exercise, 20, 9), timed(student, exercise, day, 14)
    if question:
        with pytest.raises(DataError, match=question):
            term_of(tmp_path / "asked", header, *files)
    answer = {"overlaps": "attempts"} if question else {}
    assert len(steps_of(term_of(tmp_path / "read", header, *files, **answer))) == 30
