"""Learning curves: how much practice helps in each skill.

    logit P(right) = exercise + student + rate * log2(opportunity)

The rate is one Newton step on the student model's marginal likelihood, without the prior that draws the
skills' curves together. Students who stop after a run of right answers leave that likelihood as it is, since
they stop on answers that it holds. They do bend the observed curve, which is of those who remain.
"""

import numpy as np
from scipy import sparse

from prereqflow.methods.cohort import Cohort, Floats, Ordered
from prereqflow.methods.cohort.episodes import changes
from prereqflow.methods.decide import thresholds
from prereqflow.methods.students.model import BANDS, EXERCISE_RIDGE, Standings, kinds
from prereqflow.methods.students.records import MOST_TURNS
from prereqflow.methods.students.sites import PRECISION, update_sites


def observed_curves(cohort: Cohort, ordered: Ordered) -> tuple[Floats, Floats]:
    """(K, MOST_TURNS) each: the students who had that opportunity on the skill, and their mean error."""
    response, skill = cohort.tags[ordered.exercise].tocsc().tocoo().coords
    opens = changes(skill) | changes(ordered.student[response])
    turn = np.arange(len(skill)) - np.flatnonzero(opens)[opens.cumsum() - 1]
    point = skill * (MOST_TURNS + 1) + turn.clip(max=MOST_TURNS)
    students, errors = (
        np.bincount(point, x, cohort.n_skills * (MOST_TURNS + 1)).reshape(cohort.n_skills, -1)[:, :-1]
        for x in (None, 1 - ordered.score[response])
    )
    return students.astype(float), errors / students.clip(1)


def learning_rates(standings: Standings, sets: sparse.csr_array) -> tuple[Floats, Floats]:
    """(K,) each: the log-odds gained by each doubling of practice, and the error. `sets` is (G, K).

    Where all students meet the exercises in one order, practice and a harder exercise look alike. The error
    is then large.
    """
    model, records, kind = standings.model, standings.records, kinds(standings.records)
    exercise, band = np.divmod(np.arange(model.log_odds.size), BANDS)
    skill_set, count = model.skill_set[exercise], np.bincount(kind, minlength=len(band))

    def by_set(values: Floats, group: np.ndarray = skill_set) -> Floats:
        return np.bincount(group, values, sets.shape[0]).astype(float)

    chance, square, _ = update_sites(
        records, model.answers(kind), standings.cavities, standings.sites.copy()
    ).T
    residual = model.trials[exercise] * (np.bincount(kind, records.score, len(band)) - chance)
    weight = model.trials[exercise] * (chance - square)

    # The doublings, less what the set's ease, the exercises and the records could each account for.
    doublings = np.bincount(kind, np.log2(1.0 + np.arange(MOST_TURNS))[records.turn], len(band)) / count.clip(
        1
    )
    doublings -= (by_set(weight * doublings) / by_set(weight).clip(1e-9))[skill_set]
    of_exercise = np.bincount(exercise, weight * doublings) / (np.bincount(exercise, weight) + EXERCISE_RIDGE)
    left = doublings - of_exercise[exercise]
    moment, total = (
        np.add.reduceat((x / count.clip(1))[kind], records.response_start[:-1])
        for x in (weight * left, weight)
    )
    information = (
        by_set(weight * left**2)
        + by_set(EXERCISE_RIDGE * of_exercise**2, model.skill_set)
        - by_set(moment**2 / (total + standings.cavities[:, PRECISION]), records.skill_set)
    )

    practice = (model.log_odds - model.effects[0][:, None]).ravel()
    practice -= (by_set(weight * practice) / by_set(weight).clip(1e-9))[skill_set]
    fitted = by_set(weight * doublings * practice) / by_set(weight * doublings**2).clip(1e-9)
    score = by_set(left * residual) + by_set(EXERCISE_RIDGE * of_exercise * model.effects[0], model.skill_set)
    known = (information @ sets).clip(1e-9)
    in_order = (by_set(weight * doublings * of_exercise[exercise]) @ sets) / (
        by_set(weight * doublings**2) @ sets
    ).clip(1e-9)
    error = np.hypot(known**-0.5, thresholds.HARDER_LATER * in_order)
    return (fitted * information + score) @ sets / known, error
