"""Skills to merge and to split."""

import numpy as np
import pytest

from prereqflow.methods.students.regrouping import regroup
from tests.methods.students.test_tagging import lessons, levels_of


def suggestions(responses, q_matrix, *, ordered):
    levels = levels_of(responses, q_matrix, responses if ordered else None)
    found, skills = regroup(levels), levels.cohort.skills
    assert (found.merge_gain[found.merge_with >= 0] > 0).all()
    merges = {(skills[a], skills[b]) for a, b in enumerate(found.merge_with) if b >= 0}
    parts = {
        skills[k]: {levels.cohort.exercises[n] for n in np.flatnonzero(found.split_from == k)}
        for k in np.flatnonzero(found.split_gain > 0)
    }
    return merges, parts


@pytest.fixture(scope="module")
def course():
    return lessons(2, standing=1.2, students=300)


@pytest.mark.parametrize("ordered", [True, False])
class TestWithAndWithoutAnOrder:
    def test_true_skills_are_left_alone(self, course, ordered):
        assert suggestions(*course, ordered=ordered) == (set(), {})

    def test_two_halves_are_merged(self, course, ordered):
        responses, q_matrix = course[0], course[1].copy()
        q_matrix.loc[[0, 2, 4, 6, 8], "skill"] = "half"
        assert suggestions(responses, q_matrix, ordered=ordered) == ({("k0", "half"), ("half", "k0")}, {})

    def test_two_lumped_skills_are_cut_where_they_were_joined(self, course, ordered):
        responses, q_matrix = course
        merges, parts = suggestions(responses, q_matrix.replace("k1", "k0"), ordered=ordered)
        assert not merges and list(parts) == ["k0"]
        assert parts["k0"] in ({f"e{n}" for n in range(first, first + 10)} for first in (0, 10))


def test_skills_are_not_merged_for_being_mixed_in_the_work():
    responses, q_matrix = lessons(3, shuffled=True, standing=1.2, students=300)
    assert suggestions(responses, q_matrix, ordered=True) == (set(), {})
