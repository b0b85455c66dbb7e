"""A logistic layer over the filter, for what the student model leaves out, such as the amount of work done.

    logit P(right) = the model's log-odds + weights . terms + the shift of the transition

A transition is the way in which a student came to a new skill. Weights and shifts maximise the likelihood of
answers given the work before them, under normal priors about 0. So a small cohort keeps the model as it is.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from prereqflow.methods.cohort import Bools, Floats, Ints, starts_of
from prereqflow.methods.cohort.episodes import changes
from prereqflow.methods.students.tracing import MODEL_TERMS, TERMS, Course, Questions, Work

# Priors, as precisions: of a weight, and of each part of a shift.
_WEIGHT_RIDGE, _SHIFT_RIDGE = 30.0, 8.0
_ROUNDS = 4
_MODEL = 1.0 * (np.arange(len(TERMS)) < len(MODEL_TERMS))


def log_odds(terms: Floats, weights: Floats) -> Floats:
    return terms @ (_MODEL + weights)


def fit_weights(terms: Floats, score: Floats) -> Floats:
    weights = np.zeros(len(TERMS))
    for _ in range(_ROUNDS):
        weights += _newton_step(terms, score, weights, 0.0)
    return weights


def fit_first_attempts(
    terms: Floats, score: Floats, skill: Ints, before: Ints, brief: Ints
) -> tuple[Floats, Floats, Floats]:
    """The weights, and by answer its shift and its information.

    A shift sums the effects of the skill and of the pair of skills, each in all and by `brief`.
    """
    pair = pd.factorize(skill << 32 | before)[0]
    groupings = [skill, 2 * skill + brief, pair, 2 * pair + brief]
    effects = [np.zeros(group.max() + 1) for group in groupings]
    weights, shift = np.zeros(len(TERMS)), np.zeros(len(score))
    for _ in range(_ROUNDS):
        weights += _newton_step(terms, score, weights, shift)
        odds = log_odds(terms, weights)
        for group, effect in zip(groupings, effects, strict=True):
            chance = expit(odds + shift)
            information = chance * (1 - chance)
            pull = np.bincount(group, score - chance) - _SHIFT_RIDGE * effect
            step = pull / (np.bincount(group, information) + _SHIFT_RIDGE)
            effect += step
            shift += step[group]
    return weights, shift, information


def _newton_step(terms: Floats, score: Floats, weights: Floats, shift: Floats | float) -> Floats:
    chance, ridge = expit(log_odds(terms, weights) + shift), _WEIGHT_RIDGE * np.eye(len(TERMS))
    scaled = terms * np.sqrt(chance * (1 - chance))[:, None]
    return np.linalg.solve(scaled.T @ scaled + ridge, (score - chance) @ terms - ridge @ weights)


def shift_errors(information: Floats) -> Floats:
    """How far chance moves a shift, of which the pair's two effects may rest on this information alone."""
    return np.sqrt(information) / (information + _SHIFT_RIDGE / 2)


def students_of(work: Work) -> Ints:
    """By response."""
    return np.repeat(np.arange(len(work.start) - 1), np.diff(work.start))


def questions_on(work: Work, responses: Ints, exercise: Ints) -> Questions:
    """Each is asked before anything at its position is heard, so no step of a problem tells another."""
    opens = changes(work.position)
    opens[work.start[:-1]] = True
    moments = np.flatnonzero(opens)
    heard = moments[np.searchsorted(moments, responses, side="right") - 1]
    return Questions(np.searchsorted(responses, work.start), heard, exercise)


def tags_of(course: Course, exercise: Ints) -> tuple[Ints, Ints]:
    """One entry for each skill of each of these: its place among them, and the skill."""
    widths = np.diff(course.tag_start)[exercise]
    place = np.repeat(np.arange(len(exercise)), widths)
    return place, course.tag[
        (course.tag_start[exercise] - starts_of(widths)[:-1])[place] + np.arange(len(place))
    ]


def first_attempts(course: Course, work: Work) -> tuple[Ints, Ints]:
    """The responses with which students met a skill after other work, and the skills."""
    student = students_of(work)
    runs = np.flatnonzero(changes(student) | changes(course.skill_set[work.exercise]))
    place, skill = tags_of(course, work.exercise[runs])
    response = runs[place]
    is_new: Bools = ~pd.Index(student[response] << 32 | skill).duplicated()
    is_new &= work.position[response] > work.position[work.start[student[response]]]
    return response[is_new], skill[is_new]
