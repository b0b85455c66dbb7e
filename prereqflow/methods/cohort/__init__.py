"""The responses and the Q-matrix as arrays, in an order that depends on their content alone."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prereqflow.methods.cohort.numbering import content_hashes, order_by, ranks, response_hashes, sum_by

if TYPE_CHECKING:  # Readers of graphs import this file, and do without SciPy.
    from scipy.sparse import csr_array

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

_TINY = 1e-100


@dataclass(frozen=True)
class Ordered:
    """Every response, a repeat included, sorted by student and then position. Positions may tie."""

    student: Ints
    exercise: Ints
    score: Floats
    position: Ints


@dataclass(frozen=True)
class Cohort:
    """R observed cells of a D x N matrix, sorted by student and then exercise, and the N x K Q-matrix."""

    student: Ints  # (R,) in 0..D-1
    exercise: Ints  # (R,) in 0..N-1
    score: Floats  # (R,)
    q: Bools  # (N, K)
    skills: tuple[str, ...]  # (K,)
    ordered: Ordered | None = None  # where the log gives the order of most of the work
    exercises: tuple[str, ...] = ()  # (N,) their names; a part has none

    @property
    def n_students(self) -> int:
        return int(self.student[-1]) + 1

    @property
    def n_exercises(self) -> int:
        return int(self.q.shape[0])

    @property
    def n_skills(self) -> int:
        return int(self.q.shape[1])

    @cached_property
    def cell_start(self) -> Ints:
        """By student, and one past the last."""
        return np.searchsorted(self.student, np.arange(self.n_students + 1))

    @cached_property
    def tags(self) -> "csr_array":
        """The Q-matrix, as ones."""
        return _csr(self.q).astype(float)

    @cached_property
    def skill_sets(self) -> tuple["csr_array", Ints]:
        """The distinct rows of `tags`, and each exercise's among them."""
        rows = np.ascontiguousarray(np.packbits(self.q, axis=1))
        _, first, skill_set = np.unique(rows.view(f"V{rows.shape[1]}").ravel(), True, True)
        return self.tags[first], skill_set

    @cached_property
    def practice(self) -> "csr_array":
        """(D, K) each student's cells on each skill."""
        return self.summed(np.ones(len(self.score)), self.tags)

    @cached_property
    def students_shared(self) -> Ints:
        """(K, K) the students with cells on both skills; on the diagonal, on the one."""
        from prereqflow.methods.cohort.products import crossed

        return crossed(*[self.practice.sign()] * 2).astype(int)

    def summed(self, values: Floats, groups: "csr_array") -> "csr_array":
        """(D, G) each student's sum of the cells' values, none negative, in (N, G) groups of exercises.

        It has an entry, in order, wherever the student has a cell, so all such sums have the same entries.
        """
        shape = self.n_students, self.n_exercises
        # A sum of exactly 0 would lose its entry.
        sums = _csr((values + _TINY, self.exercise, self.cell_start), shape) @ groups
        sums.sort_indices()
        return sums

    @property
    def held_out(self) -> Bools:
        """(D,) one student in four. They are numbered by a hash, so these are as good as random."""
        return np.arange(self.n_students) % 4 == 3

    def among(self, students: Bools) -> "Cohort":
        """These students' work, with the exercises and skills numbered as before."""
        number = np.cumsum(students) - 1

        def rows(work: Cohort | Ordered, *more: Ints) -> list[Any]:
            kept = students[work.student]
            return [number[work.student[kept]], *(x[kept] for x in (work.exercise, work.score, *more))]

        student, exercise, score = rows(self)
        ordered = self.ordered and Ordered(*rows(self.ordered, self.ordered.position))
        return replace(self, student=student, exercise=exercise, score=score, ordered=ordered)

    def part(self, students: Bools, skills: Bools) -> tuple["Cohort", Ints]:
        """These students' cells on these skills, without their order, and the students who have any."""
        wanted = self.q @ skills
        kept = students[self.student] & wanted[self.exercise]
        present, student = np.unique(self.student[kept], return_inverse=True)
        exercise = (np.cumsum(wanted) - 1)[self.exercise[kept]]
        names = tuple(name for name, chosen in zip(self.skills, skills, strict=True) if chosen)
        return Cohort(student, exercise, self.score[kept], self.q[np.ix_(wanted, skills)], names), present


def make_cohort(
    responses: pd.DataFrame, q_matrix: pd.DataFrame, ordered: pd.DataFrame | None = None
) -> Cohort:
    """Index `student, exercise, score` (one row a cell) and `exercise, skill`, on the exercises in both.

    `ordered` has the responses behind those cells, each with its `position`. Students, exercises and skills
    are numbered by what was answered and tagged, never by name or row order, so every method gives the same
    result after a shuffle or a renaming.
    """
    if not (has_skill := responses["exercise"].isin(q_matrix["exercise"].unique())).all():
        responses = responses[has_skill]
    student, students = pd.factorize(responses["student"])
    exercise, exercises = pd.factorize(responses["exercise"])
    score = _scores(responses)
    tags = q_matrix.loc[q_matrix["exercise"].isin(exercises), ["exercise", "skill"]].drop_duplicates()
    tagged = pd.Index(exercises).get_indexer(tags["exercise"])
    skill, skills = pd.factorize(tags["skill"], sort=True)

    student_hash, exercise_hash, skill_hash = content_hashes(student, exercise, score, tagged, skill)
    student_rank, exercise_rank, skill_rank = ranks(student_hash), ranks(exercise_hash), ranks(skill_hash)
    in_order = None
    if ordered is not None and _is_ordered(ordered, len(responses)):
        who, what = (
            _places(ordered["student"], students),
            exercise_rank[_places(ordered["exercise"], exercises)],
        )
        result, position = _scores(ordered), ordered["position"].to_numpy(np.int64)
        # Students with the same cells may have taken them in different orders.
        content = response_hashes(what, result, position)
        student_rank = ranks(sum_by(who, content, len(students)), student_hash)
        who = student_rank[who]
        order = order_by(who, position, ties=content)
        in_order = Ordered(who[order], what[order], result[order], position[order])

    student, exercise = student_rank[student], exercise_rank[exercise]
    q = np.zeros((len(exercises), len(skills)), dtype=bool)
    q[exercise_rank[tagged], skill_rank[skill]] = True
    order = order_by(student, exercise)
    names = tuple(str(skills[k]) for k in np.argsort(skill_rank))
    exercise_names = tuple(map(str, np.asarray(exercises)[np.argsort(exercise_rank)]))
    return Cohort(student[order], exercise[order], score[order], q, names, in_order, exercise_names)


def starts_of(sizes: Ints | Bools) -> Ints:
    """Where each of some adjacent runs opens, and where the last ends."""
    return np.concatenate([[0], np.cumsum(sizes)])


def _csr(*parts: Any) -> "csr_array":
    from scipy.sparse import csr_array

    return csr_array(*parts)


def _scores(responses: pd.DataFrame) -> Floats:
    return responses["score"].to_numpy(dtype=np.float64).round(12) + 0.0


def _is_ordered(ordered: pd.DataFrame, cells: int) -> bool:
    """Whether most of the work belongs to students who did one thing after another."""
    moving = ordered["student"][ordered["position"] > ordered["position"].min()].unique()
    return bool(2 * ordered["student"].isin(moving).sum() >= cells)


def _places(values: pd.Series, known: pd.Index) -> Ints:
    codes, distinct = pd.factorize(values)
    return known.get_indexer(distinct)[codes]
