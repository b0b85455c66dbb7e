"""Carry-over: the correlation of two skills' standings, as one Newton step from the fitted student model."""

from dataclasses import dataclass

import numpy as np

from prereqflow.methods.cohort import Bools, Floats
from prereqflow.methods.students import kernels
from prereqflow.methods.students.kernels import LINKS, OWN, SCORE, SLOPE, SQUARE, STANDING, STUDENTS
from prereqflow.methods.students.model import Standings

_PATH = 96  # records


@dataclass(frozen=True)
class Estimates:
    """(K, K) each. Where nothing carries over, `correlation / error` is standard normal."""

    correlation: Floats
    error: Floats
    students: Floats


def carry_over(standings: Standings) -> Estimates:
    """`[a, b]` is from work on a that ended before b was begun."""
    return _estimates(standings, _sums(standings, in_order=True))


def association(standings: Standings) -> Estimates:
    """The same from all work on the two skills, in either order or none. It is symmetric."""
    sums = _sums(standings, in_order=False)
    return _estimates(standings, sums + sums.transpose(1, 0, 2))


def excess(standings: Standings, links: Bools) -> tuple[float, float]:
    """By how much linked skills correlate more than others that a student met as near, and the error.

    This is Rao's score test for one covariance on all the links, with ability and form refitted beside it.
    """
    records, prior = (
        standings.records,
        standings.model.independent._replace(links=(links | links.T).astype(float)),
    )
    _, slopes, information = kernels.condition(records, records.paths(_PATH), prior, standings.sites)
    row = np.linalg.inv(information + 1e-3 * np.eye(len(information)))[LINKS]
    by_student, unit = np.bincount(records.student, slopes @ row), prior.weights[[STANDING, OWN]].sum()
    return by_student.sum() / unit, np.sqrt(max(by_student @ by_student, row[LINKS])) / unit


def _sums(standings: Standings, *, in_order: bool) -> Floats:
    records, prior = standings.records, standings.model.covariance
    return kernels.sum_pairs(records, records.paths(_PATH), prior, standings.sites, in_order=in_order)


def _estimates(standings: Standings, sums: Floats) -> Estimates:
    prior, deviations = standings.model.covariance, standings.model.deviations
    slope, units = sums[..., SLOPE].clip(1e-9), np.outer(deviations, deviations)
    fitted = prior.weights[LINKS] * prior.links + prior.weights[STANDING] * prior.correlations
    covariance = fitted * np.outer(prior.deviations, prior.deviations) + sums[..., SCORE] / slope
    # The scores' own scatter guards against a wrong model, and the model against a lucky few students.
    error = np.sqrt(np.maximum(sums[..., SQUARE], slope)) / slope / units
    return Estimates(covariance / units * (sums[..., SLOPE] > 0), error, sums[..., STUDENTS])
