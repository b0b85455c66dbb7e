"""What the student model, with its figures given, expects of students on skills not yet begun."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.special import expit, xlogy

from prereqflow.methods.cohort import Bools, Cohort, Floats
from prereqflow.methods.cohort.episodes import find_episodes
from prereqflow.methods.decide import thresholds
from prereqflow.methods.students import kernels
from prereqflow.methods.students.carry_over import Estimates
from prereqflow.methods.students.kernels import MEAN, PRECISION, Answers, Covariance
from prereqflow.methods.students.model import Standings
from prereqflow.methods.students.records import make_records
from prereqflow.methods.students.summary import response_ease

_ROUNDS = 4
# Only a student's latest records count, so that the work grows no faster than the log.
_MOST_RECORDS = 256


@dataclass(frozen=True)
class Forecaster:
    exercise_ease: Floats  # (N,)
    skill_ease: Floats  # (K,) of a first attempt
    loadings: Floats  # (K,)
    covariance: Floats  # (K, K) of the standings, with that share
    own_share: float  # of a standing's variance, that a record shares with no other
    form: Floats  # by episodes apart


def look_ahead(cohort: Cohort, model: Forecaster) -> tuple[Floats, Floats]:
    """(D, K) each: the chance of a right first attempt, made next, and the standing plus ability."""
    records = make_records(cohort, find_episodes(cohort, cohort.ordered) if cohort.ordered else None)
    student, count = records.student, len(records.student)
    to_go = np.searchsorted(student, student, side="right") - np.arange(count)
    starts = np.flatnonzero((to_go % _MOST_RECORDS == 0) | (np.diff(student, prepend=-1) > 0))

    form, own, variances = (
        model.form if cohort.ordered else np.zeros(1),
        model.own_share,
        model.covariance.diagonal(),
    )
    weights = np.array([1, 1 - own, own, 0, 1, 0])
    deviations = np.sqrt(variances)
    correlations = model.covariance / np.outer(deviations, deviations)
    prior = Covariance(
        weights,
        model.loadings.copy(),
        deviations,
        correlations,
        np.zeros_like(correlations),
        np.outer(form, [1.0, 0]),
    )
    answers = Answers(records.exercise, np.exp(-model.exercise_ease), np.ones(cohort.n_exercises))
    cavities, sites = np.tile([0.0, 0.7], (count, 1)), np.tile([0.0, 0.5], (count, 1))
    for _ in range(_ROUNDS):
        kernels.update_sites(records, answers, cavities, sites)
        residual, precision = kernels.condition(records, np.r_[starts, count], _MOST_RECORDS, prior, sites)[
            0
        ].T
        cavities = np.column_stack(
            [sites[:, MEAN] - residual / precision, 1 / (1 / precision - 1 / sites[:, PRECISION])]
        )

    recent = to_go <= _MOST_RECORDS
    surprise = sparse.csr_array((residual * recent, (student, np.arange(count))))
    level = (surprise @ records.shares(cohort.n_skills)) @ (
        np.outer(model.loadings, model.loadings) + (1 - own) * model.covariance
    )
    now = np.maximum.reduceat(records.ended, np.flatnonzero(np.diff(student, prepend=-1))) + 1
    in_form = surprise @ form[np.minimum(now[student] - records.begun, len(form) - 1)]
    # Of the doubt that remains, only that about ability is worked out for each student.
    told = np.bincount(student, 1 / (1 / sites[:, PRECISION] + variances.mean()))
    ability = model.loadings**2 / (1 + told[:, None] * np.mean(model.loadings**2))
    variance = ability + variances + form[0]
    return expit((model.skill_ease + level + in_form[:, None]) / np.sqrt(1 + np.pi / 8 * variance)), level


def first_attempt_losses(standings: Standings, edges: Bools, sizes: Estimates) -> dict[str, float]:
    """The log loss of first attempts on skills that have a prerequisite, and what the edges remove of it.

    Each is foretold from the first work on earlier skills, with the edges' correlations as in `sizes`.
    """
    records, prior, opens = standings.records, standings.model.independent, standings.records.opening()
    targets = np.unique(records.record[opens][edges.sum(axis=0).astype(bool)[records.tag[opens]]])
    if not len(targets):
        return {"first_attempts": 0}
    # A later record may end after the first attempt, so it is not heard.
    sites = np.where(records.early[:, None], standings.sites, [0, 1e-6])
    response = records.response_start[targets]
    ease, score = response_ease(standings)[response], records.score[response]
    shrunk = sizes.correlation / (1 + (sizes.error / (2 * thresholds.TYPICAL_CARRY_OVER)) ** 2)

    def log_loss(linked: Bools) -> float:
        model = prior._replace(correlations=implied_correlations(linked, shrunk.clip(0, 0.9)))
        paths = records.path_starts(_MOST_RECORDS)
        mean, precision = kernels.from_earlier(records, paths, _MOST_RECORDS, model, sites)[targets].T
        # The logistic curve, averaged over a normal log-odds.
        chance = expit((mean + ease) / np.sqrt(1 + np.pi / 8 / precision))
        return float(-np.mean(xlogy(score, chance) + xlogy(1 - score, 1 - chance)))

    ability, graph = log_loss(np.zeros_like(edges)), log_loss(edges)
    return {"first_attempts": len(targets), "log_loss": graph, "improvement": 1 - graph / ability}


def implied_correlations(edges: Bools, correlation: Floats) -> Floats:
    """Of all the standings, when each is a regression on its prerequisites' with these correlations."""
    implied = np.eye(len(edges))
    for skill in nx.topological_sort(nx.from_numpy_array(edges, create_using=nx.DiGraph)):
        parents = np.flatnonzero(edges[:, skill])
        slopes = np.linalg.solve(implied[np.ix_(parents, parents)], correlation[parents, skill])
        slopes /= max(1.0, np.sqrt(slopes @ correlation[parents, skill] / 0.85))
        implied[skill] = implied[:, skill] = slopes @ implied[parents]
        implied[skill, skill] = 1
    return implied
