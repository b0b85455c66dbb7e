"""The LGLVM's E-step: each student's posterior, from the cells that student has."""

from dataclasses import dataclass

import numba
import numpy as np
import pandas as pd

from prereqflow.methods.cohort import Cohort, Floats, Ints

# Responses absorbed between two matrix products that update the covariance.
_BLOCK = 20


@dataclass(frozen=True)
class Layout:
    """Where the cells, the free loadings and the exercises' moments lie in flat arrays.

    Each `*_start` has one entry an item and a last one, as in a CSR matrix.
    """

    cell_start: Ints  # by student, into the cohort's cells
    members: Ints  # (D,) students, with those who attempted the same exercises side by side
    pattern_start: Ints  # by such group, into `members`
    latent: Ints  # each free loading's latent dimension
    loading_start: Ints  # by exercise, into `latent`
    moment_start: Ints  # by exercise, into `Posterior.moments`


@dataclass(frozen=True)
class Posterior:
    log_likelihood: float
    means: Floats  # (D, L)
    # For each exercise, the square matrix sum of E[v v'] over its cells; v = (its latents, 1, score).
    moments: Floats
    covariance: Floats  # (L, L) the students' mean posterior covariance


def make_layout(cohort: Cohort, dimensions: int) -> Layout:
    cell_start = np.searchsorted(cohort.student, np.arange(cohort.n_students + 1))
    attempted = [exercises.tobytes() for exercises in np.split(cohort.exercise, cell_start[1:-1])]
    pattern, _ = pd.factorize(np.array(attempted, dtype=object))
    free = np.repeat(cohort.q, dimensions, axis=1)
    widths = free.sum(axis=1)
    return Layout(
        cell_start=cell_start,
        members=np.argsort(pattern, kind="stable"),
        pattern_start=_starts(np.bincount(pattern)),
        latent=np.nonzero(free)[1].copy(),
        loading_start=_starts(widths),
        moment_start=_starts((widths + 2) ** 2),
    )


def posterior(
    cohort: Cohort, layout: Layout, loadings: Floats, intercepts: Floats, noise: Floats, covariance: Floats
) -> Posterior:
    """The posterior under `Z ~ N(0, covariance)`; `loadings` holds the free ones, in the layout's order."""
    means = np.zeros((cohort.n_students, len(covariance)))
    moments = np.zeros(layout.moment_start[-1])
    total = np.zeros_like(covariance)
    log_likelihood = _filter(
        (cohort.exercise, cohort.score, layout.cell_start, layout.members, layout.pattern_start),
        (layout.latent, layout.loading_start, layout.moment_start),
        (loadings, intercepts, noise, covariance),
        (means, moments, total),
    )
    return Posterior(log_likelihood, means, moments, total / cohort.n_students)


def _starts(sizes: Ints) -> Ints:
    return np.concatenate([[0], np.cumsum(sizes)])


@numba.njit(cache=True, nogil=True, fastmath=True)
def _filter(cells: tuple, exercises: tuple, model: tuple, sums: tuple) -> float:
    """Condition on one response at a time, as a Kalman filter does, and add to `sums`.

    This equals inverting `prior^-1 + sum of w w' / theta`, but it inverts nothing, so a singular prior is
    harmless and the work follows the observed cells. Students with one pattern share the covariance.
    """
    exercise, score, cell_start, members, pattern_start = cells
    latent, loading_start, _ = exercises
    loadings, intercepts, noise, prior = model
    means, _, total = sums
    size = len(prior)
    covariance, downdate, gains = np.empty((size, size)), np.empty((size, size)), np.empty((_BLOCK, size))
    log_likelihood = 0.0
    for pattern in range(len(pattern_start) - 1):
        students = members[pattern_start[pattern] : pattern_start[pattern + 1]]
        attempted = exercise[cell_start[students[0]] : cell_start[students[0] + 1]]
        covariance.fill(0.0)
        _add(covariance.ravel(), prior.ravel(), 1.0)
        for position, n in enumerate(attempted):
            held = position % _BLOCK
            own = latent[loading_start[n] : loading_start[n + 1]]
            weights = loadings[loading_start[n] : loading_start[n + 1]]
            gain = gains[held]
            gain.fill(0.0)
            for i in range(len(own)):
                _add(gain, covariance[own[i]], weights[i])
            for earlier in range(held):
                overlap = _project(gains[earlier], own, weights)
                if overlap != 0.0:
                    _add(gain, gains[earlier], -overlap)
            variance = _project(gain, own, weights) + noise[n]
            scale = 1.0 / np.sqrt(variance)
            for i in range(size):
                gain[i] *= scale
            log_likelihood -= 0.5 * len(students) * np.log(2.0 * np.pi * variance)
            for d in students:
                expected = intercepts[n] + _project(means[d], own, weights)
                surprise = (score[cell_start[d] + position] - expected) * scale
                _add(means[d], gain, surprise)
                log_likelihood -= 0.5 * surprise**2
            if held == _BLOCK - 1 or position == len(attempted) - 1:
                np.dot(gains[: held + 1].T, gains[: held + 1], downdate)
                _add(covariance.ravel(), downdate.ravel(), -1.0)
        _add(total.ravel(), covariance.ravel(), float(len(students)))
        _add_moments(cells, exercises, sums, students, covariance)
    return log_likelihood


@numba.njit(cache=True, fastmath=True)
def _add_moments(cells: tuple, exercises: tuple, sums: tuple, students: Ints, covariance: Floats) -> None:
    """Add one pattern to the lower triangle of each attempted exercise's moments."""
    exercise, score, cell_start, _, _ = cells
    latent, loading_start, moment_start = exercises
    means, moments, _ = sums
    for d in students:
        for cell in range(cell_start[d], cell_start[d + 1]):
            n, x = exercise[cell], score[cell]
            first, width = loading_start[n], loading_start[n + 1] - loading_start[n]
            corner, side = moment_start[n], width + 2
            ones, scores = corner + width * side, corner + (width + 1) * side
            for i in range(width):
                a = latent[first + i]
                for j in range(i + 1):
                    b = latent[first + j]
                    moments[corner + i * side + j] += covariance[a, b] + means[d, a] * means[d, b]
                moments[ones + i] += means[d, a]
                moments[scores + i] += means[d, a] * x
            moments[ones + width] += 1.0
            moments[scores + width] += x
            moments[scores + width + 1] += x * x


@numba.njit(inline="always")
def _add(target: Floats, source: Floats, factor: float) -> None:
    # An unsigned index spares Numba its test for a negative one.
    for i in range(np.uint64(len(target))):
        target[i] += factor * source[i]


@numba.njit(inline="always")
def _project(vector: Floats, own: Ints, weights: Floats) -> float:
    total = 0.0
    for i in range(len(own)):
        total += vector[np.uint64(own[i])] * weights[i]
    return total
