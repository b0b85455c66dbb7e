"""The work around an exercise: what its students did just before and after it."""

import numpy as np
from scipy import sparse

from prereqflow.methods.cohort import Cohort, Floats, Ints
from prereqflow.methods.cohort.episodes import changes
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
    for window in windows(cohort):
        own = window[:, rows]
        counts = (own.T @ (window @ tags) - tags[rows] * own.power(2).sum(axis=0)[:, None]).toarray()
        counts = counts.clip(0) + at_random / 10
        shares.append(counts / counts.sum(axis=1, keepdims=True))
    row, skill = np.nonzero(cohort.q[rows])
    fits, weights = np.array([share[row, skill] for share in shares]), np.full(len(shares), 1 / len(shares))
    stray = thresholds.STRAY_TAGS * at_random[skill]
    for _ in range(_ROUNDS):
        weights = weights * (fits / (weights @ fits + stray)).sum(axis=1) + 0.1
        weights /= weights.sum()
    mixture = np.tensordot(weights, shares, 1)
    powers = (mixture**power / (mixture**power).sum(axis=1, keepdims=True) for power in _POWERS)
    return max(powers, key=lambda chances: np.log(chances[row, skill] + stray).sum())


def windows(cohort: Cohort, widths: tuple[int, ...] = _WIDTHS) -> list[sparse.csr_array]:
    """For each width, narrowest first, (windows, N): each window's responses on each exercise."""
    shape = cohort.n_students, cohort.n_exercises
    found = [sparse.csr_array((np.ones(len(cohort.score)), cohort.exercise, cohort.cell_start), shape)]
    if (work := cohort.ordered) is None:
        return found
    # Each student's windows open at another place, so that a fixed order is not always cut alike.
    starts = np.searchsorted(work.student, np.arange(cohort.n_students))
    place, first = np.arange(len(work.student)) - starts[work.student] + work.student, changes(work.student)
    for width in reversed(widths):
        opens = first | (place % width == 0)
        rows = np.r_[np.flatnonzero(opens), len(opens)]
        window = sparse.csr_array(
            (np.ones(len(opens)), work.exercise.copy(), rows), (len(rows) - 1, shape[1])
        )
        window.sum_duplicates()
        found.insert(0, window)
    return found
