"""The student model as a filter: one pass over a student's responses, at a fixed cost for each.

Ability, quick form and slow form are jointly normal. Each standing is normal about a line in those three.
After a response this belief takes the mean and variance of its product with the likelihood, which is
assumed-density filtering. A skill's standing opens at what the skills before it carry over.
"""

import math
from typing import NamedTuple

import numpy as np

from prereqflow.methods.cohort import Floats, Ints
from prereqflow.methods.compiled import kernel

# What is known before an answer. These sum to its log-odds in the student model.
MODEL_TERMS = ("ease", "practice", "ability", "form", "standing")
# The others vary by about 1 or less, so that the same noise on their weights does the same harm.
TERMS = (
    *MODEL_TERMS,
    "constant",
    "class_odds",  # how all did who got this far in the skill
    "ability_by_ease",
    "responses",  # the student's so far
    "skills",  # begun
    "level",  # the mean `class_odds` of the work done
    "switching",  # how often, of late, a response was on other skills than the one before
    "run",  # the length of the last episode
    "brief",  # whether that is 1
    "last",  # the surplus: a score less an average student's
    "last_squared",
    "recent",  # the surplus of about the last 4 responses
    "lately",  # and of the last 16
    "first_attempts",  # and of those
    "same_skill",  # as the last response
    "new",  # whether the skill is not begun
    "opportunity",
    "recent_on_skill",  # the surplus
    "mean_on_skill",
)
_COUNT = len(TERMS)
# What is held of each skill. It opens with its standing's slopes on the three shared parts.
_ABILITY, _QUICK, _SLOW, _MEAN, _VARIANCE, _TURN, _RECENT, _SUM = range(8)


class Course(NamedTuple):
    """The model's figures, for N exercises and K skills."""

    ease: Floats  # (N,)
    skill_set: Ints  # (N,) the same for exercises with the same skills
    tag_start: Ints  # by exercise, into the tags
    tag: Ints
    practice: Floats  # (K, turns) added to the ease
    class_odds: Floats  # (K, turns) the log-odds of all who got that far, less the course's
    loadings: Floats  # (K,)
    variances: Floats  # (K,) of the standings
    before_start: Ints  # by skill, into the next two
    before: Ints  # a skill that leads to it
    carried: Floats  # the slope of its standing on that one's
    shared: Floats  # (3,) the variances of ability, quick form and slow form
    fading: Floats  # (3,) the share of each that lasts from one episode to the next


class Work(NamedTuple):
    """Responses, by student and then position."""

    start: Ints  # by student
    exercise: Ints
    score: Floats
    position: Ints


class Questions(NamedTuple):
    """Q answers to foretell, by student and then `heard`."""

    start: Ints  # by student
    heard: Ints  # the first response that is not known yet
    exercise: Ints


@kernel
def _next_episode(course: Course, ended: Ints, skills: Floats, mean: Floats, covariance: Floats) -> None:
    """Form fades. The standings of the exercises just ended keep what was believed of it."""
    for exercise in ended:
        for t in range(course.tag_start[exercise], course.tag_start[exercise + 1]):
            for i in (_QUICK, _SLOW):
                skills[course.tag[t], _MEAN] += skills[course.tag[t], i] * mean[i]
                skills[course.tag[t], i] = 0.0
    for i in range(3):
        mean[i] *= course.fading[i]
        for j in range(3):
            covariance[i, j] *= course.fading[i] * course.fading[j]
        covariance[i, i] += course.shared[i] * (1 - course.fading[i] ** 2)


@kernel
def _standing(skills: Floats, k: int, mean: Floats) -> float:
    return skills[k, _MEAN] + skills[k, 0] * mean[0] + skills[k, 1] * mean[1] + skills[k, 2] * mean[2]


