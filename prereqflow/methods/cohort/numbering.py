"""Numbers for students, exercises and skills that follow from what was answered and tagged."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

_Hashes = NDArray[np.uint64]
_Ints = NDArray[np.int64]
_Floats = NDArray[np.float64]

_REFINEMENTS = 4
_BATCH = 1 << 15  # values, which stay in the processor's cache while they are hashed


def content_hashes(
    student: _Ints, exercise: _Ints, score: _Floats, tagged: _Ints, skill: _Ints
) -> list[_Hashes]:
    """Colour refinement: each student, exercise and skill is hashed from its neighbours' hashes."""
    cell = _mix(score.view(np.uint64))

    def from_cells(own: _Ints, other: _Ints, hashes: _Hashes) -> _Hashes:
        totals = np.zeros(own.max() + 1, dtype=np.uint64)
        for rows in batches(len(cell)):
            np.add.at(totals, own[rows], _mix(cell[rows] + hashes[other[rows]]))
        return totals

    exercises = sum_by(exercise, cell)
    for _ in range(_REFINEMENTS):
        students, skills = from_cells(student, exercise, exercises), sum_by(skill, _mix(exercises[tagged]))
        exercises = from_cells(exercise, student, students) + sum_by(tagged, _mix(skills[skill]))
    return [students, exercises, skills]


def response_hashes(exercise: _Ints, score: _Floats, position: _Ints) -> _Hashes:
    return np.concatenate(
        [
            _mix(_mix(score[rows].view(np.uint64)) + (exercise[rows] << 32 | position[rows]).view(np.uint64))
            for rows in batches(len(score))
        ]
    )


def ranks(*keys: _Hashes) -> _Ints:
    """By the last key, and where that ties by the one before."""
    return np.argsort(np.lexsort(keys))


def order_by(first: _Ints, second: _Ints, ties: NDArray | None = None) -> _Ints:
    """`np.lexsort((ties, second, first))` for numbers from 0, several times faster."""
    key, rows = first * (second.max() + 1) + second, len(first).bit_length()
    if int(key.max()).bit_length() + rows > 63:
        return np.lexsort((key,) if ties is None else (ties, key))
    # Sorting values is far quicker than sorting their places, so each carries its place in its lowest bits.
    key <<= rows
    key |= np.arange(len(key))
    key.sort()
    order = key & (1 << rows) - 1
    if ties is not None:
        key >>= rows
        tied = np.flatnonzero(np.r_[same := key[1:] == key[:-1], False] | np.r_[False, same])
        order[tied] = order[tied][np.lexsort((ties[order[tied]], key[tied]))]
    return order


def sum_by(group: _Ints, values: _Hashes, groups: int = 0) -> _Hashes:
    totals = np.zeros(groups or group.max() + 1, dtype=np.uint64)
    np.add.at(totals, group, values)
    return totals


def _mix(values: _Hashes) -> _Hashes:
    return pd.util.hash_array(values + np.uint64(1))


def batches(size: int) -> list[slice]:
    return [slice(start, start + _BATCH) for start in range(0, size, _BATCH)]
