"""The filter against exact inference, and the layer against what was planted."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from prereqflow.methods.students import prediction
from prereqflow.results.graph import MIN_STUDENTS_SHOWN
from prereqflow.results.prediction import Predictor
from tests.graphs import complete_graph
from tests.methods.cohorts import graph_of, matrices_of

TAGS = pd.DataFrame({"exercise": ["a", "b", "c", "ab", "ab"], "skill": [*"abcab"]})
PLAIN = complete_graph([], "abc")
PLAIN = replace(
    PLAIN,
    skills=PLAIN.skills.assign(ease=0.4, ability_loading=0.7, standing_deviation=0.9),
    exercises=PLAIN.exercises.head(0),
)


def every_answer(graph, log, tags=TAGS):
    predictor = Predictor.of(graph, matrices_of(log, tags))
    work = predictor.work
    return predictor.chances(
        prediction.questions_on(work, np.arange(len(work.score)), work.exercise), first=False
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_filter_is_near_the_exact_posterior(seed):
    rng = np.random.default_rng(seed)
    log = pd.DataFrame({"student": 0, "exercise": rng.choice([*"abc"], 14), "position": range(14)})
    log["score"] = 1.0 * (rng.random(14) < rng.random())
    chances = expit(0.4 + rng.normal(0, 0.7, (100_000, 1)) + rng.normal(0, 0.9, (100_000, 3)))
    weight, exact = np.ones(len(chances)), []
    for exercise, score in zip(log["exercise"], log["score"], strict=True):
        chance = chances[:, "abc".index(exercise)]
        exact.append(np.average(chance, weights=weight))
        weight *= chance if score else 1 - chance
    np.testing.assert_allclose(every_answer(PLAIN, log), exact, atol=0.025)


@pytest.fixture(scope="module")
def course():
    """Those who come to c from a meet it as review, and those from b cold. Three come from d."""
    rng, rows = np.random.default_rng(0), []
    for student, ability in enumerate(rng.normal(0, 0.7, 600)):
        before = "d" if student < 3 else "ab"[student % 2]
        for position, skill in enumerate(before * 4 + "c" * 4 + "d" * 2):
            shift = (position == 4) * (1.2 if before == "a" else -1.2)
            rows.append((student, skill, float(rng.random() < expit(ability + shift)), position))
    log = pd.DataFrame(rows, columns=["student", "exercise", "score", "position"])
    return graph_of(log, pd.DataFrame({"exercise": [*"abcd"], "skill": [*"abcd"]})), log


def test_a_first_attempt_is_foretold_by_the_way_that_the_student_came(course):
    graph, log = course
    predictor = Predictor.of(graph, matrices_of(log.query("position < 4 and student >= 4"), TAGS))
    students = np.arange(len(predictor.students))
    chance = predictor.chances_now(students, np.full(len(students), 2), first=True)
    assert [chance[::2].mean(), chance[1::2].mean()] == pytest.approx([0.75, 0.25], abs=0.07)


def test_a_way_that_few_took_has_no_row(course):
    rows = course[0].transitions
    assert rows[["before", "skill"]].sum(axis=1).tolist() == ["ac", "bc", "cd"]
    assert rows["students"].min() >= MIN_STUDENTS_SHOWN


def test_no_answer_is_foretold_from_its_own_problem_or_a_later_one(course):
    log = pd.DataFrame(
        {
            "student": 0,
            "exercise": ["a", "a", "ab", "b", "c", "b"],
            "score": 1.0,
            "position": [1, 2, 2, 2, 3, 4],
        }
    )
    right, wrong = (every_answer(course[0], x) for x in (log, log.assign(score=[1.0, 0, 0, 0, 0, 0])))
    assert (right[:4] == wrong[:4]).all() and (right[4:] > wrong[4:]).all()


def test_a_students_chances_do_not_depend_on_the_others_or_on_the_blocks(course, monkeypatch):
    graph, log = course
    alone = every_answer(graph, log[log["student"] == 599])
    monkeypatch.setattr("prereqflow.results.prediction._BLOCK", 37)
    np.testing.assert_allclose(every_answer(graph, log)[-len(alone) :], alone)
