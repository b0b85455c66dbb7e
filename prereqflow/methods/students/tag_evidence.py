"""log P(an exercise's scores | its skills), for any sets of skills, from the students' other work.

The student model gives it, unless the gate model predicts the responses better. That happens where students
have a skill or have not, and an exercise's difficulty is then evidence too.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit, logsumexp

from prereqflow.methods.cohort import Floats, Ints
from prereqflow.methods.cohort.products import crossed
from prereqflow.methods.decide import thresholds
from prereqflow.methods.gates.network import Gates, Network
from prereqflow.methods.gates.responses import SURE, Responses
from prereqflow.methods.students.discrimination import regress
from prereqflow.methods.students.levels import Levels, log_losses

# From (n, S, W) skills, filled up with -1, to (n, S): S sets for each of the n exercises that are judged.
Evidence = Callable[[Ints], Floats]

_STEPS = 12
# An exercise's own two rates lie these many standard deviations from the course's.
_RATES = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])


def total(values: Floats, sets: Ints) -> Floats:
    """(n, S) the sums of (n, K) values over each set."""
    padded, rows = np.pad(values, ((0, 0), (0, 1))), np.arange(len(values))[:, None, None]
    return padded[rows, sets].sum(axis=2)


def by_degrees(levels: Levels, rows: Ints, own: Ints) -> Evidence:
    """To second order in the weight of the set's mean standing, which is within a third of the course's."""
    cohort, cells, fit = levels.cohort, levels.cells, regress(levels, levels.beliefs.ability)
    standings, shape = levels.standings(), (cohort.n_students, cohort.n_exercises)

    def sums(values: Floats, power: int) -> Floats:
        by_cell = sparse.csr_array((values, cohort.exercise, cohort.cell_start), shape)[:, rows]
        # An exercise's own skills are known without it.
        change = values[levels.cell] * (levels.beliefs.standing**power - (standings**power)[cells.pair])
        left_out = cohort.tags.copy()
        left_out.data = np.bincount(levels.exercise_tag, change, left_out.nnz)
        return crossed(by_cell, levels.by_skill(standings**power)) + left_out[rows]

    mass = np.bincount(cohort.exercise, fit.weight)[rows, None]
    heard = (thresholds.MOST_TO_JUDGE / np.bincount(cohort.exercise)[rows, None]).clip(max=1)
    slope = heard * sums(fit.residual, 1)
    curvature = heard * (sums(fit.weight, 2) - sums(fit.weight, 1) ** 2 / mass)

    def moments(sets: Ints) -> tuple[Floats, Floats]:
        width = (sets >= 0).sum(axis=2)
        return total(slope, sets) / width, total(curvature, sets) / width**2

    first, second = moments(own)
    usual = max(first.sum() / (second.sum() + 1), 0)
    spread = (usual / 3) ** 2

    def evidence(sets: Ints) -> Floats:
        first, second = moments(sets)
        peak = 2 * usual * first - usual**2 * second + spread * first**2
        return (peak / (1 + spread * second) - np.log1p(spread * second)) / 2

    return evidence


def all_or_nothing(levels: Levels, rows: Ints, trust: Floats) -> Evidence | None:
    """None where the student model does better. `trust`, from 0 to 1, weighs each exercise's responses."""
    whole = levels.cohort
    if 2 * whole.practice.nnz < whole.n_students * whole.n_skills:
        return None  # The gate model's work would grow faster than the log.
    # Students are numbered by a hash, so an exercise's first are as good as random.
    early = pd.Series(whole.exercise).groupby(whole.exercise).cumcount() < thresholds.MOST_TO_JUDGE
    students = np.bincount(whole.student, early) > 0
    cohort = whole.among(students)
    responses = Responses(cohort, heard=trust[cohort.exercise])
    network = Network(responses, Gates.first(np.zeros((cohort.n_skills,) * 2, dtype=bool)))
    log_odds = logit(network.settle(_STEPS, fit=True, shared=True).has().T).clip(-SURE, SURE)
    other = levels.beliefs.chance[students[whole.student]]
    loss, other_loss = (log_losses(cohort.score, x).sum() for x in (responses.chance, other))
    if loss >= (1 - thresholds.GATES_PREDICT_BETTER) * other_loss:
        return None
    rates, cells = responses.rates, pd.Series(cohort.exercise).groupby(cohort.exercise).indices
    usual = np.array([rates.low[rows], rates.high[rows]])
    low, high = (np.median(usual, axis=1) + _RATES * usual.std(axis=1)).clip(0.02, 0.98).T.astype(np.float32)

    def one(exercise: int, sets: Ints) -> Floats:
        chosen, tags = cells[exercise][: thresholds.MOST_TO_JUDGE], np.flatnonzero(cohort.q[exercise])
        others, first = log_odds[cohort.student[chosen]], np.searchsorted(responses.response, chosen)
        others[:, tags] -= responses.messages[first[:, None] + np.arange(len(tags))]
        has, score, present = expit(others)[:, sets], cohort.score[chosen].astype(np.float32), sets >= 0
        every, share = has.prod(axis=2, where=present), has.mean(axis=2, where=present)
        ready = every + rates.blend * (share - every)
        chance = low[:, None, None] + (high - low)[:, None, None] * ready
        return rates.trials[exercise] * (score @ np.log(chance) + (1 - score) @ np.log(1 - chance))

    return lambda sets: logsumexp([one(*each) for each in zip(rows, sets, strict=True)], axis=1)
