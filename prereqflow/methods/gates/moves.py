"""What a change to one skill's prerequisites, or the turning of one edge, adds to the log posterior.

The skills that it touches are refitted. All else is held as the network has it.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from prereqflow.methods.cohort import Bools, Floats
from prereqflow.methods.gates.network import DESIGN, Network, Singles, lift_of, logit, sigmoid, updated

_NEWTON_STEPS = 3
Parents = frozenset[int]
# From `_ready` to each student's likelihood, (n, D), and its slopes in the parameters, (n, 2m, D).
_Likelihood = Callable[[Singles], tuple[Singles, Singles]]


class Move(NamedTuple):
    gain: float  # in nats
    parents: dict[int, Parents]  # the new ones of each skill that it touches
    skills: Floats  # their ease and slope, one skill after the other
    by_student: Floats  # what it adds to each student's log-likelihood


def other_parents(network: Network, skill: int, sets: list[Parents], reach: Bools) -> list[Move]:
    """A move for each set. The first must be the present one."""
    gates, has = network.gates, _without(network, skill, reach)
    lift = lift_of(network.seen[skill])
    ability = network.ability / (1 + network.chance[skill] * lift)
    passed = np.array(
        [np.broadcast_to(gates.gate([has(k) for k in sorted(one)]), lift.shape) for one in sets]
    )
    # Each set starts with the ease that keeps the skill as common as it is.
    ease = logit((network.chance[skill].mean() / passed.mean(axis=(1, 2))).clip(0.02, 0.9))
    start, lifts, base = (
        gates.skills[skill] + np.outer(ease - ease[0], [1, 0]),
        passed * (ability * lift),
        ability.sum(axis=0),
    )

    def likelihood(ready: Singles) -> tuple[Singles, Singles]:
        return base + (ready @ lifts)[:, 0], (DESIGN * ready * (1 - ready)) @ lifts

    return _maximise(network, likelihood, start, [{skill: one} for one in sets])


def turned(network: Network, a: int, b: int, reach: Bools) -> list[Move]:
    """The edge as it is; turned round; and turned round with b taking over a's prerequisites."""
    gates, has = network.gates, _without(network, a, reach)
    of_a, of_b = frozenset(gates.parents(a)), frozenset(gates.parents(b)) - {a}
    forward = {k: has(k) for k in of_a} | {k: network.forward[k, b] for k in of_b - of_a}
    seen = {a: network.seen[a] - network.backward[a, b], b: network.seen[b]}
    cases = [(a, of_a, b, of_b), (b, of_b, a, of_a), (b, of_a | of_b, a, frozenset[int]())]
    shape = network.ability.shape

    def stacked(values: list[Singles]) -> Singles:
        return np.array([np.broadcast_to(x, shape) for x in values])

    firsts, above, seconds, beside = zip(*cases, strict=True)
    first_gate, second_gate = (
        stacked([gates.gate([forward[k] for k in one]) for one in sets]) for sets in (above, beside)
    )
    first_odds, second_lift = np.exp([seen[k] for k in firsts]), lift_of(np.array([seen[k] for k in seconds]))

    def joint(ready: Singles) -> tuple[Singles, Singles, Singles]:
        chance, lift = ready[:, 0, :, None] * first_gate, ready[:, 1, :, None] * second_lift
        lacking, having = 1 + lift * gates.leak, first_odds * (1 + lift * second_gate)
        by_second = lift * ((1 - chance) * gates.leak + chance * first_odds * second_gate)
        return lacking + chance * (having - lacking), chance * (having - lacking), by_second

    start = np.array([gates.skills[[a, b]].ravel()] * len(cases))
    ability = network.ability / joint(_ready(start))[0][0]

    def likelihood(ready: Singles) -> tuple[Singles, Singles]:
        total, *slopes = (ability * x for x in joint(ready))
        return total.sum(axis=1), np.hstack(
            [(DESIGN * (1 - ready[:, [n]])) @ x for n, x in enumerate(slopes)]
        )

    parents = [{first: own, second: others | {first}} for first, own, second, others in cases]
    return _maximise(network, likelihood, start, parents)


def _ready(skills: Floats) -> Singles:
    """(n, m, Q)."""
    return sigmoid(skills.reshape(len(skills), -1, 2).astype(np.float32) @ DESIGN)


def _maximise(
    network: Network, likelihood: _Likelihood, skills: Floats, parents: list[dict[int, Parents]]
) -> list[Move]:
    for _ in range(_NEWTON_STEPS * len(parents[0])):
        values, slopes = likelihood(_ready(skills))
        step, rest = network.gates.newton_step(slopes / values[:, None], skills)
        skills = skills + step
    logs = np.log(values / values[0]).astype(float)
    return list(map(Move, logs.sum(axis=1) + rest - rest[0], parents, skills, logs))


def _without(network: Network, skill: int, reach: Bools) -> Callable[[int], Singles]:
    """Any other skill's chance, without the responses that bear on this one or its descendants.

    A response that counted on both sides of an edge would speak for it.
    """
    gates, responses, cohort = network.gates, network.responses, network.responses.cohort
    gone = reach[skill] | (np.arange(len(reach)) == skill)
    above, left_out = reach @ gone, cohort.tags @ gone > 0
    is_touched = left_out @ cohort.tags > 0

    @cache
    def seen(other: int) -> Singles:
        own = responses.of_skill[other] if is_touched[other] else np.zeros(0, int)
        own = own[left_out[cohort.exercise[responses.response[own]]]]
        shared = np.bincount(responses.student[own], responses.messages[own], cohort.n_students)
        below = sum(backward(other, child) for child in gates.children(other) if not gone[child])
        return network.said[other] - shared.astype(np.float32) + below

    @cache
    def backward(parent: int, child: int) -> Singles:
        return (
            network.message(parent, child, seen(child)) if above[child] else network.backward[parent, child]
        )

    @cache
    def belief(other: int) -> Singles:
        parents = [updated(belief(parent), -backward(parent, other)) for parent in gates.parents(other)]
        return updated(network.ready(other) * gates.gate(parents), seen(other))

    return belief
