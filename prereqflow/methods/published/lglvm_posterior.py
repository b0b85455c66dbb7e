"""The LGLVM's E-step: each student's posterior, from the cells that student has."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd

from prereqflow.methods.cohort import Cohort, Floats, Ints, starts_of
from prereqflow.methods.cohort.numbering import order_by
from prereqflow.methods.compiled import invert, kernel, squares, times, unsigned
from prereqflow.methods.parts import sum_parts


@dataclass(frozen=True)
class Design:
    """Where the cells, the free loadings and the exercises' moments lie in flat arrays.

    Each `*_start` has one entry an item and a last one, as in a CSR matrix.
    """

    # The cells, each student's by their number of loadings, so that the loops over those are predictable.
    score: Floats
    exercise: Ints
    cell_start: Ints  # by student, into the cells
    members: Ints  # (D,) students, with those who attempted the same exercises side by side
    pattern_start: Ints  # by such group, into `members`
    touched: Ints  # the latents of each student's exercises
    touched_start: Ints  # by student, into `touched`
    latent: Ints  # each free loading's latent dimension
    loading_start: Ints  # by exercise, into `latent`
    moment_start: Ints  # by exercise, into `Posterior.moments`
    totals: Floats  # (3, N) each exercise's count of scores, their sum, and the sum of their squares

    @cached_property
    def indices(self) -> list[np.ndarray]:
        return unsigned(*(getattr(self, field.name) for field in fields(self)[1:-1]))


@dataclass(frozen=True)
class Posterior:
    log_likelihood: float
    means: Floats  # by `Design.touched`
    weights: Floats  # likewise: the prior covariance times a student's weights gives the means of all latents
    # For each exercise, the square matrix sum of E[v v'] over its cells; v = (its latents, 1, score).
    moments: Floats
    scatter: (
        Floats  # (L, L) the students' mean of E[Z Z']; only its diagonal is right for independent latents
    )


def make_design(cohort: Cohort, dimensions: int) -> Design:
    attempted = [exercises.tobytes() for exercises in np.split(cohort.exercise, cohort.cell_start[1:-1])]
    pattern, _ = pd.factorize(np.array(attempted, dtype=object))
    met, widths = cohort.practice, np.diff(cohort.tags.indptr) * dimensions

    def latents(skills: Ints) -> Ints:
        return (skills[:, None] * dimensions + np.arange(dimensions)).ravel()

    cells = order_by(cohort.student, widths[cohort.exercise])
    return Design(
        score=cohort.score[cells],
        exercise=cohort.exercise[cells],
        cell_start=cohort.cell_start,
        members=np.argsort(pattern, kind="stable"),
        pattern_start=starts_of(np.bincount(pattern)),
        touched=latents(met.indices),
        touched_start=starts_of(np.diff(met.indptr) * dimensions),
        latent=latents(cohort.tags.indices),
        loading_start=starts_of(widths),
        moment_start=starts_of((widths + 2) ** 2),
        totals=np.array([np.bincount(cohort.exercise, cohort.score**power) for power in range(3)]),
    )


def posterior(
    design: Design, loadings: Floats, intercepts: Floats, noise: Floats, covariance: Floats
) -> Posterior:
    """The posterior under `Z ~ N(0, covariance)`; `loadings` holds the free ones, in the design's order."""
    means, weights = np.empty((2, len(design.touched)))
    correlated, longest = (
        not np.array_equal(covariance, np.eye(len(covariance))),
        np.diff(design.touched_start).max(),
    )
    exercise, cell_start, members, pattern_start, *indices = design.indices

    def sums(low: int, high: int) -> Floats:
        moments, excess, room = (
            np.zeros(design.moment_start[-1]),
            np.zeros_like(covariance),
            squares(5, longest),
        )
        log_likelihood = _condition(
            *(design.score, exercise, cell_start, members, pattern_start[low : high + 1], *indices),
            *(loadings, intercepts, 1 / noise, covariance, correlated, means, weights, moments, excess),
            *(np.empty(len(covariance), dtype=np.uint32), *room, *np.empty((3, longest))),
        )
        return np.concatenate([excess.ravel(), moments, [log_likelihood]])

    found, size = sum_parts(sums, len(pattern_start) - 1), len(covariance)
    excess, moments, log_likelihood = found[: size**2].reshape(size, size), found[size**2 : -1], found[-1]
    # What no latent enters is added here.
    (count, total, square), ends = design.totals, design.moment_start[1:]
    moments[ends - np.diff(design.loading_start) - 4], moments[ends - 2], moments[ends - 1] = design.totals
    misfit = square - 2 * intercepts * total + count * intercepts**2
    log_likelihood -= np.sum(count * np.log(2 * np.pi * noise) + misfit / noise) / 2
    scatter = covariance + covariance @ excess @ covariance / len(design.members)
    return Posterior(float(log_likelihood), means, weights, moments, scatter)


