"""Which pairs have carry-over of their own, beyond the later skill's other prerequisites."""

from dataclasses import dataclass

import numpy as np

from prereqflow.methods.cohort import Bools, Floats
from prereqflow.methods.decide import thresholds
from prereqflow.methods.decide.mixture import posteriors
from prereqflow.methods.route import Route
from prereqflow.methods.students.carry_over import Estimates

# Of the coefficients of `_cues`: the means of their normal priors, and the deviations.
_CUE_PRIOR = np.array([[-1.5, 1.0, 1.0, 1.0, 0.3, -0.3, 0.3], [1.5, 1.0, 0.5, 1.0, 0.4, 0.4, 0.5]])
_CANDIDATES = 10  # a skill's best lead-ins, and as many that most of its students met before it
_ROUNDS = 5


@dataclass(frozen=True)
class Links:
    """In each K x K array, `[a, b]` speaks of a carrying over to b."""

    chance: Floats  # that it does, beyond b's other prerequisites, whichever truly comes first
    own_evidence: Bools  # the pair's own scores speak for it
    one_order_only: Bools  # students took it both ways round, and only a foretells b


def find_links(estimates: Estimates, route: Route, testable: Bools) -> Links:
    """Each round, every skill takes on its likeliest new prerequisite, and loses those that it explains."""
    widest = np.argsort(np.argsort(-route.share, axis=0, kind="stable"), axis=0)
    shown = _one_order_only(estimates, route)
    ahead = (route.in_order > route.in_order.T) & (np.minimum(route.rank, widest) < _CANDIDATES)
    candidates = testable & (ahead & ~shown.T | shown)
    believed, cues = _shrunk(estimates, route), _cues(route)[candidates]
    parents, chance = np.zeros_like(candidates), np.zeros(candidates.shape)
    for _ in range(_ROUNDS):
        correlation, error = _given_parents(estimates, believed, parents)
        chance[candidates] = posteriors(correlation[candidates], error[candidates], cues, _CUE_PRIOR)
        newcomers = np.where(~parents & (chance > 0.5), chance + 1e-3 * correlation / error, 0)
        grown = parents & (chance > 0.5) | (newcomers == newcomers.max(axis=0)) & (newcomers > 0)
        if np.array_equal(grown, parents):
            break
        parents = grown
    return Links(chance, correlation >= thresholds.OWN_EVIDENCE * error, shown)


def _one_order_only(estimates: Estimates, route: Route) -> Bools:
    """As when terms differ in their order. A topic would hold the two together in either."""
    correlation, error = estimates.correlation, np.hypot(estimates.error, thresholds.MISFIT)
    each_way = np.minimum(route.first, route.first.T) >= thresholds.EACH_WAY
    apart = correlation - correlation.T.clip(0) > thresholds.ORDERS_APART * np.hypot(error, error.T)
    return each_way & apart & (route.inflow >= thresholds.LEAST_INFLOW)


def _shrunk(estimates: Estimates, route: Route) -> Floats:
    """Posterior means of the correlations, from either order, under a prior that widens for a plain one."""
    weight = estimates.error**-2
    variance = 1 / (weight + weight.T)
    correlation = (estimates.correlation * weight + (estimates.correlation * weight).T) * variance
    near, centre = (route.rank < 3) | (route.rank.T < 3), np.zeros_like(correlation)
    spread = np.where(near, thresholds.TYPICAL_CARRY_OVER, 2 * thresholds.MISFIT) ** 2
    for kind in (near, route.links | route.links.T):
        weight = 1 / (variance + spread)[kind]
        centre[kind] = max(weight @ correlation[kind] / (weight.sum() + 1 / spread.max()), 0)
    spread = np.maximum(spread, (correlation - centre) ** 2 - 4 * variance)
    believed = (centre + spread / (spread + variance) * (correlation - centre)).clip(-0.9, 0.9)
    np.fill_diagonal(believed, 1)
    return believed


def _given_parents(estimates: Estimates, believed: Floats, parents: Bools) -> tuple[Floats, Floats]:
    """What a adds to b's other prerequisites, as a regression slope, and its error."""
    correlation, error = estimates.correlation.copy(), np.hypot(estimates.error, thresholds.MISFIT)
    for b in np.flatnonzero(parents.any(axis=0)):
        own = np.flatnonzero(parents[:, b])
        cases = [
            (np.flatnonzero(~parents[:, b]), own),
            *((own[own == a], own[own != a]) for a in own if len(own) > 1),
        ]
        for rows, given in cases:
            among = believed[np.ix_(given, given)]
            slopes = np.linalg.solve(among + 0.05 * np.eye(len(given)), 1.05 * believed[np.ix_(given, rows)])
            left = (1 - np.sum(slopes * believed[np.ix_(given, rows)], axis=0)).clip(0.1, 1)
            correlation[rows, b] = (estimates.correlation[rows, b] - believed[given, b] @ slopes) / left
            error[rows, b] = (
                np.sqrt(error[rows, b] ** 2 + estimates.error[given, b].clip(max=0.3) ** 2 @ slopes**2) / left
            )
    return correlation, error


def _cues(route: Route) -> Floats:
    """(K, K, 7): what the order of work says of a pair, mostly against the skill's other lead-ins."""
    inflow, share = np.log(route.inflow + 0.005), np.log(route.share + 0.02)
    ahead = route.in_order > route.in_order.T
    best_inflow, best_share = (np.where(ahead, cue, -9).max(axis=0) for cue in (inflow, share))
    one_way = np.log((route.in_order + 1) / (route.in_order.T + 1)).clip(0, 3) - 1.5
    cues = (
        1,
        route.links,
        inflow - best_inflow,
        share - best_share,
        one_way,
        np.log(route.returns + 0.2),
        best_inflow + 1.5,
    )
    return np.stack(np.broadcast_arrays(*cues), axis=-1)
