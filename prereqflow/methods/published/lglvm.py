"""The linear-Gaussian latent variable model (LGLVM) of Yu et al. (2024), fitted by EM on the observed cells.

Scores are `O = (Q * W) Z + phi + noise`, with noise variance `theta` per exercise and `Z ~ N(0, I)`, or
`Z ~ N(0, R)` with the correlation matrix R learned. There are L = K * T latents, T adjacent ones a skill.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from prereqflow.methods.cohort import Cohort, Floats, Ints
from prereqflow.methods.published.acceleration import accelerated_em
from prereqflow.methods.published.lglvm_posterior import Design, Posterior, make_design, posterior
from prereqflow.settings.methods import ModelSettings

_DEFAULTS = ModelSettings()

# The least noise variance, as a share of the scores' variance within exercises.
_NOISE_FLOOR = 1e-3

# Learning R takes three weak priors, without which noise in thin data drives correlations to 1 or -1.
# An exercise's noise is drawn to the variance within exercises, as if by this many more responses.
_NOISE_PRIOR = 2.0
# Its loadings are equal shares of 1, give or take this part of a share. The skills' variances are free.
_LOADING_DEVIATION = 0.3
# R has the LKJ density `det(R) ** power`, whose power is L divided by this, and at least 1.
_LATENTS_A_POWER = 12


@dataclass(frozen=True)
class SkillFit:
    covariance: Floats  # (L, L) the prior of Z: the identity, or the learned R
    weights: sparse.csr_array  # (D, L) times `covariance`, each student's posterior mean; never published
    recovered: Floats  # (L,) the mean square of that mean, among the students who met the skill
    log_likelihood: Floats  # after each iteration, never falling; with R learned, plus the log priors
    converged: bool

    @property
    def means(self) -> Floats:
        return self.weights @ self.covariance

    def means_of(self, students: Ints, latents: Ints) -> Floats:
        return self.weights[students] @ self.covariance[:, latents]


@dataclass(frozen=True)
class LGLVMFit(SkillFit):
    loadings: Floats  # (N, L) Q * W; each latent is signed so that more of it means higher scores
    intercepts: Floats  # (N,) phi
    noise: Floats  # (N,) theta


@dataclass(frozen=True)
class _Group:
    """The exercises that have one number of loadings, which are regressed together."""

    exercises: Ints
    loadings: Ints  # (n, width) their places among the free ones
    moments: Ints  # (n, width + 2, width + 2) and in the lower triangles of `Posterior.moments`


@dataclass(frozen=True)
class _Parameters:
    loadings: Floats  # the free ones, in the design's order
    intercepts: Floats
    noise: Floats
    covariance: Floats


def fit_lglvm(
    cohort: Cohort,
    *,
    learn_covariance: bool = False,
    dimensions: int = 1,
    max_iterations: int = _DEFAULTS.max_iterations,
    tolerance: float = _DEFAULTS.tolerance,
) -> LGLVMFit:
    """Fit from a fixed start until an iteration gains less than `tolerance` a response."""
    standard, centres, scale = standardised(cohort)
    design = make_design(standard, dimensions)
    groups, size = _groups(design), cohort.n_skills * dimensions

    def step(point: Floats) -> tuple[float, Floats]:
        model = _unpack(point, design, size)
        expected = posterior(design, **vars(model))
        if learn_covariance:
            following = _maximise_correlated(expected, groups, model, cohort.n_students)
            return expected.log_likelihood + _log_prior(model, design), _pack(following, True)
        return expected.log_likelihood, _pack(
            _maximise_independent(expected, groups, design.latent, model), False
        )

    start = _pack(_start(cohort, design, dimensions, learn_covariance), learn_covariance)
    ascent = accelerated_em(
        step, start, max_iterations=max_iterations, tolerance=tolerance * len(cohort.score)
    )

    model = _unpack(ascent.point, design, size)
    loadings = np.zeros((cohort.n_exercises, size))
    loadings[np.repeat(cohort.q, dimensions, axis=1)] = model.loadings
    # Each latent is reported with a variance of 1, and with the sign under which it raises scores.
    expected, counts = posterior(design, **vars(model)), design.totals[0]
    units = np.where(counts @ loadings < 0, -1.0, 1.0) * np.sqrt(np.diag(model.covariance))
    weights, recovered = student_figures(
        design.touched, design.touched_start, expected.weights, expected.means, units
    )
    return LGLVMFit(
        loadings=loadings * units * scale,
        intercepts=centres + model.intercepts * scale,
        noise=model.noise * scale**2,
        covariance=model.covariance / np.outer(units, units),
        weights=weights,
        recovered=recovered,
        log_likelihood=ascent.trace - len(cohort.score) * np.log(scale),
        converged=ascent.converged,
    )


def student_figures(
    latent: Ints, start: Ints, weights: Floats, means: Floats, units: Floats
) -> tuple[sparse.csr_array, Floats]:
    """`SkillFit.weights` and `recovered` in these units, from each student's figures on the latents met."""
    size = len(units)
    recovered = np.bincount(latent, means**2, size) / np.bincount(latent, minlength=size).clip(1) / units**2
    return sparse.csr_array((weights * units[latent], latent, start), (len(start) - 1, size)), recovered


