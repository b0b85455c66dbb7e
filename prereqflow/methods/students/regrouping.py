"""Skills to merge and skills to split.

Both ask whether two groups of exercises share one standing. The gain is the log-likelihood of the work
on the two, given the student's other work, with their standings correlated at 1 against 0. Each quarter of
the students is held out in turn: the others choose the partner or the cut, and it supplies the gain.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from prereqflow.methods.cohort import Bools, Cohort, Floats, Ints
from prereqflow.methods.cohort.products import crossed
from prereqflow.methods.decide import thresholds
from prereqflow.methods.students.levels import PRECISION, PULL, Levels, log_losses
from prereqflow.methods.students.neighbours import windows

_FOLDS, _CUTS, _STEPS = 4, 8, 20
_CORRELATIONS = np.array([0, 0.5, 1])[:, None]
_APART, _HALFWAY, _ONE = range(3)


@dataclass(frozen=True)
class Regrouping:
    """By skill. A gain is a share of the log loss on the skills' responses, and NaN without a suggestion."""

    merge_with: Ints  # or -1
    merge_gain: Floats
    split_gain: Floats
    split_from: Ints  # by exercise: the skill whose smaller part it is in, or -1


class _Work(NamedTuple):
    """Some students' work on one group of exercises each."""

    sites: Floats  # (n, 2)
    skill: Ints


def regroup(levels: Levels) -> Regrouping:
    cohort = levels.cohort
    losses = np.bincount(cohort.exercise, log_losses(cohort.score, levels.beliefs.chance)) @ cohort.tags
    partner, merge_gain = _merges(levels)
    split_from, split_gain = _splits(levels)
    return Regrouping(partner, merge_gain / (losses + losses[partner]), split_gain / losses, split_from)


def _merges(levels: Levels) -> tuple[Ints, Floats]:
    cohort, sites, size = levels.cohort, levels.beliefs.by_pair, levels.cohort.n_skills
    skill, student = cohort.practice.indices, _students(levels)
    prior = _merge_prior(cohort)
    # The choice needs the gain of every pair, and takes it to second order.
    variance = levels.variances[skill]
    slope = levels.by_skill(levels.standings() / np.sqrt(variance))
    curvature = levels.by_skill(1 - 1 / (1 + variance * sites[:, PRECISION]))
    by_fold = [
        crossed(x, x) - crossed(y, y) / 2
        for x, y in ((slope[f::_FOLDS], curvature[f::_FOLDS]) for f in range(_FOLDS))
    ]
    promise = prior + sum(by_fold)
    partner, without = promise.argmax(axis=1), np.array([(promise - x).argmax(axis=1) for x in by_fold])
    place = levels.by_skill(np.arange(1.0, len(skill) + 1))[student, partner[skill]].astype(int) - 1
    a = np.flatnonzero((place >= 0) & (without[student % _FOLDS, skill] == partner[skill]))
    first, second = _Work(sites[a], skill[a]), _Work(sites[place[a]], skill[place[a]])
    fits = _log_likelihoods(levels, student[a], first, second, (first, second))
    apart, halfway, one = (np.bincount(skill[a], x, size) for x in fits)
    # With many students, any correlation over 0.5 would gain, so 1 must beat 0.5 too.
    found = (one - apart + prior[np.arange(size), partner] > 0) & (one > np.maximum(apart, halfway))
    return np.where(found, partner, -1), np.where(found, one - apart, np.nan)


def _merge_prior(cohort: Cohort) -> Floats:
    """(K, K) log-odds. Halves of one skill are mixed in the work. The fewer pairs are, the more that says."""
    around = windows(cohort, 3) @ cohort.tags
    together = crossed(around, around) - np.diag(around.sum(axis=0))
    apart = (cohort.tags.T @ cohort.tags).toarray() == 0
    neighbours = (together * apart).sum(axis=1) + together.diagonal()
    mixed = apart & (together > thresholds.MIXED * np.sqrt(np.outer(neighbours, neighbours)))
    pairs = np.where(mixed, mixed.sum(), apart.sum()).clip(1)
    return np.where(apart, np.log(thresholds.TO_MERGE * cohort.n_skills / pairs), -np.inf)


