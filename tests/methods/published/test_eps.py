from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy.optimize import minimize

from prereqflow.methods.cohort import Cohort
from prereqflow.methods.cohort.skill_scores import skill_scores
from prereqflow.methods.published.eps import search_eps
from prereqflow.settings.methods import EPSSettings


def emission(slip, guess):
    return np.array([[1 - guess, guess], [slip, 1 - slip]])


def eps_of(table, slip=0.3, guess=0.2):
    """EPS on one answer a student and skill, with `table[on a][on b]` students of each kind."""
    score = np.repeat([[0.0, 0], [0, 1], [1, 0], [1, 1]], np.ravel(table), axis=0)
    student, exercise = np.indices(score.shape).reshape(2, -1)
    cohort = Cohort(student, exercise, score.ravel(), np.eye(2, dtype=bool), ("a", "b"))
    return search_eps(skill_scores(cohort), slip, guess)


def expected_table(states, slip=0.3, guess=0.2):
    return np.round(10_000 * emission(slip, guess).T @ states @ emission(slip, guess)).astype(int)


def test_a_precondition_wins_in_its_own_direction():
    states = np.array([[0.2, 0.0], [0.5, 0.3]])
    assert eps_of(expected_table(states)).edges.tolist() == [[False, True], [False, False]]
    assert eps_of(expected_table(states.T)).edges.tolist() == [[False, False], [True, False]]


@pytest.mark.parametrize(
    "states",
    [np.outer([0.2, 0.8], [0.7, 0.3]), np.diag([0.5, 0.5]), np.array([[0, 0], [0.5, 0.5]])],
    ids=["independent", "both directions win", "everyone has a"],
)
def test_no_edge(states):
    assert not eps_of(expected_table(states)).edges.any()


def test_slip_and_guess_decide_what_counts_as_noise():
    table = expected_table(np.array([[0.2, 0.0], [0.5, 0.3]]))
    assert not eps_of(table, slip=0.02, guess=0.02).edges.any()


@given(st.lists(st.integers(1, 60), min_size=4, max_size=4))
def test_the_gain_equals_that_of_a_general_optimiser(counts):
    table, emit = np.reshape(counts, (2, 2)), emission(0.3, 0.2)

    def best(states):
        def loss(chances):
            return -np.sum(table * np.log(emit.T @ states(*chances) @ emit))

        starts = product([0.01, 0.99], repeat=2)
        return -min(minimize(loss, start, bounds=[(0, 1)] * 2).fun for start in starts)

    flat = best(lambda a, b: np.outer([1 - a, a], [1 - b, b]))
    precondition = best(lambda a, b: np.array([[1 - a, 0], [a * (1 - b), a * b]]))
    assert eps_of(table).gain[0, 1] == pytest.approx(precondition - flat, abs=1e-3)


def test_slip_and_guess_must_leave_the_skill_some_use():
    with pytest.raises(ValidationError, match="less than 1"):
        EPSSettings(slip=0.6, guess=0.4)
