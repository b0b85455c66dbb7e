"""The responses and the Q-matrix as arrays, in an order that depends on their content alone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
_Hashes = NDArray[np.uint64]

_REFINEMENTS = 4


@dataclass(frozen=True)
class Cohort:
    """R observed cells of a D x N matrix, sorted by student and then exercise, and the N x K Q-matrix."""

    student: Ints  # (R,) in 0..D-1
    exercise: Ints  # (R,) in 0..N-1
    score: Floats  # (R,)
    q: Bools  # (N, K)
    skills: tuple[str, ...]  # (K,)

    @property
    def n_students(self) -> int:
        return int(self.student[-1]) + 1

    @property
    def n_exercises(self) -> int:
        return int(self.q.shape[0])

    @property
    def n_skills(self) -> int:
        return int(self.q.shape[1])


def make_cohort(responses: pd.DataFrame, q_matrix: pd.DataFrame) -> Cohort:
    """Index `student, exercise, score` (one row a cell) and `exercise, skill`, on the exercises in both.

    Students, exercises and skills are numbered by what was answered and tagged, never by name or row
    order, so every method gives the same result after a shuffle or a renaming.
    """
    responses = responses[responses["exercise"].isin(q_matrix["exercise"].unique())]
    student, _ = pd.factorize(responses["student"])
    exercise, exercises = pd.factorize(responses["exercise"])
    score = responses["score"].to_numpy(dtype=np.float64).round(12) + 0.0
    tags = q_matrix.loc[q_matrix["exercise"].isin(exercises), ["exercise", "skill"]].drop_duplicates()
    tagged = pd.Index(exercises).get_indexer(tags["exercise"])
    skill, skills = pd.factorize(tags["skill"], sort=True)

    student_rank, exercise_rank, skill_rank = _content_ranks(student, exercise, score, tagged, skill)
    student, exercise = student_rank[student], exercise_rank[exercise]
    q = np.zeros((len(exercises), len(skills)), dtype=bool)
    q[exercise_rank[tagged], skill_rank[skill]] = True
    order = np.argsort(student * len(exercises) + exercise)
    names = tuple(str(skills[k]) for k in np.argsort(skill_rank))
    return Cohort(student[order], exercise[order], score[order], q, names)


def _content_ranks(student: Ints, exercise: Ints, score: Floats, tagged: Ints, skill: Ints) -> list[Ints]:
    """Colour refinement: each student, exercise and skill is hashed from its neighbours' hashes."""
    cell = _mix(score.view(np.uint64))
    exercises = _sum_by(exercise, cell)
    for _ in range(_REFINEMENTS):
        students = _sum_by(student, _mix(cell + exercises[exercise]))
        skills = _sum_by(skill, _mix(exercises[tagged]))
        exercises = _sum_by(exercise, _mix(cell + students[student])) + _sum_by(tagged, _mix(skills[skill]))
    return [np.argsort(np.argsort(hashes, kind="stable")) for hashes in (students, exercises, skills)]


def _mix(values: _Hashes) -> _Hashes:
    return pd.util.hash_array(values + np.uint64(1))


def _sum_by(group: Ints, values: _Hashes) -> _Hashes:
    totals = np.zeros(group.max() + 1, dtype=np.uint64)
    np.add.at(totals, group, values)
    return totals
