"""Given steps, expect matrices."""

import tomllib
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import settings as effort
from hypothesis import strategies as st

from prereqflow.errors import DataError
from prereqflow.matrices import build_matrices, read_matrices
from prereqflow.settings.matrix import MatrixSettings
from prereqflow.settings.operations import CheckSettings
from tests.sources.logs import select

SCHEMA = pa.schema(
    dict.fromkeys(["student", "problem", "step", "skills"], pa.string())
    | dict.fromkeys(["problem_view", "corrects", "incorrects", "position"], pa.int32())
    | {"score": pa.float64(), "time": pa.timestamp("us")}
)
NO_MINIMUMS = {"min_students_per_exercise": 1, "min_students_per_skill": 1}


def step(student, problem, skills, score, day=None, view=None, **more):
    time = datetime(2025, 1, day) if day else None
    names = {"student": student, "problem": problem, "problem_view": view, "skills": "\t".join(skills)}
    return names | {"score": score, "time": time} | more


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Gives the counts, the scores by student and exercise, and the frames."""
    folder = tmp_path_factory.mktemp("term [1]'s")

    def build(steps, limits=None, **settings):
        pq.write_table(pa.Table.from_pylist(steps, SCHEMA), folder / "steps[1].parquet")
        counts = build_matrices(
            folder / "steps[1].parquet",
            MatrixSettings(**NO_MINIMUMS | settings),
            folder / "t.db",
            limits=limits,
        )
        assert select(folder / "t.db", "select count(*) from steps") == [(len(steps),)] == [(counts.steps,)]
        scores = {(s, e): score for s, e, score in select(folder / "t.db", "from responses")}
        assert len(scores) == counts.responses
        return counts, scores, read_matrices(folder / "t.db")

    return build


def rows(frame):
    return list(frame.itertuples(index=False, name=None))


TWO_STEP_PROBLEM = [
    step("ann", "P", "a", 1, view=1, step="x", incorrects=0),
    step("ann", "P", "a", 0, view=1, step="y", incorrects=3),
    step("ann", "P", "ab", 1, view=2, step="z", incorrects=0),
    step("ann", "P", "", 0, view=2, step="done"),
    step("bob", "P", "ab", 0, view=1, step="z", incorrects=0),
]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {("ann", "P [a]"): 0.5, ("ann", "P [a + b]"): 1, ("bob", "P [a + b]"): 0}),
        ({"grain": "problem"}, {("ann", "P"): 2 / 3, ("bob", "P"): 0}),
        (
            {"grain": "problem_view"},
            {("ann", "P (view 1)"): 0.5, ("ann", "P (view 2)"): 1, ("bob", "P (view 1)"): 0},
        ),
        ({"grain": "problem", "score": "all_correct"}, {("ann", "P"): 0.5, ("bob", "P"): 0}),
        ({"grain": "problem", "score": "penalised"}, {("ann", "P"): 2 / 5, ("bob", "P"): 0}),
    ],
)
def test_grain_and_score(build, settings, expected):
    counts, scores, _ = build(TWO_STEP_PROBLEM, **settings)
    assert scores == expected
    assert counts.steps_left_out == {"no skill": 1}


def test_a_problem_needs_the_skills_of_all_its_steps(build):
    assert rows(build(TWO_STEP_PROBLEM, grain="problem")[2].q_matrix) == [("P", "a"), ("P", "b")]


@pytest.mark.parametrize("order", ["view", "day", "position"])
@pytest.mark.parametrize(("repeats", "score"), [("mean", 0.5), ("first", 0.1), ("last", 0.5), ("best", 0.9)])
def test_repeated_attempts(build, order, repeats, score):
    attempts = [step("ann", "P", "a", x, **{order: n}) for n, x in [(10, 0.5), (2, 0.1), (9, 0.9)]]
    counts, scores, _ = build([*attempts, step("bob", "P", "a", 0)], repeats=repeats)
    assert scores["ann", "P"] == score
    assert sum(counts.steps_left_out.values()) == (0 if repeats == "mean" else 2)


@pytest.mark.parametrize(("repeats", "score"), [("first", 0.5), ("last", 0.5), ("best", 1)])
def test_attempts_in_no_order_have_no_first_or_last(build, repeats, score):
    attempts = [step("ann", "P", "a", 0), step("ann", "P", "a", 1), step("bob", "P", "a", 0)]
    assert build(attempts, repeats=repeats)[1]["ann", "P"] == score


def test_rare_problems_are_pooled_by_skill_set(build):
    steps = [step(s, "common", "a", 1) for s in "xyz"] + [step(s, f"own {s}", "a", 0) for s in "xyz"]
    steps += [step("x", "another", "a", 1), step("x", "lone", "b", 1)]
    counts, scores, matrices = build(steps, min_students_per_exercise=3)
    assert rows(matrices.q_matrix) == [("Other problems [a]", "a"), ("common", "a")]
    assert scores["x", "Other problems [a]"] == 0.5
    assert counts.before == {"students": 3, "exercises": 6, "skills": 2}
    assert counts.steps_left_out == {"in an exercise with too few students": 1}
    assert list(counts.skills_left_out) == ["b"]


def test_minimum_counts_are_applied_until_all_hold(build):
    core = [step(s, e, "a", float(s == "ann")) for s in ("ann", "bob") for e in ("P", "Q")]
    # Each removal from this chain takes the next link below its minimum.
    links = [("ann", "R"), ("cy", "R"), ("cy", "S"), ("di", "S"), ("di", "T")]
    counts, scores, _ = build(
        core + [step(s, e, "a", 1) for s, e in links],
        min_students_per_exercise=2,
        min_exercises_per_student=2,
    )
    assert set(scores) == {(s, e) for s in ("ann", "bob") for e in ("P", "Q")}
    assert counts.steps_left_out == {
        "in an exercise with too few students": 3,
        "by a student with too few exercises": 2,
    }


def test_a_skill_is_left_out_for_its_size_and_never_for_its_scores(build):
    answers = {"easy": [1, 1], "hard": [0, 0], "flat": [0.5, 0.5], "rare": [1], "fair": [0, 1]}
    steps = [step(f"s{i}", k, [k], x) for k, xs in answers.items() for i, x in enumerate(xs)]
    counts, _, matrices = build(steps, min_students_per_skill=2)
    assert rows(matrices.q_matrix) == [(k, k) for k in ("easy", "fair", "flat", "hard")]
    assert counts.skills_left_out == {"rare": "fewer than 2 students (min_students_per_skill)"}


@pytest.mark.parametrize("steps", [[], [step("ann", "P", "", 1)], [step("ann", "P", "a", 1, day=1)]])
def test_thin_data_gives_empty_tables_and_no_error(build, steps):
    counts, _, matrices = build(steps, min_students_per_exercise=10)
    assert (counts.students, counts.exercises, counts.skills, counts.density) == (0, 0, 0, 0)
    assert sum(counts.steps_left_out.values()) == len(steps)
    assert matrices.responses.empty and matrices.q_matrix.empty and matrices.ordered.empty


def test_renames_merges_and_exclusions(build):
    problems = {"P": ["old"], "Q": ["b", "c"], "R": ["b", "x"], "S": ["x"]}
    steps = [step(f"s{x}", problem, skills, x) for problem, skills in problems.items() for x in (0, 1)]
    settings = {
        "rename_skills": {"old": "=1+1"},
        "merge_skills": {"a'b": ["b", "c"]},
        "exclude_skills": ["x"],
    }
    counts, _, matrices = build(steps, **settings)
    assert rows(matrices.q_matrix) == [("P", "=1+1"), ("Q", "a'b"), ("R", "a'b")]
    assert counts.steps_left_out == {"only excluded skills": 2}
    assert (counts.skills_left_out, counts.warnings) == ({"x": "excluded (exclude_skills)"}, [])


@pytest.mark.parametrize(
    "settings",
    [{"rename_skills": {"AREA": "b"}}, {"merge_skills": {"b": ["AREA"]}}, {"exclude_skills": ["AREA"]}],
)
def test_an_entry_that_matches_no_skill_is_reported(build, settings):
    [warning] = build([step("ann", "P", ["Area"], 1)], **settings)[0].warnings
    assert all(words in warning for words in (*settings, "'AREA'", "did you mean 'Area'"))


def test_exercise_names_never_collide(build):
    tagged = [("P", ["a"]), ("P", ["a", "b"]), ("P", ["a + b"]), ("P [a]", ["a"]), ("P [a] #1", ["a"])]
    counts, _, matrices = build(
        [step(f"s{x}", problem, skills, x) for problem, skills in tagged for x in (0, 1)]
    )
    assert counts.exercises == matrices.q_matrix["exercise"].nunique() == 5


def test_ordered_responses_keep_every_attempt_and_tie_what_the_log_does_not_order(build):
    days = {"ann": (2, 1), "tie": (1, 1), "untimed": (1, None)}
    steps = [
        step(s, k, k, float(s == "ann"), day) for s in days for k, day in zip("ab", days[s], strict=True)
    ]
    assert sorted(rows(build([*steps, step("ann", "a", "a", 0, day=9)])[2].ordered)) == [
        (0, "a", 0, 3),
        (0, "a", 1, 2),
        (0, "b", 1, 1),
        (1, "a", 0, 1),
        (1, "b", 0, 1),
        (2, "a", 0, 1),
    ]


@pytest.mark.parametrize(("positions", "expected"), [((70, 9), [2, 1, 2, 1]), ((None, None), [])])
def test_ordered_responses_without_times(build, positions, expected):
    steps = [step(f"s{x}", k, k, x, position=n) for x in (0, 1) for k, n in zip("ab", positions, strict=True)]
    assert [row[3] for row in sorted(rows(build(steps)[2].ordered))] == expected


def test_the_steps_of_one_view_share_a_position(build):
    work = [("P", 1, "a"), ("P", 1, "b"), ("P", 1, "a"), ("Q", 1, "b"), ("P", 2, "b")]
    steps = [
        step(f"s{x}", problem, skill, x, day=n + 1, view=view) | {"step": str(n)}
        for x in (0, 1)
        for n, (problem, view, skill) in enumerate(work)
    ]
    first = [row[1::2] for row in sorted(rows(build(steps)[2].ordered)) if row[0] == 0]
    assert first == [("P [a]", 1), ("P [b]", 1), ("P [b]", 3), ("Q", 2)]


def test_a_bare_date_is_not_put_before_the_times_of_its_day(build):
    times = {"dated": (2,), "morning": (2, 9), "noon": (2, 12), "earlier": (1,), "later": (3,)}
    steps = [
        step(f"s{x}", name, "a", x, time=datetime(2025, 1, *t)) for x in (0, 1) for name, t in times.items()
    ]
    ordered = build(steps)[2].ordered
    in_order = ordered[ordered["student"] == 0].sort_values("position")["exercise"]
    assert list(in_order) == ["earlier", "morning", "noon", "later"]


def test_a_bare_date_is_not_the_first_attempt_of_its_day(build):
    attempts = [
        step("ann", "P", "a", x, time=datetime(2025, 1, *t)) for x, t in [(0, (2,)), (1, (2, 9)), (1, (3,))]
    ]
    assert build([*attempts, step("bob", "P", "a", 0)], repeats="first")[1]["ann", "P"] == 0.5


def course_of(skills, students):
    return [step(f"s{s}", f"P{k}", [f"k{k}"], s % 2) for k in skills for s in range(students)]


@pytest.mark.parametrize(
    ("limit", "settings", "message"),
    [
        ("max_skills", {}, "at least 4 skills is past the limit of 3"),
        ("max_exercises", {}, "at least 4 exercises is past the limit of 3"),
        ("max_skills", {"grain": "problem"}, "^4 skills is past the limit of 3"),
    ],
)
def test_a_course_past_a_limit_is_refused_as_soon_as_that_is_certain(build, limit, settings, message):
    with pytest.raises(DataError, match=message):
        build(course_of(range(4), 20), CheckSettings(**{limit: 3}), **settings)


def test_what_the_minimum_counts_leave_out_counts_against_no_limit(build):
    steps, limits = course_of("ab", 20) + course_of("cd", 9), CheckSettings(max_skills=2, max_exercises=2)
    assert build(steps, limits, min_students_per_skill=10)[0].skills == 2


def test_the_papers_preparation_of_algebra(build):
    paper = tomllib.loads((Path(__file__).parents[2] / "deploy/algebra_2005_2006.toml").read_text())["matrix"]
    isolate, parens = (
        "[SkillRule: Isolate positive; x+a=b]",
        "[SkillRule: Eliminate Parens; {CLT nested; CLT}]",
    )
    steps = [
        step("untagged", "P", tags, 1, view=1, corrects=1, incorrects=0) for tags in ([isolate], ["Other"])
    ]
    for i in range(36):
        steps += [
            step(f"s{i}", "P", [isolate], 1, view=1, corrects=1, incorrects=0),
            step(f"s{i}", "P", [parens], 0, view=1, corrects=0, incorrects=i % 4),
            step(f"s{i % 35}", "P", [parens], i % 2, view=2, corrects=1, incorrects=0),
        ]
    counts, scores, matrices = build(steps, **paper)
    assert rows(matrices.q_matrix) == [("P (view 1)", "Remove constant")]
    assert (counts.students, scores["s3", "P (view 1)"]) == (36, 1 / 4)
    assert counts.steps_left_out == {
        "no skill": 1,
        "in a problem with an untagged step": 1,
        "in an exercise with too few students": 36,
    }


any_step = st.builds(
    step,
    st.sampled_from(["7", "007", "9", "10"]),
    st.sampled_from("PQR"),
    st.sampled_from(["", "a", "b", "ab", "c"]),
    st.sampled_from([0, 0.1, 0.2, 1 / 3, 0.7, 1]),
    day=st.sampled_from([None, 1, 2]),
    view=st.sampled_from([None, 1, 2]),
    incorrects=st.sampled_from([None, 0, 2]),
)
any_settings = st.fixed_dictionaries(
    {
        "grain": st.sampled_from(["problem_skills", "problem", "problem_view"]),
        "score": st.sampled_from(["first_attempt", "all_correct", "penalised"]),
        "repeats": st.sampled_from(["mean", "first", "last", "best"]),
        "min_students_per_exercise": st.integers(1, 3),
        "min_exercises_per_student": st.integers(1, 2),
    }
)


@effort(max_examples=15)
@given(st.lists(any_step, min_size=20, max_size=50), any_settings, st.randoms())
def test_any_order_of_steps_gives_the_same_sound_matrices(build, steps, settings, random):
    counts, scores, matrices = build(steps, **settings)
    again_counts, again_scores, again = build(random.sample(steps, len(steps)), **settings)
    assert (counts, scores) == (again_counts, again_scores)
    assert all(
        sorted(rows(frame)) == sorted(rows(vars(again)[name])) for name, frame in vars(matrices).items()
    )

    responses = matrices.responses
    assert responses["score"].between(0, 1).all()
    assert set(responses["exercise"]) == set(matrices.q_matrix["exercise"])
    assert (responses["exercise"].value_counts() >= settings["min_students_per_exercise"]).all()
    assert (responses["student"].value_counts() >= settings["min_exercises_per_student"]).all()
