"""Random students of a course: what they know, what they attempt, and their chance of being right."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from prereqflow.errors import UsageError
from prereqflow.methods.cohort import Bools, Floats, Ints
from prereqflow.simulate.course import TOPICS, Course

_TOPIC_CORRELATION = 0.5
_TOPIC_SHARE = 0.7  # of a skill's variance
_CELLS_A_BATCH = 1_000_000


@dataclass(frozen=True)
class Attempts:
    """The attempted cells of some students, sorted by student and then exercise."""

    student: Ints
    exercise: Ints
    chance: Floats  # that any one part of the exercise is right


def cohort_generator(seed: int, sample: int, students: int, density: float) -> np.random.Generator:
    """The random numbers of one cohort, once its options are known to be sound."""
    if students < 1:
        raise UsageError(f"students must be 1 or more, not {students}")
    if not 0 < density <= 1:
        raise UsageError(f"density is a share above 0 and at most 1, such as 0.21, not {density}")
    if sample < 0:
        raise UsageError(f"sample must be 0 or more, not {sample}")
    return np.random.default_rng([seed, sample])


def attempts(course: Course, rng: np.random.Generator, students: int, density: float) -> Iterator[Attempts]:
    """A cohort in batches, so that memory does not grow with its size."""
    batch = max(1, _CELLS_A_BATCH // len(course.q))
    for first in range(0, students, batch):
        ability = rng.normal(size=min(batch, students - first))
        attempted = _attempted(course, rng, ability, density)
        student, exercise = np.nonzero(attempted)
        readiness = _readiness(course, rng, ability, attempted)[student, exercise]
        guess, slip = course.guess[exercise], course.slip[exercise]
        yield Attempts(first + student, exercise, guess + (1 - guess - slip) * readiness)


def _attempted(course: Course, rng: np.random.Generator, ability: Floats, density: float) -> Bools:
    """(D, N): uneven activity per student and per problem, at about the given density."""
    weight = np.outer(rng.lognormal(0, 0.4, len(ability)), course.popularity)
    sizes = np.bincount(course.problem)
    if course.family.dropout:
        # An average student reaches the last unit half as often as the first; one a deviation below, a sixth.
        unit = course.unit[np.cumsum(sizes) - 1]
        weight *= np.where(unit == 0, 1.0, expit(3 - unit + 1.5 * ability[:, None]))
    # Chances stop at 1, so the scale that gives the density is found by iteration.
    for _ in range(20):
        weight = np.minimum(weight * density / np.average(weight.mean(axis=0), weights=sizes), 1.0)
    return (rng.random(weight.shape) < weight)[:, course.problem]


def _readiness(course: Course, rng: np.random.Generator, ability: Floats, attempted: Bools) -> Floats:
    """(D, N) from 0, where a student can only guess, to 1, where a student can only slip."""
    family, widths = course.family, course.q.sum(axis=1)
    if family.continuous:
        level = _levels(course, rng, ability) @ course.q.T / widths
        return expit(course.discrimination * (level - course.difficulty))
    log_odds = course.ease + np.outer(ability, course.slope) * (family.common_cause == "ability")
    if family.learning:
        return _practise(course, rng, log_odds, attempted)
    share = _masteries(course, rng, log_odds).astype(float) @ course.q.T / widths
    return share if family.partial_credit else np.floor(share)


def _masteries(course: Course, rng: np.random.Generator, log_odds: Floats) -> Bools:
    mastered = np.zeros(log_odds.shape, dtype=bool)
    for skill in range(len(course.skills)):
        mastered[:, skill] = _gains(course, rng, mastered, skill, log_odds[:, skill])
    return mastered


def _gains(course: Course, rng: np.random.Generator, mastered: Bools, skill: int, log_odds: Floats) -> Bools:
    ready = mastered[:, course.gates[:, skill]].all(axis=1)
    return rng.random(len(log_odds)) < expit(log_odds) * np.where(ready, 1.0, course.leak)


def _practise(course: Course, rng: np.random.Generator, log_odds: Floats, attempted: Bools) -> Floats:
    """Students start with fewer skills, and each exercise may teach its own to those ready for them."""
    mastered = _masteries(course, rng, log_odds - 1)
    readiness = np.zeros(attempted.shape)
    for n, needed in enumerate(course.q):
        readiness[:, n] = mastered[:, needed].all(axis=1)
        for skill in np.flatnonzero(needed).tolist():
            mastered[:, skill] |= attempted[:, n] & _gains(
                course, rng, mastered, skill, log_odds[:, skill] - 3
            )
    return readiness


def _levels(course: Course, rng: np.random.Generator, ability: Floats) -> Floats:
    """(D, K) continuous skills of unit variance, before each is capped by its prerequisites."""
    own = rng.normal(size=(len(ability), len(course.skills)))
    if course.family.common_cause == "one trait":
        levels = np.outer(ability, course.slope)
    elif course.family.common_cause == "topics":
        apart = rng.normal(size=(len(ability), TOPICS))
        topics = np.sqrt(_TOPIC_CORRELATION) * ability[:, None] + np.sqrt(1 - _TOPIC_CORRELATION) * apart
        levels = np.sqrt(_TOPIC_SHARE) * topics[:, course.topic] + np.sqrt(1 - _TOPIC_SHARE) * own
    else:
        levels = (np.outer(ability, course.slope) + own) / np.sqrt(course.slope**2 + 1)
    # The logistic curve of the binary families is close to a normal one of deviation 1.7.
    levels += course.ease / 1.7
    for skill, needs in enumerate(course.gates.T):
        levels[:, skill] = levels[:, [skill, *np.flatnonzero(needs)]].min(axis=1)
    return levels
