"""The chance that a pair has carry-over, by empirical Bayes over a course's pairs.

    P(carry-over) = 0.85 sigmoid(cues . coefficients)

Its size is one of a few gamma distributions. The coefficients and the typical size are learned from the
pairs themselves, and are averaged with the chance that none of them has any.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from prereqflow.methods.cohort import Bools, Floats
from prereqflow.methods.decide import thresholds

# Carry-over is a correlation on this grid. A course has one typical size, and its pairs vary about that.
_SIZES = np.array([0.05, 0.08, 0.12, 0.17, 0.23, 0.3, 0.4, 0.5, 0.62, 0.75, 0.9])
_TYPICAL = np.array([0.12, 0.2, 0.35, 0.6])
_SIZE_PRIORS = _SIZES**4 * np.exp(-5 * _SIZES / _TYPICAL[:, None]) * np.gradient(_SIZES)
_SIZE_PRIORS /= _SIZE_PRIORS.sum(axis=1, keepdims=True)
# The one coefficient for a map's links: its mean and deviation. Most links are taken to be real.
_MAP_PRIOR = np.array([[1.0], [1.5]])


def posteriors(correlation: Floats, error: Floats, cues: Floats, prior: Floats) -> Floats:
    """Each pair's chance of carry-over. `prior` is the means and deviations of the cues' coefficients."""
    log_ratios = (2 * correlation - _SIZES[:, None]) * _SIZES[:, None] / (2 * error**2)
    ratios = _SIZE_PRIORS @ np.exp(log_ratios.clip(-30, 60))
    evidence, chances = zip(*(_fit_prior(cues, row, *prior) for row in ratios), strict=True)
    weights = softmax([logit(thresholds.NO_CARRY_OVER_AT_ALL), *(np.array(evidence) - np.log(len(ratios)))])
    return weights[1:] @ np.array(chances)


def _fit_prior(cues: Floats, ratios: Floats, means: Floats, deviations: Floats) -> tuple[float, Floats]:
    """Laplace's approximation to the log evidence against no carry-over, and the posteriors at the mode."""

    def at(standard: Floats) -> tuple[float, Floats, Floats]:
        level = expit(cues @ (means + deviations * standard))
        prior = thresholds.MOST_PRIOR * level
        likelihood = 1 + prior * (ratios - 1)
        slopes = cues * deviations * ((ratios - 1) * prior * (1 - level) / likelihood)[:, None]
        return np.log(likelihood).sum() - standard @ standard / 2, slopes, prior * ratios / likelihood

    def loss(standard: Floats) -> tuple[float, Floats]:
        value, slopes, _ = at(standard)
        return -value, standard - slopes.sum(axis=0)

    value, slopes, chances = at(minimize(loss, np.zeros(len(means)), jac=True, method="L-BFGS-B").x)
    return value - np.linalg.slogdet(np.eye(len(means)) + slopes.T @ slopes)[1] / 2, chances


def confirm_links(correlation: Floats, error: Floats, eligible: Floats) -> tuple[Floats, Bools]:
    """Each link's chance, and the most of the `eligible` that are false at no more than the allowed rate."""
    if not len(error):
        return error, error > 0
    chance = posteriors(correlation, np.hypot(error, thresholds.MISFIT), np.ones((len(error), 1)), _MAP_PRIOR)
    offered = chance * eligible * (correlation >= thresholds.OWN_EVIDENCE * error)
    order, confirmed = np.argsort(-offered, kind="stable"), np.zeros(len(error), dtype=bool)
    confirmed[order] = np.cumsum(1 - offered[order]) <= thresholds.FALSE_DISCOVERIES * np.arange(
        1, len(order) + 1
    )
    return chance.clip(max=thresholds.MOST_CONFIDENCE), confirmed & (offered >= thresholds.CONFIRMING)
