"""A greedy search for the graph with the highest posterior: the gate model's fit, less a price an edge."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from prereqflow.methods.cohort import Bools, Floats
from prereqflow.methods.dag import closure, descendants, reduction
from prereqflow.methods.decide import thresholds
from prereqflow.methods.gates.moves import Move, Parents, other_parents, turned
from prereqflow.methods.gates.network import ABILITY, Network, logit
from prereqflow.methods.parts import side_by_side
from prereqflow.progress import Progress

# Direction is surest between a common skill and a rare one, so such edges get the first rounds. These are
# the least log-odds by which a new prerequisite must be the commoner.
_OPENING_GAPS = (0.7, 0.4, 0.1)
_SETTLING_STEPS = 4
_LEAST_GAIN = 0.5  # nats, for what the approximation gets wrong
# The skills tried as one more prerequisite, and those of them also tried in place of each present one.
_NEWCOMERS, _SUBSTITUTES = 5, 3


@dataclass(frozen=True)
class Rules:
    prices: Floats  # (K, K) the nats that each edge must gain
    most_parents: int
    most_rounds: int  # after the opening ones


@dataclass(frozen=True)
class Searched:
    """Where a search ended. Both K x K figures are log posterior odds."""

    need: Floats  # for a coming before b, directly or by a path, over b's other sets; -inf if never tried
    direction: Floats  # for an edge over its reverse
    converged: bool


def search(network: Network, rules: Rules) -> Searched:
    """Changes the network's graph. Ability is held to a moderate part at first, or it would swallow gates."""
    progress, edges = Progress("search"), network.gates.edges
    for gap in _OPENING_GAPS:
        network.settle(_SETTLING_STEPS, fit=True)
        _apply(network, _changes(network, rules, gap))
    for done in range(1, rules.most_rounds + 1):
        progress.update(f"finding gates, {edges.sum()} so far")
        network.settle(_SETTLING_STEPS, fit=True, shared=True)
        changes, turns = _changes(network, rules, -np.inf), _turns(network, rules)
        # The leak is still moving in the first round.
        if done == rules.most_rounds or not (_apply(network, [*changes, *turns.values()]) or done == 1):
            break
    return _weigh(edges, changes, turns)


def leads(network: Network, rules: Rules) -> tuple[Floats, Floats]:
    """By student, how far the edges lead the best other skill in their place, and their best reverse."""

    def lead(offers: Iterable[list[Move]]) -> Floats:
        best = (max(moves, key=lambda move: move.gain) for moves in offers if moves)
        return -sum((move.by_student for move in best), np.zeros(network.said.shape[1]))

    substitutions = (
        [move for move in others if len(move.parents[skill]) == len(present.parents[skill])]
        for skill, (present, *others) in enumerate(_changes(network, rules, -np.inf))
    )
    return lead(substitutions), lead(_turns(network, rules).values())


def _net(network: Network, rules: Rules, moves: list[Move]) -> list[Move]:
    """The gains less the prices. The first move changes nothing."""
    paid = [
        sum(rules.prices[list(one), skill].sum() for skill, one in move.parents.items()) for move in moves
    ]
    return [move._replace(gain=move.gain - price + paid[0]) for move, price in zip(moves, paid, strict=True)]


def _changes(network: Network, rules: Rules, least_gap: float) -> list[list[Move]]:
    """For each skill, the sets of prerequisites that are one addition, removal or substitution away."""
    gates, has = network.gates, network.has()
    reach, rate, ability = (
        closure(gates.edges),
        logit(has.mean(axis=1).clip(0.01, 0.99)),
        ABILITY @ network.ability,
    )
    # The promise of a for b: how well a, beyond ability, foretells what the model misses about b.
    has -= has.mean(axis=1, keepdims=True)
    has -= np.outer(has @ ability / (ability @ ability + 1e-6), ability)
    missed = np.array([network.mean(network.scores(skill)[0]) for skill in range(len(has))])
    promise = has @ missed.T / (has.std(axis=1, keepdims=True) + 1e-6)
    # Neither a descendant, which would close a cycle, nor an ancestor, which adds nothing.
    free = (rate[:, None] - rate > least_gap) & ~reach & ~reach.T & ~np.eye(len(has), dtype=bool)

    def sets(skill: int) -> list[Parents]:
        present, ranked = frozenset(gates.parents(skill)), np.argsort(-promise[:, skill], kind="stable")
        newcomers = ranked[free[ranked, skill]][:_NEWCOMERS].tolist()
        tried = [present | {newcomer} for newcomer in newcomers]
        for leaver in sorted(present):
            below = [newcomer for newcomer in newcomers if reach[leaver, newcomer]]
            substitutes = [*newcomers[:_SUBSTITUTES], *below, *gates.parents(leaver)]
            tried += [present - {leaver}, *(present - {leaver} | {other} for other in substitutes)]
        # Chances are multiplied as if independent, so one that another implies would count twice.
        direct = [frozenset(a for a in one if not reach[a, list(one)].any()) for one in tried]
        return list(dict.fromkeys([present, *(one for one in direct if len(one) <= rules.most_parents)]))

    def moves(skill: int) -> list[Move]:
        return _net(network, rules, other_parents(network, skill, sets(skill), reach))

    return list(side_by_side(moves, range(len(has)), len(ability)))


def _turns(network: Network, rules: Rules) -> dict[tuple[int, int], list[Move]]:
    edges = [(a, b) for a, b in np.argwhere(reduction(network.gates.edges)).tolist()]
    reach = closure(network.gates.edges)

    def moves(edge: tuple[int, int]) -> list[Move]:
        offered = _net(network, rules, turned(network, *edge, reach))[1:]
        return [move for move in offered if max(map(len, move.parents.values())) <= rules.most_parents]

    return dict(zip(edges, side_by_side(moves, edges, network.said.shape[1]), strict=True))


def _apply(network: Network, offers: list[list[Move]]) -> bool:
    """Make the best moves first, one a skill at most and none that closes a cycle. Says if any was made."""
    gates, moved = network.gates, set[int]()
    for move in sorted((m for moves in offers for m in moves if m.gain > _LEAST_GAIN), key=lambda m: -m.gain):
        if moved & move.parents.keys():
            continue
        edges, skills = gates.edges.copy(), list(move.parents)
        edges[:, skills] = False
        for skill, parents in move.parents.items():
            edges[list(parents), skill] = True
        if not any(descendants(edges, skill)[skill] for skill in skills):
            gates.edges[:], gates.skills[skills] = edges, move.skills.reshape(-1, 2)
            moved.update(skills)
    return bool(moved)


def _weigh(edges: Bools, changes: list[list[Move]], turns: dict[tuple[int, int], list[Move]]) -> Searched:
    below = closure(edges) | np.eye(len(edges), dtype=bool)
    need, direction = np.full(edges.shape, -np.inf), np.zeros(edges.shape)
    for skill, moves in enumerate(changes):
        gains, sets = np.array([move.gain for move in moves]), [list(move.parents[skill]) for move in moves]
        for a in set().union(*sets):
            after = np.array([below[a, parents].any() for parents in sets])
            need[a, skill] = logsumexp(gains[after]) - logsumexp(gains[~after])
    for edge, moves in turns.items():
        direction[edge] = -max((move.gain for move in moves), default=-np.inf)
    unsettled = sum(max(move.gain for move in moves) > thresholds.DECISIVE for moves in changes)
    return Searched(need, direction, bool(unsettled <= max(1, thresholds.UNSETTLED_SHARE * len(edges))))