def standardised(cohort: Cohort) -> tuple[Cohort, Floats, float]:
    """The cohort with its scores less their exercises' means and over one scale; those means; and the scale.

    In these units the floors, the priors and the extrapolation suit scores of any range.
    """
    centres = np.bincount(cohort.exercise, cohort.score) / np.bincount(cohort.exercise)
    residuals = cohort.score - centres[cohort.exercise]
    scale = float(residuals.std().round(12)) or 1.0
    return replace(cohort, score=residuals / scale), centres, scale


def _groups(design: Design) -> list[_Group]:
    widths, groups = np.diff(design.loading_start), []
    for width in np.unique(widths):
        exercises, square = (
            np.flatnonzero(widths == width),
            np.arange((width + 2) ** 2).reshape(width + 2, -1),
        )
        moments = design.moment_start[exercises, None, None] + np.maximum(square, square.T)
        groups.append(_Group(exercises, design.loading_start[exercises, None] + np.arange(width), moments))
    return groups


def _start(cohort: Cohort, design: Design, dimensions: int, learn_covariance: bool) -> _Parameters:
    """Skills explain a third of each exercise's variance, in equal shares."""
    variances = design.totals[2] / design.totals[0]
    widths = np.diff(design.loading_start)
    exercise = np.repeat(np.arange(cohort.n_exercises), widths)
    # EM never separates a skill's dimensions once they are equal, so each starts on a wave of its own.
    waves = np.cos((design.latent % dimensions) * (exercise + 1.0))
    size = cohort.n_skills * dimensions
    noise = np.maximum(variances * 2 / 3, _NOISE_FLOOR)
    if learn_covariance:
        return _Parameters(_shares(design), np.zeros_like(noise), noise, 0.1 + 0.2 * np.eye(size))
    loadings = np.sqrt(variances / (3 * widths))[exercise] * waves
    return _Parameters(loadings, np.zeros_like(noise), noise, np.eye(size))


def _maximise_independent(
    expected: Posterior, groups: list[_Group], latent: Ints, model: _Parameters
) -> _Parameters:
    """The M-step with parameter expansion.

    Z's variances are fitted too and then folded into the loadings, which saves many iterations.
    """
    loadings, intercepts, squares, counts = _regress(expected, groups, model, prior=False)
    deviations = np.sqrt(expected.scatter.diagonal())
    noise = np.maximum(squares / counts, _NOISE_FLOOR)
    return _Parameters(loadings * deviations[latent], intercepts, noise, model.covariance)


