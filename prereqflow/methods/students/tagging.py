"""Whether each exercise's tags are right, from its scores and from the work around it.

An exercise's true skills z are like its neighbours', and a share e of exercises are then tagged at random.
So the odds that tags t are wrong are

    e / (1 - e) * P(t at random) * sum_z W(z) / W(t),    W(z) = P(z | neighbours) * P(scores | z)

How much each factor tells is learned from the course, and so is e. A factor that says nothing of the
course's tags is the same for every z.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, gammaln, logit, logsumexp, softmax

from prereqflow.methods.cohort import Bools, Floats, Ints
from prereqflow.methods.decide import thresholds
from prereqflow.methods.interface import TagVerdict
from prereqflow.methods.students.levels import Levels
from prereqflow.methods.students.neighbours import skills_around
from prereqflow.methods.students.tag_evidence import Evidence, all_or_nothing, by_degrees, total

# The sum is over every small set of an exercise's likeliest skills.
_CANDIDATES, _MOST_TAGS = 8, 3
_ROUNDS = 20


@dataclass(frozen=True)
class Tagging:
    """By exercise."""

    verdict: NDArray[np.str_]
    chance: Floats  # that its tags are wrong; NaN where they were not weighed
    suggested: Ints  # the skill that a mistagged exercise most likely lacks, and otherwise -1


def judge_tags(levels: Levels, wanted: Bools) -> Tagging:
    cohort, size, students = levels.cohort, levels.cohort.n_exercises, np.bincount(levels.cohort.exercise)
    alone = ~(cohort.q @ (cohort.q.sum(axis=0) > 1)) | cohort.q.all(axis=1)
    verdict = np.where(alone, TagVerdict.ALONE.value, TagVerdict.FEW_STUDENTS.value)
    result = Tagging(verdict, np.full(size, np.nan), np.full(size, -1))
    rows = np.flatnonzero(wanted & ~alone & (students >= thresholds.LEAST_TO_JUDGE))
    if not len(rows):
        return result
    q, at_random = cohort.q[rows], (1 / cohort.n_skills + cohort.q.sum(axis=0) / cohort.q.sum()) / 2
    near, own = np.log(skills_around(cohort, rows, at_random)), _members(q)[:, None]
    graded, trust = by_degrees(levels, rows, own), np.ones(size)
    gated = all_or_nothing(levels, rows, trust)
    chance, power, lacking = _weigh(gated or graded, near, q, at_random)
    if gated:  # Mistakes blur such skills badly, so they are estimated again without the suspects.
        trust[rows] = 1 - chance
        chance, power, lacking = _weigh(all_or_nothing(levels, rows, trust) or gated, near, q, at_random)
    gain = graded(own).sum() / students[rows].clip(max=thresholds.MOST_TO_JUDGE).sum()
    cause = TagVerdict.FEW_STUDENTS if gain > thresholds.TELLING_TAGS else TagVerdict.ONLY_ABILITY
    wrong, fair = chance > thresholds.MISTAGGED, power > thresholds.FAIR_CHANCE
    verdict[rows] = np.select([wrong, fair], [TagVerdict.WRONG.value, TagVerdict.FIT.value], cause.value)
    result.chance[rows], result.suggested[rows[wrong]] = chance, lacking[wrong]
    return result


def _weigh(evidence: Evidence, near: Floats, q: Bools, at_random: Floats) -> tuple[Floats, Floats, Ints]:
    """The chance of a mistake, that of flagging a random skill as the tag, and the skill most lacking."""
    own, size = _members(q)[:, None], q.shape[1]
    singles = near + evidence(np.broadcast_to(np.arange(size)[:, None], (*q.shape, 1)))
    likeliest = np.argsort(-singles, axis=1, kind="stable")[:, :_CANDIDATES]
    places = range(likeliest.shape[1])
    chosen = [each for width in range(_MOST_TAGS) for each in combinations(places, width + 1)]
    members = np.array([[place in each for place in places] for each in chosen])
    sets, width = (
        np.pad(likeliest, ((0, 0), (0, 1)), constant_values=-1)[:, _members(members)],
        members.sum(1),
    )
    widths = np.bincount(q.sum(axis=1), minlength=_MOST_TAGS + 1) + 0.1
    weights = np.log(widths / widths.sum())[width] + gammaln(width + 1) + total(near, sets) + evidence(sets)
    whole, share = logsumexp(weights, axis=1), np.mean(thresholds.MISTAGGED_BOUNDS)
    odds = whole + q @ np.log(at_random) - (total(near, own) + evidence(own))[:, 0]
    for _ in range(_ROUNDS):
        chance = expit(odds + logit(share))
        share = np.clip(chance.mean(), *thresholds.MISTAGGED_BOUNDS)
    caught = expit(whole[:, None] + np.log(at_random) - singles + logit(share)) > thresholds.MISTAGGED
    lacking = (softmax(weights, axis=1) @ members + 1e-99) * ~np.take_along_axis(q, likeliest, 1)
    power = (caught & ~q) @ at_random / (~q @ at_random)
    return chance, power, likeliest[np.arange(len(q)), lacking.argmax(axis=1)]


def _members(sets: Bools) -> Ints:
    """Each row's true places, filled up with -1."""
    places = np.argsort(~sets, axis=1, kind="stable")[:, : sets.sum(axis=1).max()]
    return np.where(np.take_along_axis(sets, places, 1), places, -1)
