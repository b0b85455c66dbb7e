"""Small invented cohorts with a known graph. Skill k is named by the k-th letter."""

import string

import numpy as np
import pandas as pd
from scipy.special import expit

NAMES = string.ascii_letters


def gated(edges, skills, students=400, seed=0):
    """(D, K) masteries under edges such as "ab", listed from the roots down."""
    rng = np.random.default_rng(seed)
    has = rng.random((students, skills)) < expit(0.7 + rng.normal(size=(students, 1)))
    for prerequisite, skill in edges:
        has[:, NAMES.index(skill)] &= has[:, NAMES.index(prerequisite)]
    return has


def answers(knowledge, each=6, seed=0):
    """Responses and Q-matrix for `each` exercises a skill, from (D, K) knowledge between 0 and 1."""
    chance = 0.15 + 0.75 * np.repeat(knowledge, each, axis=1)
    student, exercise = np.indices(chance.shape).reshape(2, -1)
    right = np.random.default_rng([seed, 1]).random(chance.size) < chance.ravel()
    exercises = np.arange(chance.shape[1])
    return (
        pd.DataFrame({"student": student, "exercise": exercise, "score": right.astype(float)}),
        pd.DataFrame({"exercise": exercises, "skill": [NAMES[n // each] for n in exercises]}),
    )


def names(graph, evidence=None):
    """The edges, as names such as "ab"."""
    edges = graph.edges[graph.edges["evidence"] == evidence] if evidence else graph.edges
    return set(edges["prerequisite"] + edges["skill"])