def _splits(levels: Levels) -> tuple[Ints, Floats]:
    """Cuts come from the order of work, which no score affects, and from what the scores leave over."""
    cohort, cells, size = levels.cohort, levels.cells, levels.cohort.n_skills
    exercise, skill = cohort.tags.nonzero()
    split_from, best = np.full(cohort.n_exercises, -1), np.full(size, np.nan)
    if len(skill) == size:
        return split_from, best
    node = levels.exercise_tag
    pair_skill, student, whole = cohort.practice.indices, _students(levels), levels.beliefs.by_pair
    fold, weight = student % _FOLDS, np.bincount(node, minlength=len(skill))
    places = sparse.csr_array((np.arange(len(node)), (cells.pair, node)), (len(student), len(skill)))

    def by_pair(values: Floats) -> sparse.csr_array:
        """(pairs, the Q-matrix's tags)."""
        return sparse.csr_array((values[places.data], places.indices, places.indptr), places.shape)

    sites = [by_pair(x) for x in levels.beliefs.sites.T]

    def gains(cut: Bools) -> Floats:
        """(K, folds, correlations)."""
        part = np.array([x @ cut.astype(float) for x in sites]).T
        p = np.flatnonzero(np.minimum(part[:, PRECISION], whole[:, PRECISION] - part[:, PRECISION]) > 1e-6)
        a, both = (_Work(x.take(p, axis=0), pair_skill[p]) for x in (part, whole))
        b = both._replace(sites=both.sites - a.sites)
        fits, code = _log_likelihoods(levels, student[p], a, b, (both,)), pair_skill[p] * _FOLDS + fold[p]
        sums = [np.bincount(code, x, size * _FOLDS) for x in fits - fits[_ONE]]
        return np.array(sums, float).T.reshape(size, _FOLDS, -1)

    # A rare exercise's ease is fitted to so few that their residuals would give the held-out ones away.
    is_common = (weight >= thresholds.LEAST_TO_JUDGE)[node]
    cuts = _cuts_by_scores(
        by_pair((cohort.score - levels.beliefs.chance)[levels.cell] * is_common), fold, skill, weight
    )
    proposals = [(cuts[:, -1], np.sum([gains(cuts[:, f])[:, f] for f in range(_FOLDS)], axis=0))]
    if cohort.ordered:
        cuts = _cuts_by_order(_neighbours(windows(cohort, 12), exercise, skill), skill, weight)
        each = np.stack([gains(cut) for cut in cuts.T], axis=2)
        apart = each[..., _APART].sum(axis=1, keepdims=True)
        chosen = (apart - each[..., _APART]).argmax(axis=2)[..., None, None]
        held_out = np.take_along_axis(each, chosen, 2).sum(axis=(1, 2))
        proposals.append((cuts[np.arange(len(skill)), apart[:, 0].argmax(axis=1)[skill]], held_out))
    for cut, (apart, halfway, _) in ((cut, fits.T) for cut, fits in proposals):
        found = (apart > np.fmax(best, thresholds.DECISIVE)) & (apart > halfway)
        smaller = cut == (2 * np.bincount(skill, cut) < np.bincount(skill))[skill]
        split_from[np.isin(split_from, np.flatnonzero(found))], best[found] = -1, apart[found]
        split_from[exercise[found[skill] & smaller]] = skill[found[skill] & smaller]
    return split_from, best


def _cuts_by_scores(residuals: sparse.csr_array, fold: Ints, skill: Ints, weight: Ints) -> Bools:
    """(tags, folds + 1) the sign of each skill's leading component, without each fold and then with all."""
    training = fold[:, None] != np.arange(_FOLDS + 1)
    cuts, own = _start(len(skill), _FOLDS + 1), residuals.power(2).T @ training
    for _ in range(_STEPS):
        # An exercise's own variance is cut to the size of noise, and not to 0, so that the signs settle.
        product = residuals.T @ (training * (residuals @ cuts)) - (own - np.sqrt(own)) * cuts
        cuts = _centred(product, skill, weight)
    return cuts > 0


def _neighbours(around: sparse.csr_array, exercise: Ints, skill: Ints) -> sparse.csr_array:
    """(tags, tags) the mean, over a tag's windows, of each tag's share of the window's on the same skill."""
    order, blocks = np.argsort(skill, kind="stable"), []
    by_exercise = around.tocsc()
    for tags in np.split(order, np.cumsum(np.bincount(skill))[:-1]):
        columns = by_exercise[:, exercise[tags]]
        windows_met, window, sizes = np.unique(columns.indices, return_inverse=True, return_counts=True)
        members, shares = (
            sparse.csc_array((values, window, columns.indptr), (len(windows_met), len(tags)))
            for values in (np.ones(len(window)), 1 / sizes[window])
        )
        blocks.append(members.T @ shares / np.diff(columns.indptr).clip(1)[:, None])
    place = np.argsort(order)
    return sparse.block_diag(blocks, format="csr")[place][:, place]


def _cuts_by_order(averaging: sparse.csr_array, skill: Ints, weight: Ints) -> Bools:
    """(tags, cuts). Random values, averaged among neighbours, level out in each set taken together."""
    cuts = _start(len(skill), _CUTS)
    for _ in range(_STEPS):
        cuts = _centred(averaging @ cuts, skill, weight)
    return cuts > 0


def _log_likelihoods(levels: Levels, student: Ints, a: _Work, b: _Work, unheard: tuple[_Work, ...]) -> Floats:
    """(correlations, n) of the two groups' sites, with ability judged without the `unheard` work."""
    precision, pull = levels.beliefs.by_student[student].T
    for sites, skill in unheard:
        heard = levels.loadings[skill] / (1 + levels.variances[skill] * sites[:, PRECISION])
        precision = precision - heard * levels.loadings[skill] * sites[:, PRECISION]
        pull = pull - heard * sites[:, PULL]
    (x, xx), (y, yy) = (
        (
            sites[:, PULL] / sites[:, PRECISION] - levels.loadings[skill] * pull / precision,
            1 / sites[:, PRECISION] + levels.loadings[skill] ** 2 / precision + levels.variances[skill],
        )
        for sites, skill in (a, b)
    )
    xy = levels.loadings[a.skill] * levels.loadings[b.skill] / precision
    xy = xy + _CORRELATIONS * np.sqrt(levels.variances[a.skill] * levels.variances[b.skill])
    determinant = xx * yy - xy**2
    return -(np.log(determinant) + (x**2 * yy - 2 * x * y * xy + y**2 * xx) / determinant) / 2


def _students(levels: Levels) -> Ints:
    """By pair."""
    return np.arange(levels.cohort.n_students).repeat(np.diff(levels.cohort.practice.indptr))


def _start(size: int, cuts: int) -> Floats:
    return np.random.default_rng(0).normal(size=(size, cuts))


def _centred(values: Floats, skill: Ints, weight: Ints) -> Floats:
    """Each skill's rows, to a mean of 0 and a variance of 1."""
    mean = sparse.csr_array((weight / np.bincount(skill, weight)[skill], (skill, np.arange(len(skill)))))
    values = values - (mean @ values)[skill]
    return values / np.sqrt(mean @ values**2 + 1e-200)[skill]
