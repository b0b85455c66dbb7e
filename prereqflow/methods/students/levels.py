"""What a student's other work says of each exercise that the student answered.

This is the student model with each cell of the matrix left out in turn, which its records cannot do:

    logit P(right) = exercise + the mean level in its skills,    level ~ N(loading * ability, variance)

The loadings and variances are the model's, and form counts as part of a skill's variance. Expectation
propagation gives each tag of each cell a normal stand-in for its likelihood, a site. Leaving a cell out is
subtracting its sites.
"""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import xlog1py, xlogy

from prereqflow.methods.cohort import Cohort, Floats, Ints
from prereqflow.methods.compiled import kernel
from prereqflow.methods.parts import in_parts
from prereqflow.methods.students.model import EXERCISE_RIDGE, StudentModel
from prereqflow.methods.students.records import MOST_TURNS

PRECISION, PULL = range(2)  # of a site: the pull is the precision times the mean
_SWEEPS = 4


class SkillCells(NamedTuple):
    """R cells with T tags, on P pairs of a student and a skill."""

    student: Ints  # (R,)
    score: Floats  # (R,)
    worth: Floats  # (R,) in right-or-wrong answers
    tag_start: Ints  # by cell, into the tags
    tag: Ints  # (T,) the skill
    pair: Ints  # (T,)


class Beliefs(NamedTuple):
    sites: Floats  # (T, 2)
    by_pair: Floats  # (P, 2) their sums
    by_student: Floats  # (D, 2) the precision and pull of ability
    # Each without the cell itself:
    standing: Floats  # (T,) the level beyond ability
    ability: Floats  # (R,)
    level: Floats  # (R,)
    chance: Floats  # (R,)


@dataclass(frozen=True)
class Levels:
    """This is about single students, and never published."""

    cohort: Cohort
    cells: SkillCells
    beliefs: Beliefs
    ease: Floats  # (N,)
    loadings: Floats  # (K,)
    variances: Floats  # (K,)

    @cached_property
    def cell(self) -> Ints:
        """By tag."""
        return np.repeat(np.arange(len(self.cells.score)), np.diff(self.cells.tag_start))

    @cached_property
    def exercise_tag(self) -> Ints:
        """By tag, its place among the entries of `Cohort.tags`."""
        opens = self.cohort.tags.indptr[self.cohort.exercise] - self.cells.tag_start[:-1]
        return opens[self.cell] + np.arange(len(self.cell))

    def by_skill(self, values: Floats) -> sparse.csr_array:
        """(D, K) from values by pair."""
        practice = self.cohort.practice
        return sparse.csr_array((values, practice.indices, practice.indptr), practice.shape)

    def standings(self) -> Floats:
        """By pair, the level beyond ability, from all of the student's work."""
        practice, (precision, pull) = self.cohort.practice, self.beliefs.by_pair.T
        ability = self.beliefs.by_student[:, PULL] / self.beliefs.by_student[:, PRECISION]
        expected = self.loadings[practice.indices] * ability.repeat(np.diff(practice.indptr))
        return (pull - precision * expected) / (1 / self.variances[practice.indices] + precision)

    def level_in(self, skill: Ints) -> Floats:
        """By cell, its student's level in the skill that is given for it."""
        standing = self.by_skill(self.standings())[self.cells.student, skill]
        return self.loadings[skill] * self.beliefs.ability + standing


def find_levels(
    cohort: Cohort, model: StudentModel, *, ease: Floats | None = None, trust: Floats | None = None
) -> Levels:
    """Each exercise's ease is refitted, unless it is given. `trust`, from 0 to 1, weighs its responses."""
    cells, size = _cells(cohort, model.trials if trust is None else model.trials * trust), cohort.n_exercises
    beliefs = Beliefs(
        np.zeros((len(cells.tag), 2)),
        np.zeros((cohort.practice.nnz, 2)),
        np.tile([1.0, 0.0], (cohort.n_students, 1)),
        np.zeros(len(cells.tag)),
        *np.zeros((3, len(cells.score))),
    )
    prior, variances = model.log_odds.mean(axis=1), model.deviations**2 + model.form[0]
    fitted = prior if ease is None else ease
    for _ in range(_SWEEPS):
        sweep = partial(
            _sweep, cells, beliefs, fitted[cohort.exercise], model.loadings, variances, cohort.cell_start
        )
        list(in_parts(sweep, cohort.n_students))
        if ease is None:
            slope, information = (
                np.bincount(cohort.exercise, x, size)
                for x in (cohort.score - beliefs.chance, beliefs.chance * (1 - beliefs.chance))
            )
            step = (slope - EXERCISE_RIDGE * (fitted - prior)) / (information + EXERCISE_RIDGE)
            fitted = fitted + step.clip(-2, 2)
    return Levels(cohort, cells, beliefs, fitted, model.loadings, variances)