@kernel
def trace(course: Course, work: Work, questions: Questions) -> Floats:
    """(Q, TERMS). Each step either answers a question or hears a response."""
    terms, skills = np.empty((questions.heard.size, _COUNT)), np.zeros((course.loadings.size, 8))
    mean, covariance, slope, moved = np.zeros(3), np.zeros((3, 3)), np.zeros(3), np.zeros(3)
    for student in range(work.start.size - 1):
        q, first = questions.start[student], work.start[student]
        skills[:], mean[:], covariance[:] = 0.0, 0.0, np.diag(course.shared)
        r, opened, current, begun = first, first, -1, 0
        level = switching = last = recent = lately = openings = 0.0
        while q < questions.start[student + 1]:
            asked = questions.heard[q] == r
            exercise = questions.exercise[q] if asked else work.exercise[r]
            moving = course.skill_set[exercise] != current
            if moving and not asked and r > first and work.position[r] != work.position[r - 1]:
                _next_episode(course, work.exercise[opened:r], skills, mean, covariance)
                opened = r

            # An exercise on several skills takes their mean.
            low, high = course.tag_start[exercise], course.tag_start[exercise + 1]
            share = 1 / (high - low)
            loading = practice = odds = standing = own = new = turns = on_recent = on_mean = 0.0
            slope[_ABILITY], slope[_QUICK], slope[_SLOW] = 0.0, 1.0, 1.0
            for t in range(low, high):
                k = course.tag[t]
                if skills[k, _TURN] == 0:
                    skills[k, _MEAN], skills[k, _VARIANCE], new = 0.0, course.variances[k], new + share
                    for u in range(course.before_start[k], course.before_start[k + 1]):
                        if skills[course.before[u], _TURN] > 0:
                            skills[k, _MEAN] += course.carried[u] * _standing(skills, course.before[u], mean)
                turn = min(int(skills[k, _TURN]), course.practice.shape[1] - 1)
                loading += share * course.loadings[k]
                practice += share * course.practice[k, turn]
                odds += share * course.class_odds[k, turn]
                standing += share * _standing(skills, k, mean)
                own += share**2 * skills[k, _VARIANCE]
                turns += share * turn
                on_recent += share * skills[k, _RECENT]
                on_mean += share * skills[k, _SUM] / (skills[k, _TURN] + 2)
                for i in range(3):
                    slope[i] += share * skills[k, i]
            slope[_ABILITY] += loading
            variance = expected = 0.0
            for i in range(3):
                moved[i] = (
                    covariance[i, 0] * slope[0] + covariance[i, 1] * slope[1] + covariance[i, 2] * slope[2]
                )
                variance, expected = variance + moved[i] * slope[i], expected + mean[i] * slope[i]
            # The logistic curve, averaged over a normal log-odds, is about this much flatter.
            scale = 1 / math.sqrt(1 + math.pi / 8 * (variance + own))
            ease, ability, form = course.ease[exercise], loading * mean[_ABILITY], mean[_QUICK] + mean[_SLOW]

            if asked:
                if moving:
                    form = mean[_QUICK] * course.fading[_QUICK] + mean[_SLOW] * course.fading[_SLOW]
                done, run = r - first + 1, min(r - opened, 20)
                row = (
                    scale * ease, scale * practice, scale * ability, scale * form, scale * standing,
                    1.0, odds, mean[_ABILITY] * odds,
                    math.log(done / 30) / 2, math.log((begun + 1) / 5), level / done,
                    2 * switching, math.log(run + 1) - 1.5, 1.0 * (run == 1),
                    2 * last, 2 * last**2, 4 * recent, 8 * lately, 4 * openings / (begun + 3),
                    1.0 - moving, new, math.log((turns + 1) / 4), 4 * on_recent, 4 * on_mean,
                )  # fmt: skip
                for i in range(_COUNT):
                    terms[q, i] = row[i]
                q += 1
                continue

            chance = 1 / (1 + math.exp(-scale * (ease + practice + ability + form + standing)))
            pull, weight = scale * (work.score[r] - chance), scale**2 * chance * (1 - chance)
            last = work.score[r] - 1 / (1 + math.exp(-scale * (ease + practice)))
            for t in range(low, high):
                k = course.tag[t]
                gain = share * skills[k, _VARIANCE] / (1 - weight * variance)
                skills[k, _MEAN] += gain * (pull + weight * expected)
                for i in range(3):
                    skills[k, i] -= gain * weight * slope[i]
                skills[k, _VARIANCE] *= 1 - gain * weight * share
                if skills[k, _TURN] == 0:
                    begun, openings = begun + 1, openings + last
                skills[k, _TURN] += 1
                skills[k, _RECENT] += (last - skills[k, _RECENT]) / 3
                skills[k, _SUM] += last
            for i in range(3):
                mean[i] += moved[i] * pull
                for j in range(3):
                    covariance[i, j] -= moved[i] * moved[j] * weight
            recent, lately = recent + (last - recent) / 4, lately + (last - lately) / 16
            level, switching = level + odds, switching + (moving - switching) / 5
            r, current = r + 1, course.skill_set[exercise]
    return terms
