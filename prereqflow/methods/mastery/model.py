"""The mastery model: its parameters, its particles, and the probabilities that define it.

Student d has an ability `t`, an aptitude `u` for each topic, and a level 0 to 3 in each skill. With
`eta = b + a t + c u`, the student is ready for level l or more with probability `sigmoid(eta - spread * (l - 2))`.
A level above the lowest of the skill's prerequisites is reached with `LEAK` times that probability.
A spread near 0 leaves only levels 0 and 3, so skills are all or nothing; a wide one makes them graded.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from prereqflow.methods.cohort import Bools, Cohort, Floats, Ints
from prereqflow.methods.mastery.arithmetic import ONE, ZERO, Levels, Singles, exp, inline, single

LEVELS = 4
TOP = LEVELS - 1
# A student has a skill from this level up.
MASTERED = 2
LEAK = single(0.05)


class Responses(NamedTuple):
    """A cohort's responses by exercise. Exercise n owns `start[n]:start[n + 1]` of the next two arrays."""

    start: Ints  # (N + 1,)
    student: Ints  # (R,)
    score: Singles  # (R,)
    tag_start: Ints  # (N + 1,) likewise for `tag`
    tag: Ints  # the skills of each exercise in turn


@dataclass
class Model:
    """Parameters, which learning changes in place.

    An exercise has `logit p = base + gain * (g - 1/2) + direct * t`, where g blends the lowest and the mean
    of the student's levels in its skills, scaled to [0, 1].
    """

    parents: Bools  # (K, K) `[a, b]`: a is a prerequisite of b
    topic: Ints  # (K,) each skill's topic
    skills: Floats  # (K, 3) b, a, c
    exercises: Floats  # (N, 2) base, gain
    weight: Floats  # (N,) how many right-or-wrong trials one score is worth
    shared: Floats  # indexed by the three names below


SPREAD, BLEND, DIRECT = range(3)


@dataclass
class Particles:
    """P independent draws of each student's hidden state, which sweeps change in place."""

    levels: Levels  # (K, D, P)
    ability: Singles  # (D, P)
    aptitude: Singles  # (T, D, P)

    def cap(self, parents: Bools) -> Levels:
        """The lowest level among the chosen skills, (D, P)."""
        return self.levels[parents].min(axis=0, initial=TOP)


def by_exercise(cohort: Cohort) -> Responses:
    order = np.argsort(cohort.exercise, kind="stable")
    tagged, tag = np.nonzero(cohort.q)
    bounds = np.arange(cohort.n_exercises + 1)
    return Responses(
        start=np.searchsorted(cohort.exercise[order], bounds),
        student=cohort.student[order],
        score=cohort.score[order].astype(single),
        tag_start=np.searchsorted(tagged, bounds),
        tag=np.ascontiguousarray(tag),
    )


@inline
def readiness(eta: single, spread: single) -> tuple[single, single, single]:
    """The chances of being ready for at least level 1, 2 and 3."""
    odds, step = exp(-eta), exp(spread)
    return ONE / (ONE + odds * (ONE / step)), ONE / (ONE + odds), ONE / (ONE + odds * step)


@inline
def gates(cap: np.uint8) -> tuple[single, single, single]:
    """What the prerequisites leave of the chances of at least level 1, 2 and 3."""
    height = single(cap)
    return (
        ONE if height >= single(1) else LEAK,
        ONE if height >= single(2) else LEAK,
        ONE if height >= single(3) else LEAK,
    )


@inline
def chance(level: np.uint8, cap: np.uint8, ready: tuple[single, single, single]) -> single:
    """The probability of exactly this level."""
    gate, height = gates(cap), single(level)
    p1, p2, p3 = gate[0] * ready[0], gate[1] * ready[1], gate[2] * ready[2]
    low = ONE - p1 if height == ZERO else p1 - p2
    high = p2 - p3 if height == single(2) else p3
    return max(low if height < single(2) else high, single(1e-7))


@inline
def command(lowest: single, mean: single, blend: single) -> single:
    """An exercise's `g - 1/2`."""
    return (lowest + blend * (mean - lowest)) * single(1 / TOP) - single(0.5)
