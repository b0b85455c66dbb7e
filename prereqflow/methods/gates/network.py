"""The gate model: which skills a student has, given a graph.

    P(has skill) = sigmoid(ease + slope * ability), times `leak` if the student lacks a prerequisite

Ability is standard normal, and is summed out on a grid. At each point of it, belief propagation gives the
marginal likelihood: exactly on a tree, and approximately where the graph or the tags close a loop. The fit
maximises that likelihood, under normal priors on ease and slope. Arrays are (skill, ability, student).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

from prereqflow.methods.cohort import Bools, Floats, Ints
from prereqflow.methods.dag import closure
from prereqflow.methods.gates.responses import SURE, Responses

Singles = NDArray[np.float32]
ABILITY = np.linspace(-2.6, 2.6, 9, dtype=np.float32)
LOG_PRIOR = np.log(softmax(-(ABILITY**2) / 2))[:, None]
DESIGN = np.array([np.ones_like(ABILITY), ABILITY])  # what ease and slope multiply
_DAMPING, _RAREST = 0.7, 1e-4
_EASE_DEVIATION, _SLOPE_DEVIATION = 2.5, 0.2
_FIRST_SLOPE, _FIRST_LEAK = 0.8, 0.1
_LEAK_DEVIATION, _MOST_LEAK = 1.0, 0.5  # the first is of its logarithm


@dataclass
class Gates:
    """The parameters, which fitting changes in place."""

    edges: Bools  # (K, K)
    skills: Floats  # (K, 2) ease and slope
    slope: float = _FIRST_SLOPE  # what each skill's is drawn to
    leak: float = _FIRST_LEAK

    @classmethod
    def first(cls, edges: Bools) -> "Gates":
        return cls(edges.copy(), np.tile([0.5, _FIRST_SLOPE], (len(edges), 1)))

    def parents(self, skill: int) -> list[int]:
        return np.flatnonzero(self.edges[:, skill]).tolist()

    def children(self, skill: int) -> list[int]:
        return np.flatnonzero(self.edges[skill]).tolist()

    def gate(self, parents: Sequence[Singles]) -> Singles:
        """What the chances of its prerequisites leave of a skill's chance."""
        return self.leak + (1 - self.leak) * math.prod(parents, start=np.ones(1, np.float32))

    def newton_step(self, scores: Singles, skills: Floats) -> tuple[Floats, Floats]:
        """Fisher scoring for n rows of m skills' ease and slope, from the students' scores, (n, 2m, D).

        Returns the steps, and for each row its log prior plus what the step is expected to gain.
        """
        pairs = skills.shape[1] // 2
        precision = np.tile([_EASE_DEVIATION**-2, _SLOPE_DEVIATION**-2], pairs)
        offset = skills - np.tile([0.5, self.slope], pairs)
        gradient = scores.sum(axis=2) - precision * offset
        information = scores @ scores.transpose(0, 2, 1) + np.diag(precision)
        step = np.linalg.solve(information, gradient[..., None])[..., 0].clip(-1, 1)
        return step, ((gradient * step).sum(axis=1) - offset**2 @ precision) / 2


