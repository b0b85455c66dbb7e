"""How much better or worse each skill would be explained by other sets of prerequisites.

A set's gain is a log likelihood ratio with every student's hidden state integrated out: the particles are
averaged student by student, inside the logarithm. The skill's own b, a and c are fitted anew for each set.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prereqflow.methods.cohort import Bools, Floats
from prereqflow.methods.mastery.arithmetic import Singles, single
from prereqflow.methods.mastery.chain import Chain, Conditional, conditional
from prereqflow.methods.mastery.learning import Learner
from prereqflow.methods.mastery.paths import closure
from prereqflow.methods.mastery.skill_kernels import likelihood_ratios, slopes

Parents = frozenset[int]

_NEWCOMERS = 4  # the skills tried as one more prerequisite
_SUBSTITUTES = 2  # the best of those, also tried in place of each present one
_NEWTON_STEPS = 4
# After one sweep, a set is dropped if it trails the best by this times the root of the number of students.
_HOPELESS = 0.45


class Rival(NamedTuple):
    gain: float  # in nats
    theta: Floats  # the b, a and c that go with it


Survey = list[dict[Parents, Rival]]  # by skill; gains are over the present set, which is among them


@dataclass(frozen=True)
class Scope:
    """The sets that a survey may try."""

    allowed: Bools  # (K, K) edges that may be added
    required: Bools  # (K, K) edges that may not be removed
    wanted: Bools  # (K, K) edges to try even if they do not look promising
    most_parents: int


def survey(learner: Learner, scope: Scope, sweeps: int) -> Survey:
    """Choose each skill's rivals, and measure them over some sweeps, in which learning goes on."""
    model = learner.chain.model
    reach, promise = closure(model.parents), _promise(learner.chain)
    # Neither a descendant, which would close a cycle, nor an ancestor, which adds nothing.
    open_edges = scope.allowed & ~reach & ~reach.T & ~np.eye(len(reach), dtype=bool)
    thetas: dict[int, dict[Parents, Floats]] = {}
    sums: dict[tuple[int, Parents], Singles] = {}

    def measure(skill: int, given: Conditional) -> None:
        if skill not in thetas:
            ranked = [j for j in np.argsort(-promise[:, skill]).tolist() if open_edges[j, skill]]
            newcomers = [j for rank, j in enumerate(ranked) if rank < _NEWCOMERS or scope.wanted[j, skill]]
            thetas[skill] = _shortlist(learner, skill, given, newcomers, scope)
        for parents, theta in thetas[skill].items():
            ratios = ratios_under(learner.chain, skill, given, parents, theta)
            sums[skill, parents] = sums.get((skill, parents), 0) + ratios / sweeps

    for _ in range(sweeps):
        learner.step(measure)

    # Successive sweeps are correlated: two are worth about one fresh set of particles.
    draws = learner.chain.particles.ability.shape[1] * max(sweeps / 2, 1)
    results = []
    for skill, sets in thetas.items():
        rivals = {
            parents: _newton(learner, skill, sums[skill, parents], theta, draws)[0]
            for parents, theta in sets.items()
        }
        present = rivals[model.parents_of(skill)].gain
        results.append({parents: Rival(gain - present, theta) for parents, (gain, theta) in rivals.items()})
    return results


def ratios_under(chain: Chain, skill: int, given: Conditional, parents: Parents, theta: Floats) -> Singles:
    particles = chain.particles
    aptitude = particles.aptitude[chain.model.topic[skill]]
    cap = particles.cap(parents)
    return likelihood_ratios(given.evidence, cap, theta, given.spread, particles.ability, aptitude)


def log_ratio(ratios: Singles, draws: float) -> float:
    """The cohort's log likelihood ratio. The log of a noisy mean is too low, by half its relative variance."""
    mean, square = ratios[:2].astype(float)
    return float(np.sum(np.log(mean) + (square / mean**2 - 1) / (2 * draws)))


def _promise(chain: Chain) -> Singles:
    """(K, K) [a, b]: how well a's level, beyond ability, predicts what the model misses about b."""
    ability = chain.particles.ability.ravel()
    levels = chain.particles.levels.reshape(-1, len(ability)).astype(single)
    missed = np.empty_like(levels)
    for skill, level in enumerate(levels):
        missed[skill] = slopes(*conditional(chain, skill))[0]
        level -= level.mean()
        level -= ability * (level @ ability / (ability @ ability))
        level /= level.std() + 1e-6
    return levels @ missed.T


def _shortlist(
    learner: Learner, skill: int, given: Conditional, newcomers: list[int], scope: Scope
) -> dict[Parents, Floats]:
    """The present set and those one addition, removal or substitution away, each with its fitted theta."""
    model = learner.chain.model
    present = model.parents_of(skill)
    removable = [j for j in sorted(present) if not scope.required[j, skill]]
    rivals = {present: _fit(learner, skill, given, present, model.skills[skill].copy())}

    def gain(parents: Parents) -> float:
        if parents not in rivals:
            rivals[parents] = _fit(learner, skill, given, parents, rivals[present].theta)
        return rivals[parents].gain

    substitutes = sorted(newcomers, key=lambda j: -gain(present | {j}))[:_SUBSTITUTES]
    for leaver in removable:
        gain(present - {leaver})
        for j in [*substitutes, *sorted(model.parents_of(leaver))]:
            gain(present - {leaver} | {j})

    bar = max(rival.gain for rival in rivals.values()) - _HOPELESS * np.sqrt(len(given.cap))
    return {
        parents: rival.theta
        for parents, rival in rivals.items()
        if parents <= present or (rival.gain > bar and len(parents) <= max(scope.most_parents, len(present)))
    }


def _fit(learner: Learner, skill: int, given: Conditional, parents: Parents, theta: Floats) -> Rival:
    for _ in range(_NEWTON_STEPS):
        ratios = ratios_under(learner.chain, skill, given, parents, theta)
        rival, last_gain = _newton(learner, skill, ratios, theta, given.cap.shape[1])
        theta = rival.theta
        if last_gain < 0.5 + len(given.cap) / 2000:
            break
    return rival


def _newton(
    learner: Learner, skill: int, ratios: Singles, theta: Floats, draws: float
) -> tuple[Rival, float]:
    """One step of Fisher scoring from theta: where it leads, and how much of that gain is the step's."""
    precision, offset = learner.prior_precision[skill], theta - learner.prior_mean
    scores = ratios[2:] / ratios[0]
    gradient = scores.sum(axis=1) - precision * offset
    information = scores @ scores.T + np.diag(precision)
    step = np.linalg.solve(information, gradient)
    if theta[2] + step[2] < 0:  # a topic never works against its skills
        step[2] = -theta[2]
        step[:2] = np.linalg.solve(information[:2, :2], gradient[:2] - information[:2, 2] * step[2])
    step /= max(1.0, np.abs(step).max() / 1.5)
    expected = max(gradient @ step - step @ information @ step / 2, 0.0)
    return Rival(log_ratio(ratios, draws) - precision @ offset**2 / 2 + expected, theta + step), expected
