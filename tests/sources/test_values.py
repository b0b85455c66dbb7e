"""Scores, times, ids and skill names as they are written."""

from datetime import datetime

import pytest

from prereqflow.errors import DataError
from tests.sources.files import as_csv


def log_of(**columns):
    """A long table with the given columns, and one student a row."""
    size = len(next(iter(columns.values())))
    usual = {"student": [f"s{n:03}" for n in range(size)], "exercise": ["e"] * size}
    columns = usual | {"score": [1] * size, "skill": ["add"] * size} | columns
    return as_csv([columns, *zip(*columns.values(), strict=True)], ";")


def test_spellings_of_a_score(reader):
    written = {
        **{"1.0": 1, "0,25": 0.25, "5E-01": 0.5, " 1 ": 1, "85%": 0.85, "3/4": 0.75, "\uff11": 1},
        **{"TRUE": 1, "Correct.": 1, "no": 0, "hint": 0, "": None, "n/a": None, "NaN": None, "EX": None},
    }

    assert reader.column(log_of(score=list(written)), "score") == list(written.values())


@pytest.mark.parametrize(
    "scores", [["500", "1,500"], ["500.0", "1,500.0"], ["500,0", "1.500"], ["500", "1 500"], ["25%", "3/4"]]
)
def test_thousands_with_a_full_mark(reader, scores):
    assert reader.column(log_of(score=scores), "score", score_scale=2000) == [0.25, 0.75]


def test_three_decimals_after_a_comma(reader):
    assert reader.column(log_of(score=["1,000", "0,250"]), "score") == [1, 0.25]


@pytest.mark.parametrize(
    ("scale", "expected"),
    [(100, [0.2, 0.4, 0.9, 0.01, 0.03]), ("range", [0, 2 / 7, 1, 0, 1]), ("above-mean", [0, 0, 1, 0, 1])],
)
def test_scales(reader, scale, expected):
    log = log_of(score=[20, 40, 90, 1, 3], exercise=list("aaabb"))

    assert reader.column(log, "score", score_scale=scale) == pytest.approx(expected)


def test_scores_without_a_scale_are_refused(reader):
    # The one exercise out of 2 is far under the share of bad rows, which would have dropped its best scores.
    log = log_of(score=[1] * 500 + [2, 2, 1], exercise=["a"] * 500 + ["b"] * 3)

    with pytest.raises(DataError, match=r"scores from 1 to 2, not from 0 to 1.*score_scale"):
        reader.stage(log)


def test_one_stray_score_is_a_bad_row(reader):
    [log] = reader.stage(log_of(score=[1] * 200 + [11]))

    assert log.rows_left_out == {"score out of range": 1}


def test_a_heading_that_says_per_cent(reader):
    assert reader.column(log_of(score=[50, 80, 1]).replace("score", "Score (%)"), "score") == [0.5, 0.8, 0.01]


def test_a_maximum_that_is_written_once(reader):
    assert reader.column(log_of(score=[3, 1], max_score=[4, ""]), "score") == [0.75, 0.25]


def test_spellings_of_a_time(reader):
    local = [
        "2007-05-22 21:10:00.0",
        "2007-05-22T21:10",
        "5/22/2007 21:10",
        "05/22/07 9:10 PM",
        "2007/05/22 21:10",
    ]
    local += ["22 May 2007 21:10", "Tue, May 22, 2007 9:10:00 pm", "22-May-07 21:10", "39224.8819444"]
    local += ["2007-05-22 21:10:00 EDT", "20070522T211000"]
    instants = ["2007-05-23T01:10:00Z", "2007-05-23 06:40+05:30", "1179882600", "1179882600000"]

    times = reader.column(log_of(time=[*local, *instants, ""]), "time", time_zone="America/New_York")

    assert times == [datetime(2007, 5, 22, 21, 10)] * 15 + [None]


@pytest.mark.parametrize(
    ("written", "order", "first"),
    [
        (["01/02/2024", "13/02/2024"], None, datetime(2024, 2, 1)),
        (["01/02/24 12:05 AM", "02/13/24"], None, datetime(2024, 1, 2, 0, 5)),
        (["01.02.2024"], None, datetime(2024, 2, 1)),
        (["01/01/2024"], None, datetime(2024, 1, 1)),
        (["20240102"], None, datetime(2024, 1, 2)),
        (["01/02/2024"], None, datetime(2024, 1, 2)),
        (["01/02/2024"], "day-first", datetime(2024, 2, 1)),
        (["24-01-30", "24-02-02"], "year-first", datetime(2024, 1, 30)),
        (["24-01-24", "25-01-24", "02-02-24"], None, datetime(2024, 1, 24)),
    ],
)
def test_day_first_or_month_first(reader, written, order, first):
    assert reader.column(log_of(time=written), "time", date_order=order)[0] == first


