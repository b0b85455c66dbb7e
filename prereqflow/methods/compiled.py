"""Compiling loops with Numba, and the small linear algebra that runs once a student."""

import numba
import numpy as np
from numpy.typing import NDArray

from prereqflow.methods.cohort import Floats

# Kept on disk. Numba watches only a loop's own file, so after a change here, touch its callers.
kernel = numba.njit(cache=True, fastmath=True, error_model="numpy", nogil=True)


def unsigned(*indices: NDArray[np.integer]) -> list[NDArray[np.uint32]]:
    """So that a loop need not test each for being negative, which would count from the end."""
    return [values.astype(np.uint32) for values in indices]


def squares(count: int, size: int) -> Floats:
    """Room for matrices of up to this size. Rows of a power of two would collide in the processor's cache."""
    return np.zeros((count, size, size | 7))


@kernel
def invert(matrix: Floats, size: int, upper: Floats, lower: Floats) -> float:
    """Invert the positive definite corner of a matrix in place, and return its log determinant.

    It is bordered two rows at a time, from the lower triangle. At these sizes LAPACK is mostly overhead.
    `upper` and `lower` are room for those rows' slopes on the earlier ones.
    """
    log_determinant = 0.0
    if size % 2:
        log_determinant, matrix[0, 0] = np.log(matrix[0, 0]), 1 / matrix[0, 0]
    for k in range(size % 2, size, 2):
        a, b, c = matrix[k, k], matrix[k + 1, k], matrix[k + 1, k + 1]
        for i in range(k):
            x = y = 0.0
            for j in range(k):
                x, y = x + matrix[i, j] * matrix[k, j], y + matrix[i, j] * matrix[k + 1, j]
            upper[i], lower[i] = x, y
            a, b, c = a - x * matrix[k, i], b - x * matrix[k + 1, i], c - y * matrix[k + 1, i]
        determinant = a * c - b * b
        log_determinant += np.log(determinant)
        a, b, c = c / determinant, -b / determinant, a / determinant
        for i in range(k):
            x, y = a * upper[i] + b * lower[i], b * upper[i] + c * lower[i]
            for j in range(k):
                matrix[i, j] += x * upper[j] + y * lower[j]
            matrix[i, k] = matrix[k, i] = -x
            matrix[i, k + 1] = matrix[k + 1, i] = -y
        matrix[k, k], matrix[k + 1, k + 1] = a, c
        matrix[k, k + 1] = matrix[k + 1, k] = b
    return log_determinant


@kernel
def times(matrix: Floats, vector: Floats, size: int, product: Floats) -> None:
    for i in range(size):
        total = 0.0
        for j in range(size):
            total += matrix[i, j] * vector[j]
        product[i] = total