def _cells(cohort: Cohort, trials: Floats) -> SkillCells:
    tags, practice, worth = cohort.tags[cohort.exercise], cohort.practice, trials[cohort.exercise]
    if work := cohort.ordered:
        shape = cohort.n_students, cohort.n_exercises
        repeats = sparse.csr_array((np.ones(len(work.score)), (work.student, work.exercise)), shape)
        worth = worth * repeats[cohort.student, cohort.exercise].clip(1, MOST_TURNS)
    places = sparse.csr_array((np.arange(practice.nnz), practice.indices, practice.indptr), practice.shape)
    pair = places[cohort.student.repeat(np.diff(tags.indptr)), tags.indices]
    student, start, tag, pair = (
        x.astype(np.int64, copy=False) for x in (cohort.student, tags.indptr, tags.indices, pair)
    )
    return SkillCells(student, cohort.score, worth, start, tag, pair)


@kernel
def _sweep(
    cells: SkillCells, beliefs: Beliefs, ease: Floats, loadings: Floats, variances: Floats,
    cell_start: Ints, low: int, high: int,
) -> None:  # fmt: skip
    """Take each cell of these students out, predict it, and put it back with new sites."""
    sites, pairs, students = beliefs.sites, beliefs.by_pair, beliefs.by_student
    tag, pair = cells.tag, cells.pair
    for c in range(cell_start[low], cell_start[high]):
        d, first, last = cells.student[c], cells.tag_start[c], cells.tag_start[c + 1]
        share = 1 / (last - first)
        for t in range(first, last):
            _add(sites, t, -1.0, pairs, pair[t], students, d, loadings[tag[t]], variances[tag[t]])
        doubt = 1 / students[d, PRECISION]
        ability, level, loading, variance = students[d, PULL] * doubt, 0.0, 0.0, 0.0
        for t in range(first, last):
            k, precision = tag[t], pairs[pair[t], PRECISION]
            unknown = 1 / (1 + variances[k] * precision)
            standing = variances[k] * unknown * (pairs[pair[t], PULL] - precision * loadings[k] * ability)
            beliefs.standing[t], level = standing, level + share * (loadings[k] * ability + standing)
            loading += share * unknown * loadings[k]
            variance += share**2 * unknown * variances[k]
        variance += loading**2 * doubt
        # The logistic curve averaged over a normal is nearly a flatter logistic curve (MacKay 1992).
        flatter = 1 / math.sqrt(1 + math.pi / 8 * variance)
        chance = 1 / (1 + math.exp(-flatter * (ease[c] + level)))
        beliefs.ability[c], beliefs.level[c], beliefs.chance[c] = ability, level, chance
        rise, worth = flatter * chance * (1 - chance), cells.worth[c]
        gain = share * flatter * worth / (1 + (worth - 1) * flatter * rise * variance)
        slope, curvature = gain * (cells.score[c] - chance), gain * rise * share
        for t in range(first, last):
            k = tag[t]
            unknown = 1 / (1 + variances[k] * pairs[pair[t], PRECISION])
            left = max(1 - curvature * unknown * (variances[k] + unknown * loadings[k] ** 2 * doubt), 0.01)
            sites[t, PRECISION] = curvature / left
            sites[t, PULL] = (slope + curvature * (loadings[k] * ability + beliefs.standing[t])) / left
            _add(sites, t, 1.0, pairs, pair[t], students, d, loadings[k], variances[k])


@kernel
def _add(
    sites: Floats, t: int, sign: float, pairs: Floats, p: int,
    students: Floats, d: int, loading: float, variance: float,
) -> None:  # fmt: skip
    """Add a site to its pair, and renew what the pair says of the student's ability."""
    before = loading / (1 + variance * pairs[p, PRECISION])
    precision = pairs[p, PRECISION] + sign * sites[t, PRECISION]
    pull = pairs[p, PULL] + sign * sites[t, PULL]
    after = loading / (1 + variance * precision)
    students[d, PRECISION] += loading * (after * precision - before * pairs[p, PRECISION])
    students[d, PULL] += after * pull - before * pairs[p, PULL]
    pairs[p, PRECISION], pairs[p, PULL] = precision, pull


def log_losses(score: Floats, chance: Floats) -> Floats:
    return -(xlogy(score, chance) + xlog1py(1 - score, -chance))
