"""The work around an exercise: what its students did just before and after it."""

import numpy as np
from scipy import sparse

from prereqflow.methods.cohort import Cohort, Floats, Ints, starts_of
from prereqflow.methods.cohort.products import crossed
from prereqflow.methods.decide import thresholds

# Responses in a window. The widest is all of a student's work, which is the only one without an order.
_WIDTHS = (3, 12, 48)
_ROUNDS, _POWERS = 50, (0.5, 1, 1.5, 2, 3)


def skills_around(cohort: Cohort, rows: Ints, at_random: Floats) -> Floats:
    """(n, K) the chance of each skill for some exercises, from the other exercises in their windows.

    It is a mixture over the windows' widths, raised to a power. The weights and the power are those under
    which the course's tags are likeliest, given that some were drawn `at_random`.
    """
    tags, shares = sparse.csr_array(cohort.tags / cohort.q.sum(axis=1)[:, None]), []
    row, skill = np.nonzero(cohort.q[rows])
    for width in (*(_WIDTHS if cohort.ordered else ()), None):
        window = windows(cohort, width)
        own = window[:, rows]
        counts, itself = crossed(own, window @ tags), np.bincount(own.indices, own.data**2, len(rows))
        counts[row, skill] -= itself[row] / np.bincount(row)[row]
        counts = counts.clip(0) + at_random / 10
        shares.append(counts / counts.sum(axis=1, keepdims=True))
    fits, weights = np.array([share[row, skill] for share in shares]), np.full(len(shares), 1 / len(shares))
    stray = thresholds.STRAY_TAGS * at_random[skill]
    for _ in range(_ROUNDS):
        weights = weights * (fits / (weights @ fits + stray)).sum(axis=1) + 0.1
        weights /= weights.sum()
    mixture = np.tensordot(weights, shares, 1)
    powers = (mixture**power / (mixture**power).sum(axis=1, keepdims=True) for power in _POWERS)
    return max(powers, key=lambda chances: np.log(chances[row, skill] + stray).sum())


def windows(cohort: Cohort, width: int | None) -> sparse.csr_array:
    """(windows, N): responses by window and exercise. Without a width or an order, each student's cells."""
    if width is None or (work := cohort.ordered) is None:
        shape = cohort.n_students, cohort.n_exercises
        return sparse.csr_array((np.ones(len(cohort.score)), cohort.exercise, cohort.cell_start), shape)
    # Each student's windows open at another place, so that a fixed order is not always cut alike.
    starts, students = (
        np.searchsorted(work.student, np.arange(cohort.n_students + 1)),
        np.arange(cohort.n_students),
    )
    lead = students % width
    cuts = -(-(np.diff(starts) + lead) // width) * (np.diff(starts) > 0)
    student = students.repeat(cuts)
    place = (np.arange(len(student)) - starts_of(cuts)[student]) * width - lead[student]
    rows = np.append(starts[student] + place.clip(0), starts[-1]).astype(np.int32)
    window = sparse.csr_array(
        (np.ones(len(work.score)), work.exercise.astype(np.int32), rows), (len(student), cohort.n_exercises)
    )
    window.sum_duplicates()
    return window