def test_a_short_year_that_may_come_first_is_not_guessed(reader):
    with pytest.raises(DataError, match="24-01-30, may start with the year"):
        reader.stage(log_of(time=["24-01-30", "24-01-31", "24-02-02"]))


def test_dates_both_ways_round_are_refused(reader):
    with pytest.raises(DataError, match=r"month first \(02/13/2024\) and with the day first \(13/02/2024\)"):
        reader.stage(log_of(time=["13/02/2024", "02/13/2024"]))


def test_a_time_that_counts_up_is_a_position(reader):
    log = log_of(student=["a", "a"], exercise=["x", "y"], time=[2, 1])

    assert reader.rows(log, "problem time position") == [("x", None, 2), ("y", None, 1)]


def test_a_time_that_is_a_duration_is_refused_until_left_unread(reader):
    log = log_of(student=["a", "a"], exercise=["x", "y"], time=[12, 12])

    with pytest.raises(DataError, match=r'unreadable time, first on line 2.*columns = \{ time = "" \}'):
        reader.stage(log)
    assert reader.column(log, "time", columns={"time": ""}) == [None, None]


def test_ids_stay_text(reader):
    ids = sorted(["9", "10", "007", "7", "1e5", "100000", "1.0", "1.10", "aB", "Ab", "NA"])

    assert sorted(reader.rows(log_of(student=ids, exercise=ids), "student problem")) == [(n, n) for n in ids]


def test_a_column_of_whole_numbers_with_a_point(reader):
    log = log_of(student=["7.0", "8.0"], exercise=["1.0", "2.0"], term=["2024.0"] * 2)

    assert reader.rows(log, "student problem term") == [("7", "1", "2024"), ("8", "2", "2024")]


def test_skill_names_survive(reader):
    names = ["denom (10^n)-1", "a'b", "<b>", "=1+1", "x²", "x2", "a;b, c", "{{ x }}", "\\d", "分数", "Na"]

    assert reader.column(log_of(skill=names), "skills") == [[name] for name in names]


@pytest.mark.parametrize(
    ("cells", "settings", "last"),
    [
        (["a~~"], {}, ["a"]),
        (["b~~ a ~~b"], {}, ["a", "b"]),
        (["a", "b", "c", "a; b", "c;a"], {}, ["a", "c"]),
        (["a", "b", "c", "a|b", "b|c"], {}, ["b", "c"]),
        (["[R; {a; b}]", "[S; {a; c}]"], {}, ["[S; {a; c}]"]),
        (["Find X", "Find X, any form"], {}, ["Find X, any form"]),
        (["a", '["a","b"]'], {}, ["a", "b"]),
        (["a", "['b', 'a']"], {}, ["a", "b"]),
        (["a", '{a,"b c"}'], {}, ["a", "b c"]),
        (["a", '["a","b"]', "[0, 1]"], {}, ["[0, 1]"]),
        (["a+b"], {"skill_separator": "+"}, ["a", "b"]),
        (["a", "b", "a, b"], {"skill_separator": "~~"}, ["a, b"]),
        (["Euclid's rule", "Euclid's rule", "EUCLID\u2019S  RULE."], {}, ["Euclid's rule"]),
        (["é", "e\u0301"], {"match_case": True}, ["é"]),
        (["a", "a", "A"], {"match_case": True}, ["A"]),
    ],
)
def test_cells_of_skills(reader, cells, settings, last):
    assert reader.column(log_of(skill=cells), "skills", **settings)[-1] == last


def test_a_comma_that_may_separate_skills_is_a_question(reader):
    with pytest.raises(DataError, match=r'"a, b" in log\.csv may be one skill or 2; set skill_separator'):
        reader.stage(log_of(skill=["a", "b", "a, b"]))


def test_a_course_has_one_spelling(reader):
    log = log_of(course=["Algebra", "Algebra", "ALGEBRA", "algebra."])

    assert set(reader.column(log, "course")) == {"Algebra"}