class Network:
    """The gate model's beliefs about some students."""

    def __init__(self, responses: Responses, gates: Gates, group: Ints | None = None) -> None:
        """Each `group` of students is fitted a mean ability of its own."""
        self.responses, self.gates, self._group = responses, gates, group
        self._log_prior = LOG_PRIOR
        shape = len(gates.edges), len(ABILITY), responses.cohort.n_students
        self.said = np.zeros(shape[::2], np.float32)  # by a skill's own exercises
        # A skill's chance from its prerequisites, and the log-odds from its own and its descendants' work.
        self.chance, self.seen = np.zeros((2, *shape), np.float32)
        self.ability = np.zeros(shape[1:], np.float32)  # each student's posterior on the grid
        self.log_likelihoods = np.zeros(shape[2], np.float32)  # of each student's `said`
        # By edge: the log-odds that its skill gives the prerequisite, and the chance of that without them.
        self.backward: dict[tuple[int, int], Singles] = {}
        self.forward: dict[tuple[int, int], Singles] = {}

    def settle(self, steps: int, *, fit: bool = False, shared: bool = False) -> "Network":
        """With `fit`, each skill's parameters are fitted; with `shared` too, the leak and the usual slope."""
        self._propagate()
        for _ in range(steps):
            self.responses.update(logit(self.has()) + self.responses.evidence - self.said)
            if fit:
                self._fit(shared)
            self._propagate()
        return self

    def has(self) -> Singles:
        """(K, D)."""
        return np.array([self.mean(self.belief(skill)) for skill in range(len(self.said))]).clip(
            1e-6, 1 - 1e-6
        )

    @property
    def certainty(self) -> Singles:
        """(K, D) from 0 to 1: how far the answers on a skill settle whether a student has it."""
        return np.tanh(self.said / 2) ** 2

    def belief(self, skill: int) -> Singles:
        return updated(self.chance[skill], self.seen[skill])

    def mean(self, values: Singles) -> Singles:
        return np.einsum("qd,qd->d", self.ability, values)

    def ready(self, skill: int) -> Singles:
        """The chance of the skill, for a student who has its prerequisites."""
        return sigmoid(self.gates.skills[skill].astype(np.float32) @ DESIGN)[:, None]

    def message(self, parent: int, skill: int, seen: Singles) -> Singles:
        """What the evidence on a skill says of one of its prerequisites."""
        lift = self.ready(skill) * lift_of(seen.clip(-SURE, SURE))
        others = [
            self.forward.get((k, skill), np.full(1, 0.5, np.float32))
            for k in self.gates.parents(skill)
            if k != parent
        ]
        return np.log((1 + lift * self.gates.gate(others)) / (1 + lift * self.gates.leak))

    def scores(self, skill: int) -> tuple[Singles, Singles]:
        """The log-likelihood's slope in the skill's log-odds, and in the logarithm of the leak."""
        by_log_chance = (self.belief(skill) - self.chance[skill]) / (1 - self.chance[skill])
        ready, leak = self.ready(skill), self.gates.leak
        return by_log_chance * (1 - ready), by_log_chance * (ready / self.chance[skill] - 1) * leak / (
            1 - leak
        )

    def _propagate(self) -> None:
        """Up the graph and down it. Bethe's formula then gives the likelihood of each ability."""
        gates, self.said = self.gates, self.responses.evidence.clip(-SURE, SURE).astype(np.float32)
        order = np.argsort(closure(gates.edges).sum(axis=0), kind="stable").tolist()
        self.backward, log_likelihood = {}, np.zeros_like(self.ability)
        for skill in reversed(order):
            seen = self.said[skill] + sum(self.backward[skill, child] for child in gates.children(skill))
            self.seen[skill] = seen.clip(-SURE, SURE)
            log_likelihood += (seen - SURE).clip(0)
            for parent in gates.parents(skill):
                self.backward[parent, skill] = self.message(parent, skill, self.seen[skill])
        self.forward = {}
        for skill in order:
            gate = gates.gate([self.forward[parent, skill] for parent in gates.parents(skill)])
            chance = self.chance[skill] = (self.ready(skill) * gate).clip(_RAREST, 1 - _RAREST)
            log_likelihood += np.log(1 + chance * lift_of(self.seen[skill]))
            for child in gates.children(skill):
                backward = self.backward[skill, child]
                forward = self.forward[skill, child] = updated(chance, self.seen[skill] - backward)
                log_likelihood -= np.log(1 + forward * lift_of(backward))
        self.log_likelihoods = logsumexp(self._log_prior + log_likelihood, axis=0)
        self.ability = np.exp(self._log_prior + log_likelihood - self.log_likelihoods)

    def _fit(self, shared: bool) -> None:
        gates, scores, by_leak = self.gates, [], np.zeros(self.said.shape[1])
        for skill in range(len(self.said)):
            own, leak = self.scores(skill)
            scores.append(DESIGN @ (self.ability * own))
            by_leak += self.mean(leak)
        gates.skills += _DAMPING * gates.newton_step(np.array(scores), gates.skills)[0].clip(-0.7, 0.7)
        np.clip(gates.skills, [-8, 0], 8, out=gates.skills)
        if self._group is not None:
            ability = ABILITY @ self.ability
            means = np.bincount(self._group, ability - ability.mean()) / np.bincount(self._group).clip(1)
            self._log_prior = LOG_PRIOR + np.outer(ABILITY, means[self._group]).astype(np.float32)
        if shared:
            pull = by_leak.sum() - np.log(gates.leak / _FIRST_LEAK) / _LEAK_DEVIATION**2
            step = np.clip(pull / (by_leak @ by_leak + _LEAK_DEVIATION**-2), -0.3, 0.3)
            gates.leak, gates.slope = min(gates.leak * math.exp(step), _MOST_LEAK), gates.skills[:, 1].mean()


def lift_of(log_odds: Singles) -> Singles:
    """What having a skill adds to the likelihood. NumPy's `expm1` and `log1p` take several times as long."""
    return np.exp(log_odds) - 1


def updated(chance: Singles, log_odds: Singles) -> Singles:
    odds = chance * np.exp(log_odds)
    return odds / (odds + 1 - chance)


def sigmoid(x: Singles) -> Singles:
    """In single precision, SciPy's `expit` and `logit` take several times as long."""
    return 1 / (1 + np.exp(-x.clip(-20, 20)))


def logit(chance: Singles) -> Singles:
    return np.log(chance / (1 - chance))
