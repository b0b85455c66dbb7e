"""The skills' correlations in a large cohort, from products of pairs of scores and with no EM.

The model is the LGLVM in which an exercise's skills have equal shares, so two scores of one student covary
by `shares' S shares`. S is fitted to those products by least squares, under a prior that is centred on one
common factor. EM would invert a matrix a student in every iteration, and where each student meets a small
part of the skills it barely leaves its start.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import softmax

from prereqflow.methods.cohort import Cohort, Floats, Ints
from prereqflow.methods.cohort.products import crossed
from prereqflow.methods.compiled import kernel, squares, times, unsigned
from prereqflow.methods.published.lglvm import (
    SkillFit,
    correlation,
    nearest_covariance,
    standardised,
    student_figures,
)

# The products are kept for every pair of skill sets, and so for only this many sets.
_MOST_SETS = 3000
_SHARED = 0.3  # the share of a score's variance that its skills are taken to explain, until it is known
# Where a skill has one exercise, the data leave its variance open. It is then at least that share, and this
# multiple of the factor's part, as at EM's start. No variance is below the second multiple.
_VARIANCE_MULTIPLE, _LEAST_MULTIPLE = 3.0, 1.05
_MOST_IF_OPEN = 0.85  # correlation
_LEAST_SHARE = 0.02  # of a score's variance, for its noise; and of a skill's, for what is its own
# A pair's correlation strays from the factor's by one of these deviations, each as often as the course shows.
_STRAYS = np.array([0.02, 0.06, 0.15, 0.35])
_STRAY_SHARES = np.array([0.7, 0.25, 0.04, 0.01])  # where that learning starts
_LOADING_PULL = 100.0  # the precision of the prior that draws each loading to their mean


@dataclass(frozen=True)
class _Products:
    """Of G skill sets: weighted sums over students, for each pair of sets."""

    shares: sparse.csr_array  # (G, K)
    sums: Floats  # (G, G) of the products of two different exercises' scores
    weights: Floats  # (G, G) the precision of their mean, were a student's products independent
    totals: Floats  # (G,) the weight of each set's scores
    inflation: Floats  # (K,) by how much a skill's weighted scores vary more than that


def fit_moments(cohort: Cohort) -> SkillFit:
    score, (shares, skill_set) = standardised(cohort)[0].score, cohort.skill_sets
    shares = sparse.csr_array(shares / shares.sum(axis=1)[:, None])
    of_set = sparse.eye_array(shares.shape[0], format="csr")[skill_set]
    counts, sizes = cohort.summed(np.ones(len(score)), of_set), cohort.summed(score**2, of_set).data
    sums = cohort.summed(score - score.min(), of_set).data + score.min() * counts.data
    responses = counts.sum(axis=0)
    variances = np.bincount(counts.indices, sizes) / responses

    products = _products(counts, sums, sizes, shares)
    covariance = _solve(products, (variances * responses) @ shares / (responses @ shares + 1e-9))
    noise = np.maximum(variances - shares.multiply(shares @ covariance).sum(axis=1), _LEAST_SHARE)

    met, deviations = cohort.practice, np.sqrt(covariance.diagonal())
    means, weights = np.zeros((2, met.nnz))
    room = squares(1, np.diff(met.indptr).max())[0]
    _estimate(
        *unsigned(*(x for part in (counts, shares, met) for x in (part.indptr, part.indices))),
        *(sums / counts.data, noise[counts.indices] / counts.data, covariance, means, weights),
        *(np.empty(cohort.n_skills, dtype=np.uint32), room, *np.empty((2, len(room)))),
        *np.empty((3, np.diff(counts.indptr).max())),
    )
    figures = student_figures(met.indices, met.indptr, weights, means, deviations)
    return SkillFit(correlation(covariance), *figures, log_likelihood=np.empty(0), converged=True)


def _products(counts: sparse.csr_array, sums: Floats, sizes: Floats, shares: sparse.csr_array) -> _Products:
    """`sums` and `sizes` hold the sums of the scores and of their squares, by the entries of `counts`."""
    n, kept = counts.data, _telling(shares, counts.sum(axis=0))
    weight = 1 / (_SHARED + (1 - _SHARED) / n)

    def by_student(values: Floats) -> sparse.csr_array:
        return sparse.csr_array((values, counts.indices, counts.indptr))[:, kept]

    def paired(matrix: sparse.csr_array, within: Floats) -> Floats:
        pairs = crossed(matrix, matrix)
        np.fill_diagonal(pairs, np.bincount(counts.indices, within)[kept])
        return pairs

    # Within one set, the mean product of two scores has twice this variance, and is counted once, not twice.
    pairs = n * (n - 1)
    own = 1 / (pairs / weight**2 + (1 - _SHARED) ** 2 / n)
    scores, weights, shares = by_student(weight * sums / n), by_student(weight), shares[kept]
    inflation = (scores @ shares).power(2).sum(axis=0) / (weights.sum(axis=0) @ shares.power(2) + 1e-9)
    return _Products(
        shares,
        paired(scores, own * (sums**2 - sizes)),
        paired(weights, own * pairs),
        weights.sum(axis=0),
        inflation.clip(0.1),
    )


def _telling(shares: sparse.csr_array, responses: Floats) -> Ints:
    """Each skill's most telling set, then each one's second, and so on."""
    tags = shares.tocoo()
    worth = pd.Series(responses[tags.row] * tags.data**2)
    place = worth.groupby(tags.col).rank(method="first", ascending=False).groupby(tags.row).min()
    return np.sort(np.argsort(place.to_numpy(), kind="stable")[:_MOST_SETS])


def _solve(products: _Products, score_variances: Floats) -> Floats:
    """The posterior mean of S. How far pairs stray from the factor is learned from the course."""
    shares, size = products.shares, len(score_variances)

    def gathered(by_set: Floats) -> Floats:
        return shares.T @ (shares.T @ by_set).T

    def expected(covariance: Floats) -> Floats:
        return gathered(products.weights * (shares @ (shares @ covariance).T))

    squared = shares.power(2)
    information = squared.T @ (squared.T @ products.weights).T + 1e-9

    def step(centre: Floats, spread: Floats, start: Floats) -> Floats:
        normal = LinearOperator(
            (size**2, size**2), lambda x: expected(x.reshape(size, size)).ravel() + x / spread.ravel()
        )
        scaling = sparse.diags_array(1 / (information + 1 / spread).ravel())
        pull, guess = (observed - expected(centre)).ravel(), (start - centre).ravel()
        return centre + cg(normal, pull, guess, rtol=0.01, maxiter=15, M=scaling)[0].reshape(size, size)

    observed, loadings = gathered(products.sums), _factor(products)
    usual = score_variances * np.sum(loadings**2) / (score_variances.sum() + 1e-9)
    variances = (_VARIANCE_MULTIPLE * (loadings**2 + usual) / 2).clip(
        _SHARED * score_variances, score_variances
    )
    variances = variances.clip(_LEAST_SHARE)
    covariance = centre = np.outer(loadings, loadings) + np.diag(variances - loadings**2)
    apart, pairs = ~np.eye(size, dtype=bool), np.triu(information > 1, 1)
    inflation = np.outer(products.inflation, products.inflation)
    for _ in range(2):
        units = np.outer(*[covariance.diagonal().clip(_LEAST_SHARE)] * 2)
        # Each pair's own estimate, with the others held where they are.
        strays = covariance - centre + (observed - expected(covariance)) / information
        spread = np.full_like(units, _STRAYS[1] ** 2)
        spread[pairs] = spread.T[pairs] = _spreads(
            (strays**2 / units)[pairs], (inflation / information / units)[pairs]
        )
        covariance = step(
            centre, np.where(apart, spread * units, (variances / 4) ** 2) / inflation, covariance
        )
    # A variance that the data leave open must not be so small that it makes two skills look the same.
    least = (
        np.abs(covariance * apart).max(axis=1) / _MOST_IF_OPEN * (information.diagonal() * variances**2 < 16)
    )
    least = np.maximum(least, np.maximum(_LEAST_MULTIPLE * loadings**2, _LEAST_SHARE))
    deviations = np.sqrt(covariance.diagonal().clip(least))
    units = np.outer(deviations, deviations)
    return correlation(nearest_covariance(np.where(apart, covariance / units, 1), _LEAST_SHARE)) * units


def _spreads(strays: Floats, errors: Floats) -> Floats:
    """The variances of normal priors that shrink each estimate as far as the learned mixture does.

    The estimates and their errors are given squared.
    """
    totals = _STRAYS[:, None] ** 2 + errors
    densities = softmax(-(strays / totals + np.log(totals)) / 2, axis=0)
    shares = _STRAY_SHARES
    for _ in range(30):
        shares = (shares * (densities @ (1 / (shares @ densities))) + _STRAY_SHARES) / (len(errors) + 1)
    return (shares * _STRAYS**2) @ (densities / totals) / (shares @ (densities / totals))


def _factor(products: _Products) -> Floats:
    """(K,) the loadings on one common factor, from the pairs of sets that have no skill in common."""
    shares, loadings = products.shares, np.full(products.shares.shape[1], 0.3)
    distinct = (shares @ shares.T).toarray() == 0
    sums, weights = products.sums * distinct, products.weights * distinct
    for _ in range(20):
        by_set = shares @ loadings
        curvature = weights @ by_set**2
        # All the products of one score share its noise, and so tell less than their weights claim.
        pull = _LOADING_PULL * (1 + curvature.sum() / products.totals.sum())
        slope = (sums @ by_set - curvature * by_set) @ shares - pull * (loadings - loadings.mean())
        loadings += slope / (curvature @ shares + pull) / 2
    return loadings


@kernel
def _estimate(
    set_start: Ints, skill_set: Ints, tag_start: Ints, tag: Ints, met_start: Ints, met: Ints,
    score: Floats, noise: Floats, prior: Floats, means: Floats, weights: Floats,
    place: Ints, covariance: Floats, by_skill: Floats, moved: Floats,
    residual: Floats, direction: Floats, answer: Floats,
) -> None:  # fmt: skip
    """Each student's posterior means and weights, by conjugate gradients on the mean scores of the sets."""
    for d in range(set_start.size - 1):
        first, sets, own = set_start[d], set_start[d + 1] - set_start[d], met_start[d]
        size, left = met_start[d + 1] - own, 0.0
        for i in range(size):
            place[met[own + i]] = i
            for j in range(size):
                covariance[i, j] = prior[met[own + i], met[own + j]]
        for g in range(sets):
            residual[g] = score[first + g]
            direction[g] = residual[g] / noise[first + g]
            left += residual[g] * direction[g]
        enough = 1e-4 * left
        while left > enough:
            for i in range(size):
                by_skill[i] = 0.0
            for g in range(sets):
                start, end = tag_start[skill_set[first + g]], tag_start[skill_set[first + g] + 1]
                for t in range(start, end):
                    by_skill[place[tag[t]]] += direction[g] / (end - start)
            times(covariance, by_skill, size, moved)
            curvature = 0.0
            for g in range(sets):
                start, end = tag_start[skill_set[first + g]], tag_start[skill_set[first + g] + 1]
                answer[g] = noise[first + g] * direction[g]
                for t in range(start, end):
                    answer[g] += moved[place[tag[t]]] / (end - start)
                curvature += direction[g] * answer[g]
            length, before, left = left / curvature, left, 0.0
            for i in range(size):
                weights[own + i] += length * by_skill[i]
                means[own + i] += length * moved[i]
            for g in range(sets):
                residual[g] -= length * answer[g]
                left += residual[g] * residual[g] / noise[first + g]
            for g in range(sets):
                direction[g] = residual[g] / noise[first + g] + left / before * direction[g]
