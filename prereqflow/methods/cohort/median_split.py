"""An edge's evidence at its plainest: how the weaker and the stronger half in one skill did on the other."""

import numpy as np
from scipy import sparse

from prereqflow.methods.cohort import Bools, Cohort, Floats, Ints

_LEAST_STUDENTS = 30


def median_split(cohort: Cohort, edges: Bools) -> Floats:
    """(2, K, K): for each edge `[a, b]`, the mean score on b of the half who did worse on a, and of the rest.

    Exercises that need both skills are left out, since they would put one response on both sides.
    """
    means = np.full((2, *edges.shape), np.nan)
    by_exercise = sparse.csr_array((cohort.score, cohort.exercise, cohort.cell_start)).tocsc()
    of_skill = np.ascontiguousarray(cohort.q.T)

    def scores(exercises: Bools) -> tuple[Ints, Floats]:
        cells = by_exercise[:, np.flatnonzero(exercises)]
        students, place = np.unique(cells.indices, return_inverse=True)
        return students, np.bincount(place, cells.data) / np.bincount(place)

    for a, b in zip(*np.nonzero(edges), strict=True):
        (with_a, on_a), (with_b, on_b) = (
            scores(of_skill[a] & ~of_skill[b]),
            scores(of_skill[b] & ~of_skill[a]),
        )
        both, in_a, in_b = np.intersect1d(with_a, with_b, assume_unique=True, return_indices=True)
        # The published noise is sized for all who met the two skills, so most of them must count.
        if len(both) >= max(_LEAST_STUDENTS, cohort.students_shared[a, b] / 2):
            ranked = on_b[in_b][np.argsort(on_a[in_a], kind="stable")]
            means[:, a, b] = [half.mean() for half in np.array_split(ranked, 2)]
    return means
