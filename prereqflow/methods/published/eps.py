"""Brunskill's (2011) pairwise comparison of a flat model with a precondition model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from prereqflow.methods.cohort import Bools, Floats
from prereqflow.methods.interface import Claims, Evidence, Method

if TYPE_CHECKING:
    from prereqflow.methods.cohort.skill_scores import SkillScores
    from prereqflow.methods.study import Study

_HALVINGS = 44
_BATCH = 4096  # pairs, whose arrays stay in the processor's cache
_LEAST_SHARE = 1e-8  # of an outcome that no one had, which keeps each maximum off its bounds
# The models coincide when everyone has a or no one has b, and rounding must not then pick a winner.
_TIE = 1e-6


@dataclass(frozen=True)
class EPSResult:
    """In each K x K array, `[a, b]` speaks of a as a precondition of b."""

    edges: Bools  # the precondition model wins in this direction and not in the other; may hold cycles
    gain: Floats  # its log-likelihood less the flat model's


def _search(study: "Study") -> Claims:
    scores = study.scores
    found = search_eps(scores, study.settings.eps.slip, study.settings.eps.guess)
    return Claims(found.edges, found.gain, scores.passed, study.recovered, scores.without)


METHOD = Method(
    _search,
    {
        Evidence.SUGGESTIVE: (
            "EPS prefers this order. It weighs each pair alone, and can take an easy skill for a needed one."
        )
    },
)


def search_eps(scores: "SkillScores", slip: float, guess: float) -> EPSResult:
    """Compare the models on every pair, over the students who attempted both skills.

    The paper has one right or wrong answer a student and skill. Here that answer is right in the share
    given by the student's mean score on the skill, as if one response were picked at random.
    """
    both, of_b, students = (
        scores.crossed(scores.mean, scores.mean),
        scores.crossed(None, scores.mean),
        scores.students_shared,
    )
    met = students > 0
    # (2, 2, pairs): students by the outcome on a and the outcome on b, wrong first.
    tables = np.array(
        [(students - of_b - of_b.T + both)[met], (of_b - both)[met], (of_b.T - both)[met], both[met]]
    )
    tables = tables.clip(0).reshape(2, 2, -1)
    emission = np.array([[1 - guess, guess], [slip, 1 - slip]])  # by mastery and outcome
    gain = np.zeros_like(both)
    batches = np.array_split(tables, 1 + met.sum() // _BATCH, axis=2)
    gain[met] = np.concatenate([_gain(batch, emission) for batch in batches])
    wins = gain > _TIE
    return EPSResult(wins & ~wins.T, gain)


def _gain(tables: Floats, emission: Floats) -> Floats:
    """At the maxima that the paper's EM converges to.

    The precondition model mixes three states: neither skill, a alone, and both. Its likelihood is concave,
    and highest either inside that triangle or on one of its sides.
    """
    counts, by_state = (
        tables.reshape(4, -1),
        np.kron(emission, emission).astype(float),
    )  # by state and outcome, as 2 a + b
    shares = counts / counts.sum(axis=0) + _LEAST_SHARE
    right = np.array([tables[1].sum(axis=0), tables[:, 1].sum(axis=0)]) / counts.sum(axis=0)
    a, b = ((right - emission[0, 1]) / (emission[1, 1] - emission[0, 1])).clip(0, 1)

    def likelihood(*states: Floats) -> Floats:
        return np.sum(counts * np.log(by_state.T @ np.array(states)), axis=0)

    # The side on which students have both skills or neither.
    neither, rise = by_state[0, :, None], (by_state[3] - by_state[0])[:, None]
    both, none = _summit(shares, neither, rise, 0, 1), np.zeros_like(a)
    # Inside, the outcomes' chances are those nearest to their shares that leave no one with b alone.
    unmixing = np.linalg.inv(by_state).T
    barred = unmixing[1, :, None]
    multiplier = _summit(shares, np.ones((4, 1)), barred, -1 / barred.max(), -1 / barred.min())
    inside = (unmixing @ (shares / (1 + multiplier * barred))).clip(0) * np.array([1, 0, 1, 1])[:, None]
    candidates = (
        likelihood(1 - a, none, a, none),
        likelihood(none, none, 1 - b, b),
        likelihood(1 - both, none, none, both),
        likelihood(*inside / inside.sum(axis=0)),
    )
    return np.max(candidates, axis=0) - likelihood((1 - a) * (1 - b), (1 - a) * b, a * (1 - b), a * b)


def _summit(shares: Floats, base: Floats, rise: Floats, low: float, high: float) -> Floats:
    """For each column of `shares`, where `shares . log(base + x rise)` is highest between the bounds."""
    x, pulls, step = np.full(shares.shape[1], (low + high) / 2), shares * rise, (high - low) / 2
    for _ in range(_HALVINGS):
        step /= 2
        x += np.copysign(step, (pulls / (base + x * rise)).sum(axis=0))
    return x
