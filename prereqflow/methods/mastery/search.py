"""A greedy search over graphs: each round, every skill may take its best rival set of prerequisites."""

import os
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit, logsumexp

from prereqflow.methods.cohort import Bools, Floats
from prereqflow.methods.mastery.learning import Learner
from prereqflow.methods.mastery.model import TOP, Particles
from prereqflow.methods.mastery.paths import closure
from prereqflow.methods.mastery.rivals import Scope, Survey, survey
from prereqflow.progress import Progress

# Direction is surest between a common skill and a rare one, so such edges get the first rounds. These are
# the least gaps, in log-odds of the mean level, by which a new prerequisite must lead its skill.
_OPENING_GAPS = (0.7, 0.45, 0.2, 0.0)
_FEWEST_ROUNDS = 7
# Particles that lag behind a change of graph argue for undoing it, so each round first lets them catch up.
_SETTLING_SWEEPS, _MEASURING_SWEEPS, _FINAL_SWEEPS = 4, 5, 10
_LEAST_GAIN = 0.5
# An edge's price also rises with the data, so that a slight misfit does not become an edge in a large cohort.
_PRICE_A_STUDENT = 0.01


@dataclass(frozen=True)
class Finding:
    """Where one search ended. In each K x K array, [a, b] speaks of prerequisite a and skill b."""

    parents: Bools
    evidence: Floats  # nats for a coming before b, over b's best account without a; -inf if never tried
    regret: Floats  # (K,) nats that the skill's best rival set would still gain, net of prices
    students: Floats  # the cohort's worth in students whose a and b are both known for certain
    rounds: int


def search(learner: Learner, scope: Scope, most_rounds: int, progress: Progress) -> Finding:
    model, particles = learner.chain.model, learner.chain.particles
    for done in range(1, most_rounds + 1):
        _settle(learner)
        allowed = _gaps(particles) > _OPENING_GAPS[done - 1] if done <= len(_OPENING_GAPS) else scope.allowed
        rivals = survey(learner, replace(scope, allowed=allowed), _MEASURING_SWEEPS)
        changed = _improve(learner, rivals, _prices(learner))
        kind = "with" if learner.sceptical else "without"
        progress.update(f"round {done} {kind} topics, {model.parents.sum()} edges")
        if done >= _FEWEST_ROUNDS and changed <= len(rivals) // 50:
            break
    _settle(learner)
    rivals, prices = survey(learner, scope, _FINAL_SWEEPS), _prices(learner)
    regret = np.array([max(_net_gains(model.parents, rivals, prices, k).values()) for k in range(len(rivals))])
    return Finding(model.parents.copy(), _evidence(model.parents, rivals, prices), regret, _students(particles), done)


def reliability(mastery: Floats) -> Floats:
    """The share of each skill's variance that the responses recover, from (K, D) chances of mastery."""
    rate = mastery.mean(axis=1)
    return mastery.var(axis=1) / np.maximum(rate * (1 - rate), 1e-9)


def _settle(learner: Learner) -> None:
    for _ in range(_SETTLING_SWEEPS):
        learner.step()


def _gaps(particles: Particles) -> Floats:
    height = logit(np.clip(particles.levels.mean(axis=(1, 2)) / TOP, 0.01, 0.99))
    return height[:, None] - height


def _students(particles: Particles) -> Floats:
    known = reliability(particles.mastery())
    return len(particles.ability) * np.outer(known, known)


def _prices(learner: Learner) -> Floats:
    """What each edge must gain: prior odds of 1 to K, and more in a large cohort.

    The sceptic's is a nat lower, because topics give way to a true edge only after it has been let in.
    """
    students = _students(learner.chain.particles)
    return np.log(max(len(students), 8)) - learner.sceptical + _PRICE_A_STUDENT * students * (1 - learner.sceptical / 2)


def _net_gains(edges: Bools, rivals: Survey, prices: Floats, skill: int) -> dict[frozenset[int], float]:
    paid = prices[edges[:, skill], skill].sum()
    return {parents: rival.gain - prices[list(parents), skill].sum() + paid for parents, rival in rivals[skill].items()}


def _improve(learner: Learner, rivals: Survey, prices: Floats) -> int:
    """Make the best moves first, one a skill at most and none that closes a cycle. Returns their number."""
    edges = learner.chain.model.parents
    moves = [
        (gain, skill, parents)
        for skill in range(len(rivals))
        for parents, gain in _net_gains(edges, rivals, prices, skill).items()
        if gain > _LEAST_GAIN
    ]
    moved: set[int] = set()
    for _, skill, parents in sorted(moves, key=lambda move: -move[0]):
        if skill not in moved and not closure(edges)[skill, list(parents)].any():
            learner.replace(skill, parents, rivals[skill][parents].theta)
            moved.add(skill)
    return len(moved)


def _evidence(edges: Bools, rivals: Survey, prices: Floats) -> Floats:
    """Weigh the sets that put a before b, directly or through a descendant of a, against the rest."""
    below = closure(edges) | np.eye(len(edges), dtype=bool)
    evidence = np.full(edges.shape, -np.inf)
    for skill in range(len(edges)):
        net = _net_gains(edges, rivals, prices, skill)
        gains = np.array(list(net.values()))
        for a in frozenset().union(*net):
            after = np.array([below[a, list(parents)].any() for parents in net])
            evidence[a, skill] = logsumexp(gains[after]) - logsumexp(gains[~after]) + prices[a, skill]
    return evidence
