"""The records behind each published figure, and the keys that they give its noise.

This is the cell-key method of census offices. A cell is the records of one exercise, one skill, one point of
a learning curve or one pair of skills. Its key is a hash of those records alone, so it stays the same from
night to night until they change.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from prereqflow.matrices import Matrices
from prereqflow.methods.cohort.numbering import batches, order_by
from prereqflow.methods.cohort.products import crossed

Keys = NDArray[np.uint64]
Floats = NDArray[np.float64]

# Scores are summed as whole numbers of these parts, so that no order of rows changes a sum.
_PARTS = 2**20
# A student's record in a cell is one complex number, which a sparse product can sum: responses plus this
# times attempts, and the scores as the imaginary part.
_ATTEMPT = 2**20
_PAIR_KEYS = (("skill_a", "skill_b"), ("prerequisite", "skill"), ("before", "skill"))


def mix(*parts: ArrayLike) -> Keys:
    """One hash of several values, or of each row of several arrays."""
    arrays = [np.array([part], object) if isinstance(part, str) else np.atleast_1d(part) for part in parts]

    def hashed(rows: slice) -> Keys:
        keys = np.zeros(1, np.uint64)
        for values in arrays:
            own = pd.util.hash_array(values[rows] if len(values) > 1 else values, categorize=False)
            keys = pd.util.hash_array(np.uint64(3) * keys + own + 1)
        return keys

    return np.concatenate([hashed(rows) for rows in batches(max(1, *map(len, arrays)))])


@dataclass(frozen=True)
class Cells:
    """One entry a row of a table."""

    key: Keys
    students: Floats  # as many as would each pull a mean as far as these do
    newest: Keys | None = None  # of the cell's student who joined the course last
    turned: Keys | None = None  # of a pair, the other way round
    unlike: tuple[
        tuple[Keys, Floats], ...
    ] = ()  # for the skill, exercise or each of a pair: see `_summarise`
    practice_spread: Floats | None = None  # how far students' numbers of responses differ


class CellRecords:
    """A cohort's records, by student and cell."""

    def __init__(self, matrices: Matrices) -> None:
        responses, tags = matrices.responses, matrices.q_matrix
        student, students = _numbered(responses["student"])
        self.students = students
        exercise, self._exercises = _numbered(responses["exercise"])
        tags = tags.loc[tags["exercise"].isin(self._exercises), ["exercise", "skill"]].drop_duplicates()
        skill, self.skills = _numbered(tags["skill"])
        self._tags = sparse.csr_array(
            (np.ones(len(tags)), (self._exercises.get_indexer(tags["exercise"]), skill)),
            (len(self._exercises), len(self.skills)),
        )
        # The ids make a key too hard to guess. Without them an exercise's would follow from two counts.
        if len(matrices.students):
            known = matrices.students.set_index("student").loc[students]
            self._ids, self._joined = known["id_digest"].to_numpy(np.uint64), known["joined"].to_numpy()
        else:
            self._ids, self._joined = mix(students.to_numpy()), students.argsort().argsort()
        shape = len(students), len(self._exercises)
        self._by_exercise = sparse.csr_array((_records(responses), (student, exercise)), shape)
        self._ordered, self.is_ordered = matrices.ordered, not matrices.ordered.empty
        if self.is_ordered:
            self._places = (
                _places(self._ordered["student"], students),
                _places(self._ordered["exercise"], self._exercises),
            )
            # A repeat changes the key even if it leaves the score as it was, which would otherwise show.
            self._by_exercise += sparse.csr_array(
                (np.full(len(self._ordered), _ATTEMPT), self._places), shape
            )
        self._by_skill = self._by_exercise @ self._tags
        self._by_skill.sort_indices()

    @cached_property
    def whole(self) -> Cells:
        """The one cell of every record. Like a pair's key, its key needs no names."""
        records = self._by_skill
        students = np.add.reduceat(
            mix(records.data.real, records.data.imag), records.indptr[:-1][np.diff(records.indptr) > 0]
        )
        return Cells(mix(students).sum(keepdims=True), np.array([float(len(students))]))

    def cells(self, table: pd.DataFrame) -> Cells:
        """Those of a table's rows, which its columns tell to be of pairs, exercises, a curve or skills."""
        if ends := next((ends for ends in _PAIR_KEYS if set(ends) <= set(table)), None):
            return self._pair_cells(*(self.skills.get_indexer(table[end]) for end in ends))
        if "exercise" in table:
            rows = self._summarise(self._by_exercise, mix(self._exercises.to_numpy()))
            rows = rows.iloc[self._exercises.get_indexer(table["exercise"])]
        elif "opportunity" in table:
            rows = self._curve_points(table)
        else:
            rows = self._skill_summary.iloc[self.skills.get_indexer(table["skill"])]
        key, students, newest, unlike, spread = (rows[name].to_numpy() for name in rows)
        return Cells(key, students, newest, unlike=((key, unlike),), practice_spread=spread)

    def group_cells(self, groups: list[tuple[NDArray, int]], names: pd.DataFrame) -> Cells:
        """Each group is some students' records on one skill."""
        students = np.concatenate([members for members, _ in groups])
        group = np.repeat(np.arange(len(groups)), [len(members) for members, _ in groups])
        values = self._by_skill[students, np.array([skill for _, skill in groups])[group]]
        records = sparse.csr_array((values, (students, group)), (len(self._ids), len(groups)))
        rows = self._summarise(records, mix(*(names[name].fillna("").to_numpy(object) for name in names)))
        return Cells(rows["key"].to_numpy(), np.bincount(group).astype(float), rows["newest"].to_numpy())

    def mean_scores(self) -> sparse.csc_array:
        """By student and skill, with an entry for each skill that was met."""
        records = self._by_skill.tocsc()
        means = records.data.imag / _PARTS / (records.data.real % _ATTEMPT)
        return sparse.csc_array((means, records.indices, records.indptr), records.shape)

    def first_positions(self) -> sparse.csc_array:
        """Likewise, where on the student's path it was met."""
        (student, exercise), position = self._places, self._ordered["position"].to_numpy(float)
        response, skill = self._tags[exercise].tocoo().coords
        first = (
            pd.Series(position[response])
            .groupby(student[response] * len(self.skills) + skill, sort=False)
            .min()
        )
        return sparse.csc_array(
            (first, np.divmod(first.index.to_numpy(), len(self.skills))), self._by_skill.shape
        )

    def _pair_cells(self, a: NDArray, b: NDArray) -> Cells:
        keys, shared = self._pairs
        key, unlike = (self._skill_summary[name].to_numpy() for name in ("key", "unlike"))
        both = tuple((key[end], unlike[end]) for end in (a, b))
        return Cells(mix(keys[a, b]), shared[a, b].clip(1), turned=mix(keys[b, a]), unlike=both)

    @cached_property
    def _pairs(self) -> tuple[Floats, Floats]:
        """(K, K) a sum over the students who have both skills, and their number.

        Students' results on two skills fall in enough ways to need no ids, so no renaming moves an edge.
        """
        records = self._by_skill
        hashes = mix(records.data.real, records.data.imag)
        # Sums of products of 16 bits are exact in a double.
        left, right, ones = (
            sparse.csr_array((values.astype(float), records.indices, records.indptr), records.shape)
            for values in ((hashes >> 48) + 1, (hashes & 0xFFFF) + 1, np.ones(records.nnz))
        )
        return crossed(left, right), crossed(ones, ones)

    @cached_property
    def _skill_summary(self) -> pd.DataFrame:
        return self._summarise(self._by_skill, mix(self.skills.to_numpy()))

    def _curve_points(self, table: pd.DataFrame) -> pd.DataFrame:
        """A point holds each student's response at that opportunity on the skill, counted from 1."""
        (student, exercise), ordered = self._places, self._ordered
        position = ordered["position"].to_numpy(np.int64)
        order = order_by(student, position - position.min(), ties=_records(ordered).imag)
        on_skill = self._tags[exercise[order]].tocsc().tocoo()
        response, skill = order[on_skill.coords[0]], on_skill.coords[1]
        opens = np.r_[True, (np.diff(skill) != 0) | (np.diff(student[response]) != 0)]
        opportunity = np.arange(len(skill)) - np.flatnonzero(opens)[opens.cumsum() - 1] + 1
        wanted = table["opportunity"].to_numpy(np.int64) * len(self.skills) + self.skills.get_indexer(
            table["skill"]
        )
        point = pd.Index(wanted).get_indexer(opportunity * len(self.skills) + skill)
        response, point = response[point >= 0], point[point >= 0]
        records = sparse.csr_array(
            (_records(ordered)[response], (student[response], point)), (len(self._ids), len(table))
        )
        return self._summarise(
            records, mix(table["skill"].to_numpy(object), table["opportunity"].to_numpy(np.int64))
        )

    def _summarise(self, records: sparse.csr_array, names: Keys) -> pd.DataFrame:
        """One row a column of `records`. `unlike` counts the students off the top, or bottom, mean score."""
        by_cell = records.tocsc()
        sizes, student, values = np.diff(by_cell.indptr), by_cell.indices, by_cell.data
        responses, filled = values.real % _ATTEMPT, sizes > 0

        def each(join: np.ufunc, entries: NDArray) -> NDArray:
            joined = np.zeros(len(sizes), entries.dtype)
            joined[filled] = join.reduceat(entries, by_cell.indptr[:-1][filled])
            return joined

        mean = values.imag / responses
        alike = (
            each(np.add, 1.0 * (mean == each(end, mean).repeat(sizes))) for end in (np.minimum, np.maximum)
        )
        total, least, most = (each(join, responses) for join in (np.add, np.minimum, np.maximum))
        variance = each(np.add, responses**2) / sizes.clip(1) - (total / sizes.clip(1)) ** 2
        newest = np.argsort(self._joined)[each(np.maximum, self._joined[student])]
        return pd.DataFrame(
            {
                "key": mix(names, each(np.add, mix(self._ids[student], values.real, values.imag))),
                # A student with many responses pulls a mean further than 1/n.
                "students": np.minimum(sizes, 2.5 * total / most.clip(1)).clip(1),
                "newest": self._ids[newest],
                "unlike": sizes - np.maximum(*alike),
                "practice_spread": np.maximum(np.sqrt(variance.clip(0)), (most - least) / 6),
            }
        )


def _records(responses: pd.DataFrame) -> NDArray[np.complex128]:
    return 1 + 1j * (responses["score"].to_numpy(float) * _PARTS).round()


def _numbered(values: pd.Series) -> tuple[NDArray, pd.Index]:
    numbers, distinct = pd.factorize(values)
    return numbers, pd.Index(np.asarray(distinct))


def _places(values: pd.Series, known: pd.Index) -> NDArray:
    numbers, distinct = _numbered(values)
    return known.get_indexer(distinct)[numbers]
