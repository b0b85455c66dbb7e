"""Small invented cohorts with a known graph. Skill k is named by the k-th letter."""

import numpy as np
import pandas as pd
from scipy.special import expit

from prereqflow.methods.cohort import make_cohort
from prereqflow.methods.lglvm import fit_lglvm
from prereqflow.methods.mastery import search_mastery
from prereqflow.methods.structure import Constraints
from prereqflow.settings.mastery import MasterySettings

NAMES = "abcdefghijkl"
DEFAULTS = MasterySettings()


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


class Outcome:
    """A search's result, with its edges as sets of names such as "ab"."""

    def __init__(self, responses, q_matrix, settings=DEFAULTS, **constraints):
        self.cohort = make_cohort(responses, q_matrix)
        masks = {
            kind: self._mask(constraints.get(kind, ())) for kind in ("required", "forbidden", "untestable")
        }
        fit = fit_lglvm(self.cohort, learn_covariance=True)
        self.result = search_mastery(self.cohort, fit, settings, Constraints(**masks))
        self.edges, self.strong = self._names(self.result.edges), self._names(self.result.strong)

    def at(self, edge):
        return tuple(self.cohort.skills.index(skill) for skill in edge)

    def _mask(self, edges):
        mask = np.zeros((self.cohort.n_skills,) * 2, dtype=bool)
        for edge in edges:
            mask[self.at(edge)] = True
        return mask

    def _names(self, mask):
        return {self.cohort.skills[a] + self.cohort.skills[b] for a, b in np.argwhere(mask)}
