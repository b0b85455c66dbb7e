"""Finding mistagged exercises."""

import numpy as np
import pytest

from prereqflow.methods.cohort import make_cohort
from prereqflow.methods.students.tagging import judge_tags
from prereqflow.simulate import simulate
from prereqflow.simulate.mistag import mistag


def suggestions(responses, q_matrix):
    cohort = make_cohort(responses, q_matrix)
    suggested = zip(cohort.exercises, judge_tags(cohort).suggested, strict=True)
    return {exercise: cohort.skills[skill] for exercise, skill in suggested if skill >= 0}


@pytest.mark.parametrize("family", ["all-or-nothing", "partial-credit"])
def test_most_planted_mistakes_are_found_and_few_others(family):
    planted = flagged = found = named = 0
    for seed in range(4):
        responses, true, _ = simulate(family, seed=seed)
        q_matrix, wrong = mistag(true, 0.15, seed=seed)
        said = suggestions(responses, q_matrix)
        planted, flagged, found = planted + len(wrong), flagged + len(said), found + len(wrong & said.keys())
        named += len(said.items() & set(zip(true["exercise"], true["skill"], strict=True)))
    assert found / planted >= 0.7
    assert found / flagged >= 0.9
    assert named / flagged >= 0.8


@pytest.mark.parametrize(
    "family", ["all-or-nothing", "partial-credit", "continuous", "one-trait", "syllabus"]
)
def test_a_clean_course_is_left_alone(family):
    assert len(suggestions(*simulate(family, seed=1)[:2])) <= 1


@pytest.mark.parametrize(
    "shape", [{"students": 25}, {"exercises": 2, "skills": 2}], ids=["few students", "lone"]
)
def test_too_little_data_gives_no_fit(shape):
    tagging = judge_tags(make_cohort(*simulate("single-skill", seed=0, density=1, **shape)[:2]))
    assert np.isnan(tagging.fit).all() and (tagging.suggested == -1).all()


def test_scores_of_pure_noise_fit_next_to_nothing():
    responses, q_matrix, _ = simulate("single-skill", seed=0)
    noise = np.random.default_rng(0).integers(2, size=len(responses))
    cohort = make_cohort(responses.assign(score=noise), q_matrix)
    assert abs(np.nanmean(judge_tags(cohort).fit)) < 0.12
