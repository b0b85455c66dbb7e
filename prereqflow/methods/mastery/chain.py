"""One run's state, and the Gibbs sweep that redraws its particles."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prereqflow.methods.cohort import Floats, Ints
from prereqflow.methods.mastery import skill_kernels
from prereqflow.methods.mastery.arithmetic import Levels, Singles, single
from prereqflow.methods.mastery.exercise_kernels import Responses, exercise_sums, response_evidence
from prereqflow.methods.mastery.model import DIRECT, Model, Particles

# Half the width of a Metropolis move, in posterior deviations.
_STRIDE = 3.5
# About what one level or one response tells of its log-odds. It only sizes the moves.
_INFORMATION = 0.15


@dataclass(frozen=True)
class Chain:
    responses: Responses
    tagged: list[Ints]  # each skill's exercises
    model: Model
    particles: Particles
    rng: np.random.Generator


class Conditional(NamedTuple):
    """What decides one skill's level when all else is held, in the order that the kernels take it."""

    evidence: Singles  # (4, D, P), normalised
    cap: Levels  # (D, P)
    eta: Singles  # (D, P)
    spread: single


Watcher = Callable[[int, Conditional], None]


def conditional(chain: Chain, skill: int) -> Conditional:
    model, particles = chain.model, chain.particles
    evidence = response_evidence(*_response_arguments(chain), skill, chain.tagged[skill])
    for child in np.flatnonzero(model.parents[skill]).tolist():
        other_cap = particles.cap(model.parents_of(child) - {skill})
        skill_kernels.weigh_child(
            evidence, particles.levels[child], other_cap, _eta(chain, child), model.spread
        )
    given = Conditional(evidence, particles.cap(model.parents_of(skill)), _eta(chain, skill), model.spread)
    skill_kernels.normalise(*given)
    return given


def sweep(chain: Chain, watch: Watcher) -> Floats:
    """Redraw every level, aptitude and ability once, and return the exercises' sums for learning.

    `watch` sees each skill's conditional just before its level is drawn.
    """
    for skill, levels in enumerate(chain.particles.levels):
        given = conditional(chain, skill)
        watch(skill, given)
        levels[:] = skill_kernels.draw_levels(*given, _uniform(chain))
    caps = [chain.particles.cap(chain.model.parents_of(skill)) for skill in range(len(chain.tagged))]
    for topic in np.unique(chain.model.topic[chain.model.skills[:, 2] > 0]):
        _move_aptitude(chain, topic, caps)
    return _move_ability(chain, caps)


def _move_aptitude(chain: Chain, topic: int, caps: list[Levels]) -> None:
    model, particles = chain.model, chain.particles
    aptitude, members = particles.aptitude[topic], np.flatnonzero(model.topic == topic).tolist()
    proposed = _propose(chain, aptitude, np.sum(model.skills[members, 2] ** 2))
    odds = np.exp((aptitude**2 - proposed**2) / 2)
    for skill in members:
        eta = skill_kernels.log_odds(model.skills[skill], particles.ability, proposed)
        skill_kernels.weigh_move(
            odds, particles.levels[skill], caps[skill], _eta(chain, skill), eta, model.spread
        )
    aptitude += (proposed - aptitude) * (_uniform(chain) < odds)


def _move_ability(chain: Chain, caps: list[Levels]) -> Floats:
    model, particles = chain.model, chain.particles
    ability = particles.ability
    answers = np.diff(chain.responses.start) @ model.trials / len(ability)
    proposed = _propose(chain, ability, np.sum(model.skills[:, 1] ** 2) + answers * model.shared[DIRECT] ** 2)
    sums, gained = exercise_sums(*_response_arguments(chain), proposed)
    odds = np.exp(np.clip(gained + (ability**2 - proposed**2) / 2, -50, 50))
    for skill, levels in enumerate(particles.levels):
        eta = skill_kernels.log_odds(model.skills[skill], proposed, particles.aptitude[model.topic[skill]])
        skill_kernels.weigh_move(odds, levels, caps[skill], _eta(chain, skill), eta, model.spread)
    ability += (proposed - ability) * (_uniform(chain) < odds)
    return sums


def _propose(chain: Chain, factor: Singles, squared_loadings: float) -> Singles:
    return factor + single(_STRIDE / np.sqrt(1 + _INFORMATION * squared_loadings)) * (2 * _uniform(chain) - 1)


def _uniform(chain: Chain) -> Singles:
    return chain.rng.random(chain.particles.ability.shape, dtype=single)


def _eta(chain: Chain, skill: int) -> Singles:
    aptitude = chain.particles.aptitude[chain.model.topic[skill]]
    return skill_kernels.log_odds(chain.model.skills[skill], chain.particles.ability, aptitude)


def _response_arguments(chain: Chain) -> tuple[Responses, Floats, Floats, Floats, Levels, Singles]:
    model, particles = chain.model, chain.particles
    return chain.responses, model.exercises, model.trials, model.shared, particles.levels, particles.ability