@kernel
def _condition(
    score: Floats, exercise: Ints,
    cell_start: Ints, members: Ints, pattern_start: Ints, touched: Ints, touched_start: Ints,
    latent: Ints, loading_start: Ints, moment_start: Ints,
    loadings: Floats, intercepts: Floats, sharpness: Floats, prior: Floats, correlated: bool,
    means: Floats, weights: Floats, moments: Floats, excess: Floats,
    place: Ints, precision: Floats, information: Floats, covariance: Floats, half: Floats, gained: Floats,
    pull: Floats, mean: Floats, weight: Floats,
) -> float:  # fmt: skip
    """Work only on the latents that a student's exercises touch, and once for all students of one pattern.

    With the prior S, a student's E[Z Z'] is `S + S excess S`, where `excess` is 0 on the other latents.
    """
    log_likelihood = 0.0
    for pattern in range(pattern_start.size - 1):
        d = members[pattern_start[pattern]]
        own, size, log_volume = touched_start[d], touched_start[d + 1] - touched_start[d], 0.0
        for i in range(size):
            place[touched[own + i]] = i
            for j in range(size):
                precision[i, j], information[i, j] = prior[touched[own + i], touched[own + j]], 0.0
        for cell in range(cell_start[d], cell_start[d + 1]):
            n = exercise[cell]
            for i in range(loading_start[n], loading_start[n + 1]):
                for j in range(loading_start[n], loading_start[n + 1]):
                    information[place[latent[i]], place[latent[j]]] += (
                        loadings[i] * loadings[j] * sharpness[n]
                    )
        if correlated:
            log_volume += invert(precision, size, pull, mean)
        for i in range(size):
            for j in range(size):
                covariance[i, j] = precision[i, j] + information[i, j]
        log_volume += invert(covariance, size, pull, mean)
        if correlated:
            _times_transposed(information, covariance, size, half)
            _times_transposed(information, half, size, gained)

        for member in range(pattern_start[pattern], pattern_start[pattern + 1]):
            d = members[member]
            for i in range(size):
                pull[i] = 0.0
            for cell in range(cell_start[d], cell_start[d + 1]):
                n = exercise[cell]
                residual = (score[cell] - intercepts[n]) * sharpness[n]
                for i in range(loading_start[n], loading_start[n + 1]):
                    pull[place[latent[i]]] += loadings[i] * residual
            times(covariance, pull, size, mean)
            times(precision, mean, size, weight)
            for i in range(size):
                means[touched_start[d] + i], weights[touched_start[d] + i] = mean[i], weight[i]
                log_likelihood += 0.5 * pull[i] * mean[i]
                k = touched[own + i]
                if correlated:
                    for j in range(size):
                        excess[k, touched[own + j]] += (
                            weight[i] * weight[j] + gained[i, j] - information[i, j]
                        )
                else:
                    excess[k, k] += mean[i] * mean[i] + covariance[i, i] - 1.0
            log_likelihood -= 0.5 * log_volume

            # Each response adds to the lower triangle of its exercise's moments.
            for cell in range(cell_start[d], cell_start[d + 1]):
                n, x = exercise[cell], score[cell]
                first, width = loading_start[n], loading_start[n + 1] - loading_start[n]
                corner, side = moment_start[n], width + 2
                ones = corner + width * side
                for i in range(width):
                    a = place[latent[first + i]]
                    for j in range(i + 1):
                        b = place[latent[first + j]]
                        moments[corner + i * side + j] += covariance[a, b] + mean[a] * mean[b]
                    moments[ones + i] += mean[a]
                    moments[ones + side + i] += mean[a] * x
    return log_likelihood


@kernel
def _times_transposed(few: Floats, dense: Floats, size: int, product: Floats) -> None:
    """`few dense'`, where `few` is mostly 0, since few of a student's skills share an exercise."""
    for i in range(size):
        for j in range(size):
            product[i, j] = 0.0
        for k in range(size):
            if few[i, k] != 0.0:
                for j in range(size):
                    product[i, j] += few[i, k] * dense[j, k]
