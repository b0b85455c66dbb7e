"""Planted curves, with students who stop once they have the skill."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.methods.cohorts import graph_of

# Each skill's log-odds at first, and gain by each doubling of practice.
PLANTED = {"flat": (0, 0), "slow": (-0.3, 0.3), "usual": (0, 0.5), "quick": (-0.8, 0.8), "known": (3.2, 0.3)}
TURNS = 12


def planted(students, seed=0, *, shuffled=True):
    """The log, its Q-matrix, and the error rates had no one stopped after three right answers in a row."""
    rng, parts, curves = np.random.default_rng(seed), [], {}
    ability, turn = rng.normal(0, 0.7, (students, 1)), np.tile(np.arange(TURNS), (students, 1))
    for place, (skill, (start, rate)) in enumerate(PLANTED.items()):
        exercise = rng.permuted(turn, axis=1) if shuffled else turn
        level = ability + rng.normal(0, 0.8, (students, 1)) + rng.normal(0, 0.4, TURNS)[exercise]
        chance = expit(start + level + rate * np.log2(turn + 1))
        right = rng.random(chance.shape) < chance
        runs = np.pad(right[:, :-3] & right[:, 1:-2] & right[:, 2:-1], [(0, 0), (3, 0)])
        student, at = done = np.nonzero(runs.cumsum(axis=1) == 0)
        names = np.char.add(skill, exercise[done].astype(str))
        columns = {"exercise": names, "skill": skill, "score": 1.0 * right[done], "position": 20 * place + at}
        parts.append(pd.DataFrame({"student": student, **columns}))
        curves[skill] = 1 - chance.mean(axis=0)
    log = pd.concat(parts, ignore_index=True)
    return log.drop(columns="skill"), log[["exercise", "skill"]].drop_duplicates(), curves


@pytest.fixture(scope="module")
def course():
    log, q_matrix, curves = planted(800)
    return graph_of(log, q_matrix), curves


def test_the_rates_are_those_planted(course):
    """The model's steps stop short, which leaves a rate about a tenth too small."""
    skills = course[0].skills.set_index("skill").drop("known")
    for skill, row in skills.iterrows():
        rate, margin = PLANTED[skill][1], 3 * row["learning_rate_error"]
        assert 0.9 * rate - margin < row["learning_rate"] < rate + margin
    assert skills["learning_rate_error"].max() < 0.05


def test_the_fitted_curve_is_of_all_students_while_the_observed_is_of_those_who_stay(course):
    graph, curves = course
    for skill in ("flat", "slow", "usual"):
        curve = graph.curves[graph.curves["skill"] == skill]
        assert curve["opportunity"].tolist() == list(range(1, TURNS + 1))
        np.testing.assert_allclose(curve["fitted"], curves[skill], atol=0.06)
        assert (curve["error_rate"] - curves[skill])[-4:].mean() > 0.08


def test_only_the_flat_skill_and_the_known_one_are_flagged(course):
    flags = course[0].skills.set_index("skill")["flag"].dropna().to_dict()
    assert flags == {"flat": "little gain from practice", "known": "known at the start"}


def test_nothing_is_said_of_practice_where_it_cannot_be_told_from_harder_exercises():
    skills = graph_of(*planted(300, shuffled=False)[:2]).skills
    assert "little gain from practice" not in set(skills["flag"])


def test_a_log_without_an_order_has_no_curves():
    log, q_matrix, _ = planted(60)
    graph = graph_of(log.drop(columns="position"), q_matrix)
    assert graph.curves.empty and graph.skills[["learning_rate", "flag"]].isna().all(axis=None)
