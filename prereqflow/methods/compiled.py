"""Compiling loops with Numba, and the small linear algebra that runs once a student."""

import numba
import numpy as np
from numpy.typing import NDArray

from prereqflow.methods.cohort import Floats

# Kept on disk. Numba watches only a loop's own file, so after a change here, touch its callers.
kernel = numba.njit(cache=True, fastmath=True, error_model="numpy")


def unsigned(*indices: NDArray[np.integer]) -> list[NDArray[np.uint32]]:
    """So that a loop need not test each for being negative, which would count from the end."""
    return [values.astype(np.uint32) for values in indices]


def squares(count: int, size: int) -> Floats:
    """Room for matrices of up to this size. Rows of a power of two would collide in the processor's cache."""
    return np.zeros((count, size, size | 7))


@kernel
def invert(matrix: Floats, size: int, slopes: Floats) -> float:
    """Invert the positive definite corner of a matrix in place, and return its log determinant.

    It is bordered one row at a time, from the lower triangle. At these sizes LAPACK is mostly overhead.
    """
    log_determinant = 0.0
    for k in range(size):
        pivot = matrix[k, k]
        for i in range(k):
            total = 0.0
            for j in range(k):
                total += matrix[i, j] * matrix[k, j]
            slopes[i] = total
            pivot -= total * matrix[k, i]
        log_determinant += np.log(pivot)
        for i in range(k):
            scaled = slopes[i] / pivot
            for j in range(k):
                matrix[i, j] += scaled * slopes[j]
            matrix[i, k] = matrix[k, i] = -scaled
        matrix[k, k] = 1 / pivot
    return log_determinant


@kernel
def times(matrix: Floats, vector: Floats, size: int, product: Floats) -> None:
    for i in range(size):
        total = 0.0
        for j in range(size):
            total += matrix[i, j] * vector[j]
        product[i] = total
