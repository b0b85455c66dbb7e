"""Finding mistagged exercises and wrong keys, and saying when that cannot be done."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from prereqflow.methods.cohort import make_cohort
from prereqflow.methods.interface import TagVerdict
from prereqflow.methods.students.discrimination import correlation_with, regress
from prereqflow.methods.students.levels import find_levels
from prereqflow.methods.students.regrouping import regroup
from prereqflow.methods.students.tagging import judge_tags
from prereqflow.methods.study import Sample
from prereqflow.settings.methods import SearchSettings
from prereqflow.simulate import simulate
from prereqflow.simulate.mistag import mistag


def levels_of(*frames):
    cohort = make_cohort(*frames)
    return find_levels(cohort, Sample(cohort, SearchSettings()).standings.model)


def judge(*frames):
    levels = levels_of(*frames)
    cohort = levels.cohort
    tagging = judge_tags(levels, np.ones(cohort.n_exercises, dtype=bool))
    suggested = zip(cohort.exercises, tagging.suggested, strict=True)
    return {name: cohort.skills[k] for name, k in suggested if k >= 0}, set(tagging.verdict)


def lessons(seed, *, shuffled=False, standing=0.0, students=120):
    """Eight skills of ten exercises. A student takes one skill at a time, unless the work is shuffled."""
    rng, rows = np.random.default_rng(seed), []
    for student in range(students):
        level = rng.normal() + standing * rng.normal(size=8)
        path = np.concatenate([10 * k + rng.permutation(10)[:7] for k in rng.permutation(8)])
        path = rng.permutation(path) if shuffled else path
        scores = rng.random(len(path)) < expit(level[path // 10])
        rows += [(student, f"e{n}", float(x), at) for at, (n, x) in enumerate(zip(path, scores, strict=True))]
    q_matrix = pd.DataFrame([(f"e{n}", f"k{n // 10}") for n in range(80)], columns=["exercise", "skill"])
    return pd.DataFrame(rows, columns=["student", "exercise", "score", "position"]), q_matrix


@pytest.mark.parametrize("family", ["all-or-nothing", "partial-credit"])
def test_scores_show_most_planted_mistakes_and_few_others(family):
    planted = flagged = found = named = 0
    for seed in range(3):
        responses, true, _ = simulate(family, seed=seed)
        q_matrix, wrong = mistag(true, 0.15, seed=seed)
        said, _ = judge(responses, q_matrix)
        planted, flagged, found = planted + len(wrong), flagged + len(said), found + len(wrong & said.keys())
        named += len(said.items() & set(zip(true["exercise"], true["skill"], strict=True)))
    assert found / planted >= 0.7
    assert found / flagged >= 0.9
    assert named / flagged >= 0.8


@pytest.mark.parametrize(
    "family", ["all-or-nothing", "partial-credit", "continuous", "one-trait", "syllabus"]
)
def test_a_clean_course_is_left_alone(family):
    responses, q_matrix, _ = simulate(family, seed=1)
    assert len(judge(responses, q_matrix, responses)[0]) <= 2


def test_neighbours_show_mistakes_where_scores_cannot():
    responses, true = lessons(0)
    q_matrix, wrong = mistag(true, 0.1, seed=0)
    said, verdicts = judge(responses, q_matrix, responses)
    assert said == true.set_index("exercise")["skill"][sorted(wrong)].to_dict()
    assert verdicts == {TagVerdict.FIT, TagVerdict.WRONG}


def test_tags_are_not_said_to_fit_where_neither_scores_nor_neighbours_could_tell():
    responses, true = lessons(0, shuffled=True)
    assert judge(responses, mistag(true, 0.1, seed=0)[0], responses) == ({}, {TagVerdict.ONLY_ABILITY})


@pytest.mark.parametrize(
    ("shape", "cause"),
    [({"students": 15}, TagVerdict.FEW_STUDENTS), ({"exercises": 2, "skills": 2}, TagVerdict.ALONE)],
)
def test_too_little_data_is_named_as_the_cause(shape, cause):
    assert judge(*simulate("single-skill", seed=0, density=1, **shape)[:2]) == ({}, {cause})


def test_students_and_exercises_may_lack_an_order():
    responses, q_matrix = lessons(0, standing=1.0)
    for students in (responses["student"] % 3 != turn for turn in range(3)):
        ordered = responses[students & (responses["exercise"] != "e7")]
        assert judge(responses, q_matrix, ordered)[0] == {}
        assert (regroup(levels_of(responses, q_matrix, ordered)).split_from == -1).all()


def test_a_reversed_key_alone_has_a_negative_discrimination():
    responses, q_matrix = lessons(1, standing=0.7, students=150)
    responses.loc[responses["exercise"] == "e7", "score"] = 1 - responses["score"]
    levels = levels_of(responses, q_matrix, responses)
    slopes = regress(levels, levels.beliefs.level)
    assert np.array(levels.cohort.exercises)[slopes.negative].tolist() == ["e7"]
    assert np.median(slopes.slope) == pytest.approx(1, abs=0.2)
    assert (
        np.std((slopes.slope - np.median(slopes.slope))[~slopes.negative] / slopes.error[~slopes.negative])
        < 1.3
    )


def test_a_response_takes_no_part_in_its_own_prediction():
    responses, q_matrix, _ = simulate("single-skill", seed=0)
    noise = np.random.default_rng(0).integers(2, size=len(responses))
    levels = levels_of(responses.assign(score=noise), q_matrix)
    assert abs(correlation_with(levels, levels.beliefs.level).mean()) < 0.03
