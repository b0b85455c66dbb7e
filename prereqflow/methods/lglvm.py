"""The linear-Gaussian latent variable model (LGLVM) of Yu et al. (2024), fitted by EM on the observed cells.

Scores are `O = (Q * W) Z + phi + noise`, with noise variance `theta` per exercise and `Z ~ N(0, I)`, or
`Z ~ N(0, R)` with the correlation matrix R learned. There are L = K * T latents; skill k owns T adjacent ones.
"""

from dataclasses import dataclass

import numpy as np

from prereqflow.methods.acceleration import accelerated_em
from prereqflow.methods.cohort import Cohort, Floats
from prereqflow.methods.lglvm_posterior import Layout, Posterior, make_layout, posterior

MAX_ITERATIONS = 1000
TOLERANCE = 1e-6

# The least noise variance, as a share of the scores' variance within exercises.
_NOISE_FLOOR = 1e-3
# With R learned, each exercise's noise is drawn to that variance as if by this many more responses.
_NOISE_PRIOR = 2.0
# With R learned, its prior is `det(R) ** (L * this)`, an LKJ density. It vanishes at a correlation of
# 1 or -1, so only the data can take a pair there, and it grows with L as the number of pairs a skill does.
_CORRELATION_PRIOR = 1 / 6


@dataclass(frozen=True)
class LGLVMFit:
    loadings: Floats  # (N, L) Q * W; each latent is signed so that more of it means higher scores
    intercepts: Floats  # (N,) phi
    noise: Floats  # (N,) theta
    covariance: Floats  # (L, L) the prior of Z: the identity, or the learned R
    means: Floats  # (D, L) each student's posterior mean; never published
    log_likelihood: Floats  # after each iteration, never falling; with R learned, plus the log priors
    converged: bool


@dataclass(frozen=True)
class _Parameters:
    loadings: Floats  # the free ones, in the layout's order
    intercepts: Floats
    noise: Floats
    covariance: Floats


def fit_lglvm(
    cohort: Cohort,
    *,
    learn_covariance: bool = False,
    dimensions: int = 1,
    max_iterations: int = MAX_ITERATIONS,
    tolerance: float = TOLERANCE,
) -> LGLVMFit:
    """Fit from a fixed start until an iteration gains less than `tolerance` a response."""
    layout = make_layout(cohort, dimensions)
    counts = np.bincount(cohort.exercise)
    centres = np.bincount(cohort.exercise, cohort.score) / counts
    residuals = cohort.score - centres[cohort.exercise]
    scale = float(np.sqrt(np.mean(residuals**2).round(20))) or 1.0
    # In standard units the floor, the priors and the extrapolation suit scores of any range.
    standard = Cohort(cohort.student, cohort.exercise, residuals / scale, cohort.q, cohort.skills)
    size = cohort.n_skills * dimensions

    def step(point: Floats) -> tuple[float, Floats]:
        model = _unpack(point, layout, size)
        expected = posterior(standard, layout, **vars(model))
        value = expected.log_likelihood + (_log_prior(model) if learn_covariance else 0.0)
        return value, _pack(_maximise(expected, layout, learn_covariance), learn_covariance)

    start = _pack(_start(standard, layout, dimensions, learn_covariance), learn_covariance)
    ascent = accelerated_em(step, start, max_iterations=max_iterations, tolerance=tolerance * len(residuals))

    model = _unpack(ascent.point, layout, size)
    loadings = np.zeros((cohort.n_exercises, size))
    loadings[np.repeat(cohort.q, dimensions, axis=1)] = model.loadings
    signs = np.where(counts @ loadings < 0, -1.0, 1.0)
    return LGLVMFit(
        loadings=loadings * signs * scale,
        intercepts=centres + model.intercepts * scale,
        noise=model.noise * scale**2,
        covariance=model.covariance * np.outer(signs, signs) + 0.0,
        means=posterior(standard, layout, **vars(model)).means * signs,
        log_likelihood=ascent.trace - len(residuals) * np.log(scale),
        converged=ascent.converged,
    )


