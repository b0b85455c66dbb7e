"""From the searches' findings to published edges, grades and confidence."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from prereqflow.methods.cohort import Bools, Cohort, Floats
from prereqflow.methods.mastery.paths import closure, likeliest_paths, reduction, widest_paths
from prereqflow.methods.mastery.search import Finding
from prereqflow.methods.structure import Constraints

# One more answer on a skill alone settles about this share of the doubt that is left about it.
_ANSWER_WORTH = 0.25
# In witnesses: the fewest for any edge, and for a strong one.
_FEWEST, _FEWEST_STRONG = 10, 25
# Nats a witness. A slight misfit gains in proportion to the cohort, so a fixed bar would fall to it.
_PRICE_RATE, _STRONG_RATE = 0.007, 0.02
_STRONG_BAR = 6.0
_NEEDED_SUPPORT = 1.6  # in bars, if the sceptic confirms no other edge
_LEAST_LOG_ODDS, _STRONG_LOG_ODDS = -1.0, 3.0  # in the finder
# Up to this spread skills are all or nothing, near enough for a gate to be told from a correlation.
_SHARP_SPREAD = 0.5
_UNSETTLED_SHARE = 0.1  # of skills, past which the search has not converged
_LEAST_CONFIDENCE, _MOST_CONFIDENCE, _UNCONVERGED_CONFIDENCE = 0.15, 0.99, 0.6
_PLAIN_CONFIDENCE = 0.2  # the share of the plain model's edges that were true in simulated cohorts


@dataclass(frozen=True)
class Grades:
    edges: Bools
    strong: Bools
    confidence: Floats
    unsettled: Bools  # (K,) skills for which a search left a clearly better set of prerequisites untaken
    converged: bool


def count_witnesses(cohort: Cohort, trials: Floats) -> Floats:
    """(K, K): the responses' worth in students whose own answers show both skills for certain."""
    shape = cohort.n_students, cohort.n_exercises
    answered = sparse.csr_array((trials[cohort.exercise], (cohort.student, cohort.exercise)), shape)
    known = 1 - np.exp(-_ANSWER_WORTH * (answered @ (cohort.q / cohort.q.sum(axis=1, keepdims=True))))
    return known.T @ known


def edge_prices(witnesses: Floats) -> Floats:
    """The nats that an edge must gain: prior odds of 1 to K, and more in a large cohort."""
    return np.log(max(len(witnesses), 8)) + _PRICE_RATE * witnesses


def grade(
    found: Finding, checked: Finding, extra: Bools, witnesses: Floats, constraints: Constraints
) -> Grades:
    """`found` is the finder's, `checked` the sceptic's, and `extra` the edges that the plain model adds."""
    bar = _STRONG_BAR + _STRONG_RATE * witnesses
    unsettled = np.maximum(found.regret, checked.regret) > bar.max(axis=0)
    converged = bool(unsettled.sum() <= max(1, _UNSETTLED_SHARE * len(unsettled)))

    log_odds = found.evidence - edge_prices(witnesses)
    kept = found.parents & (log_odds > _LEAST_LOG_ODDS) & ~constraints.required
    # The sceptic may draw a path where the finder draws an edge.
    support = checked.evidence / bar
    support = np.maximum(support, widest_paths(np.where(checked.parents, support, -np.inf)))
    # Where the sceptic confirms most edges, gates explain the associations, and one more needs less proof.
    confirmed = ((support[kept] > 1).sum() + 0.5) / (kept.sum() + 2)

    lead = np.minimum(found.direction, log_odds + 10)
    direct = _chance_true(lead, support, confirmed, checked.spread) * np.where(kept, 1, expit(log_odds))
    direct[extra] = _PLAIN_CONFIDENCE
    direct[witnesses < _FEWEST] = 0
    direct[constraints.required] = 1
    confidence = likeliest_paths(direct if converged else direct.clip(max=_UNCONVERGED_CONFIDENCE))
    confidence[closure(constraints.required)] = 1
    confidence[constraints.forbidden | closure(constraints.required).T] = 0

    # A hidden edge stays in the model and in the reduction, so that no other edge stands in for it.
    hidden = constraints.forbidden | constraints.untestable | (direct < _LEAST_CONFIDENCE)
    learned = reduction(kept | extra | constraints.required) & ~hidden & ~constraints.required
    strong = learned & kept & (support > _NEEDED_SUPPORT * (1 - confirmed)) & (witnesses >= _FEWEST_STRONG)
    strong &= (np.minimum(log_odds, found.direction) > _STRONG_LOG_ODDS) & ~unsettled
    strong &= converged and checked.spread < _SHARP_SPREAD
    return Grades(learned | constraints.required, strong, confidence, unsettled, converged)


def _chance_true(lead: Floats, support: Floats, confirmed: float, spread: float) -> Floats:
    """A logistic regression of truth on the evidence, over the edges found in simulated cohorts."""
    log_odds = 1.15 * np.log1p(lead.clip(0, 20)) + 2.6 * support.clip(-0.5, 2) + 2.8 * confirmed
    # Short of 1, since no evidence rules out a cause that the model lacks.
    return _MOST_CONFIDENCE * expit(log_odds - 0.3 * min(spread, 2) - 3.8)
