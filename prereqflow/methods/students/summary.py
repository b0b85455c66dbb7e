"""The student model's figures by skill and by exercise, which a graph keeps so that it can predict."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit, ndtr

from prereqflow.methods.cohort import Floats, Ints
from prereqflow.methods.decide import thresholds
from prereqflow.methods.students.kernels import OWN, STANDING
from prereqflow.methods.students.model import Standings, StudentModel, kinds
from prereqflow.methods.students.sites import MEAN, PRECISION

_FORM_GAPS = (0, 1, 2, 4, 8, 16, 32)


def response_ease(standings: Standings) -> Floats:
    """By response of the records, the log-odds of an average student."""
    return standings.model.log_odds.ravel()[kinds(standings.records)]


def exercise_ease(standings: Standings, students: Ints) -> Floats:
    """Their mean, at the turns on which each exercise was met. NaN if most met it too late for a record."""
    exercise, size = standings.records.exercise, len(students)
    is_heard = 2 * np.bincount(exercise, minlength=size) >= students
    return np.where(is_heard, _means(exercise, response_ease(standings), size), np.nan)


def skill_ease(standings: Standings) -> Floats:
    """Their mean on a first attempt."""
    records, opens = standings.records, standings.records.opening()
    ease = response_ease(standings)[records.response_start[records.record[opens]]]
    return _means(records.tag[opens], ease, len(standings.model.loadings))


def weak_shares(standings: Standings) -> Floats:
    """The expected share of each skill's students who were weak in their first work on it."""
    starts, sites, cavities = standings.records.response_start, standings.sites, standings.cavities
    ease = np.add.reduceat(response_ease(standings), starts[:-1]) / np.diff(starts)
    precision = sites[:, PRECISION] + cavities[:, PRECISION]
    level = ease + sum(x[:, MEAN] * x[:, PRECISION] for x in (sites, cavities)) / precision
    return _by_skill(standings, ndtr((logit(thresholds.WEAK) - level) * np.sqrt(precision)))


def reliability(standings: Standings) -> Floats:
    """The share of the variance of a first record's log-odds that the student's responses recover."""
    model = standings.model
    doubt = _by_skill(standings, 1 / (standings.sites[:, PRECISION] + standings.cavities[:, PRECISION]))
    return np.nan_to_num(1 - doubt / (model.loadings**2 + model.deviations**2 + model.form[0])).clip(0, 1)


def form_figures(model: StudentModel) -> dict[str, float | dict[str, float]]:
    """Form's covariance by episodes apart, and the share of a standing's variance that is a record's own."""
    own, lasting = model.covariance.weights[[OWN, STANDING]].tolist()
    return {
        "own_share": own / (own + lasting),
        "covariance": {str(gap): float(model.form[gap]) for gap in _FORM_GAPS},
    }


def _by_skill(standings: Standings, values: Floats) -> Floats:
    records = standings.records
    early = records.early[records.record]
    return _means(records.tag[early], values[records.record[early]], len(standings.model.loadings))


def _means(group: NDArray[np.integer], values: Floats, size: int) -> Floats:
    counts = np.bincount(group, minlength=size)
    return np.bincount(group, values, size) / np.where(counts, counts, np.nan)
