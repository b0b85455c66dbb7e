"""How steeply each exercise's chance rises with what the student's other work says of its skills.

    logit P(right) = intercept + discrimination * level

It is fitted by maximum likelihood under a weak normal prior. A typical exercise has about 1.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from prereqflow.methods.cohort import Bools, Floats
from prereqflow.methods.decide import thresholds
from prereqflow.methods.students.levels import Levels

_STEPS, _RIDGE = 4, 0.25


@dataclass(frozen=True)
class Slopes:
    """One logistic regression for each of N exercises."""

    slope: Floats  # (N,)
    error: Floats  # (N,)
    residual: Floats  # by cell
    weight: Floats  # by cell: the residual's variance

    @property
    def negative(self) -> Bools:
        return self.slope < -thresholds.WRONG_KEY * self.error


def regress(levels: Levels, on: Floats) -> Slopes:
    """`on` is by cell."""
    cohort, size = levels.cohort, levels.cohort.n_exercises
    exercise, intercept, slope = cohort.exercise, np.zeros(size), np.zeros(size)

    def total(values: Floats) -> Floats:
        return np.bincount(exercise, values, size).astype(float)

    for _ in range(_STEPS + 1):
        chance = expit(intercept[exercise] + slope[exercise] * on)
        residual, weight = cohort.score - chance, chance * (1 - chance)
        mass = total(weight) + _RIDGE
        centre = total(weight * on) / mass
        information = total(weight * on**2) - mass * centre**2 + _RIDGE
        pull = total(residual) - _RIDGE * intercept
        step = (total(residual * on) - centre * pull - _RIDGE * slope) / information
        intercept, slope = intercept + pull / mass - centre * step, slope + step
    # A mark varies less than one right-or-wrong answer does.
    worth = (mass / (total(residual**2) + _RIDGE)).clip(1)
    return Slopes(
        slope, 1 / np.sqrt(information * worth), residual * worth[exercise], weight * worth[exercise]
    )


def correlation_with(levels: Levels, values: Floats) -> Floats:
    """(N,) of each exercise's scores with some values by cell."""
    exercise, students = levels.cohort.exercise, np.bincount(levels.cohort.exercise)
    x, y = (v - (np.bincount(exercise, v) / students)[exercise] for v in (values, levels.cohort.score))
    return np.bincount(exercise, x * y) / np.sqrt(
        np.bincount(exercise, x * x) * np.bincount(exercise, y * y) + 1e-9
    )