def _maximise_correlated(
    expected: Posterior, groups: list[_Group], model: _Parameters, students: int
) -> _Parameters:
    """The M-step under the priors, one group of parameters at a time."""
    loadings, intercepts, squares, counts = _regress(expected, groups, model, prior=True)
    noise = np.maximum((squares + _NOISE_PRIOR) / (counts + _NOISE_PRIOR), _NOISE_FLOOR)

    # With the LKJ term bounded by its tangent, the best covariance S solves `(1 - c) S + c S S = scatter`
    # in units of the present deviations: one quadratic an eigenvalue.
    units = np.sqrt(np.outer(np.diag(model.covariance), np.diag(model.covariance)))
    c = 2 * _lkj_power(model) / students
    values, vectors = np.linalg.eigh(expected.scatter / units)
    roots = 2 * values / (1 - c + np.sqrt((1 - c) ** 2 + 4 * c * values))
    return _Parameters(loadings, intercepts, noise, (vectors * roots) @ vectors.T * units)


def _regress(expected: Posterior, groups: list[_Group], model: _Parameters, *, prior: bool) -> list[Floats]:
    """Each exercise's loadings, intercept, residual sum of squares and count of responses.

    The `prior` is a ridge towards equal shares.
    """
    loadings, (intercepts, squares, counts) = np.empty_like(model.loadings), np.empty((3, len(model.noise)))
    for group in groups:
        moments, exercises, width = expected.moments[group.moments], group.exercises, group.loadings.shape[1]
        inputs, products = left, right = moments[:, :-1, :-1], moments[:, :-1, -1:]
        if prior:
            pull = model.noise[exercises, None, None] * (width / _LOADING_DEVIATION) ** 2
            ridge = pull * np.append(np.ones(width), 0.0)[:, None]
            left, right = inputs + ridge * np.eye(width + 1), products + ridge / width
        slopes = np.linalg.solve(left, right)
        loadings[group.loadings], intercepts[exercises] = slopes[:, :-1, 0], slopes[:, -1, 0]
        squares[exercises] = moments[:, -1, -1] + (slopes * (inputs @ slopes - 2 * products)).sum(axis=(1, 2))
        counts[exercises] = moments[:, -2, -2]
    return [loadings, intercepts, squares, counts]


def _shares(design: Design) -> Floats:
    widths = np.diff(design.loading_start)
    return np.repeat(1 / widths, widths)


def _lkj_power(model: _Parameters) -> float:
    return max(1.0, len(model.covariance) / _LATENTS_A_POWER)


def _log_prior(model: _Parameters, design: Design) -> float:
    of_noise = -_NOISE_PRIOR / 2 * np.sum(np.log(model.noise) + 1 / model.noise - 1)
    of_loadings = -np.sum((model.loadings / _shares(design) - 1) ** 2) / (2 * _LOADING_DEVIATION**2)
    log_determinant = np.linalg.slogdet(correlation(model.covariance))[1]
    return float(of_noise + of_loadings + _lkj_power(model) * log_determinant)


def correlation(covariance: Floats) -> Floats:
    deviations = np.sqrt(np.diag(covariance))
    return covariance / np.outer(deviations, deviations)


def nearest_covariance(matrix: Floats, least: float) -> Floats:
    """The nearest matrix that has no eigenvalue below `least`."""
    values, vectors = np.linalg.eigh(matrix)
    return (vectors * values.clip(least)) @ vectors.T


def _pack(model: _Parameters, learn_covariance: bool) -> Floats:
    """As one vector, with logarithms where they keep every extrapolated point a valid model."""
    parts = [model.loadings, model.intercepts, np.log(model.noise)]
    if learn_covariance:
        values, vectors = np.linalg.eigh(model.covariance)
        parts.append(((vectors * np.log(values)) @ vectors.T)[np.tril_indices(len(values))])
    return np.concatenate(parts)


def _unpack(point: Floats, design: Design, size: int) -> _Parameters:
    exercises = len(design.loading_start) - 1
    ends = np.cumsum([len(design.latent), exercises, exercises])
    loadings, intercepts, log_noise, log_covariance = np.split(point, ends)
    covariance = np.eye(size)
    if len(log_covariance):
        covariance[np.tril_indices(size)] = log_covariance
        values, vectors = np.linalg.eigh(covariance, UPLO="L")
        covariance = (vectors * np.exp(values.clip(-20, 10))) @ vectors.T
    return _Parameters(loadings, intercepts, np.exp(log_noise.clip(np.log(_NOISE_FLOOR), 20)), covariance)