def _start(cohort: Cohort, layout: Layout, dimensions: int, learn_covariance: bool) -> _Parameters:
    """Skills explain a third of each exercise's variance, in equal shares."""
    variances = np.bincount(cohort.exercise, cohort.score**2) / np.bincount(cohort.exercise)
    widths = np.diff(layout.loading_start)
    exercise = np.repeat(np.arange(cohort.n_exercises), widths)
    # EM never separates a skill's dimensions once they are equal, so each starts on a wave of its own.
    waves = np.cos((layout.latent % dimensions) * (exercise + 1.0))
    size = cohort.n_skills * dimensions
    shared = 0.3 if learn_covariance else 0.0
    return _Parameters(
        loadings=np.sqrt(variances / (3 * widths))[exercise] * waves,
        intercepts=np.zeros(cohort.n_exercises),
        noise=np.maximum(variances * 2 / 3, _NOISE_FLOOR),
        covariance=shared + (1 - shared) * np.eye(size),
    )


def _maximise(expected: Posterior, layout: Layout, learn_covariance: bool) -> _Parameters:
    """The M-step: one regression an exercise, solved together for exercises of one width."""
    widths = np.diff(layout.loading_start)
    loadings, (intercepts, noise) = np.empty(len(layout.latent)), np.empty((2, len(widths)))
    extra = _NOISE_PRIOR if learn_covariance else 0.0
    for width in np.unique(widths):
        group = np.flatnonzero(widths == width)
        side = width + 2
        lower = expected.moments[layout.moment_start[group, None] + np.arange(side**2)].reshape(-1, side, side)
        moments = lower + np.tril(lower, -1).transpose(0, 2, 1)
        slopes = np.linalg.solve(moments[:, :-1, :-1], moments[:, :-1, -1:])[:, :, 0]
        loadings[layout.loading_start[group, None] + np.arange(width)] = slopes[:, :-1]
        intercepts[group] = slopes[:, -1]
        squares = moments[:, -1, -1] - np.sum(slopes * moments[:, -1, :-1], axis=1)
        noise[group] = (squares + extra) / (moments[:, -2, -2] + extra)

    # Parameter expansion (Liu, Rubin and Wu 1998): Z's mean and variances are fitted too and then folded
    # into the intercepts and loadings, which takes far fewer iterations than holding them still.
    centre = expected.means.mean(axis=0)
    scatter = expected.covariance + np.atleast_2d(np.cov(expected.means.T, bias=True))
    intercepts += np.add.reduceat(loadings * centre[layout.latent], layout.loading_start[:-1])
    covariance = _shrink(scatter, len(expected.means)) if learn_covariance else np.diag(np.diag(scatter))
    loadings *= np.sqrt(np.diag(covariance))[layout.latent]
    return _Parameters(loadings, intercepts, np.maximum(noise, _NOISE_FLOOR), correlation(covariance))


def _shrink(scatter: Floats, students: int) -> Floats:
    """Raise the expected log-likelihood plus R's log prior: solve `(1 - c) S + c S S = scatter` for S."""
    c = 2 * _CORRELATION_PRIOR * len(scatter) / students
    values, vectors = np.linalg.eigh(scatter)
    roots = 2 * values / (1 - c + np.sqrt((1 - c) ** 2 + 4 * c * values))
    return (vectors * roots) @ vectors.T


def _log_prior(model: _Parameters) -> float:
    of_correlations = _CORRELATION_PRIOR * len(model.covariance) * np.linalg.slogdet(model.covariance)[1]
    of_noise = -_NOISE_PRIOR / 2 * np.sum(np.log(model.noise) + 1 / model.noise - 1)
    return float(of_correlations + of_noise)


def correlation(covariance: Floats) -> Floats:
    deviations = np.sqrt(np.diag(covariance))
    return covariance / np.outer(deviations, deviations)


def _pack(model: _Parameters, learn_covariance: bool) -> Floats:
    """As one vector, with logarithms where they keep every extrapolated point a valid model."""
    parts = [model.loadings, model.intercepts, np.log(model.noise)]
    if learn_covariance:
        values, vectors = np.linalg.eigh(model.covariance)
        parts.append(((vectors * np.log(values)) @ vectors.T)[np.tril_indices(len(values))])
    return np.concatenate(parts)


def _unpack(point: Floats, layout: Layout, size: int) -> _Parameters:
    exercises = len(layout.loading_start) - 1
    ends = np.cumsum([len(layout.latent), exercises, exercises])
    loadings, intercepts, log_noise, log_covariance = np.split(point, ends)
    covariance = np.eye(size)
    if len(log_covariance):
        covariance[np.tril_indices(size)] = log_covariance
        values, vectors = np.linalg.eigh(covariance, UPLO="L")
        covariance = correlation((vectors * np.exp(values.clip(-20, 20))) @ vectors.T)
    return _Parameters(loadings, intercepts, np.exp(log_noise.clip(np.log(_NOISE_FLOOR), 20)), covariance)
