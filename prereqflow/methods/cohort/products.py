"""Products of sparse matrices that have a row a student, at the cost of each student's own entries."""

import numpy as np
from scipy import sparse

from prereqflow.methods.cohort import Floats, Ints
from prereqflow.methods.compiled import kernel, unsigned

# Dense products are the quicker from this share of entries, and need no compiling up to this much work.
_DENSE, _LITTLE_WORK = 0.2, 3e8


def crossed(left: sparse.csr_array, right: sparse.csr_array) -> Floats:
    """`left' right`, of two matrices that have the same entries."""
    if _is_dense(left):
        return left.toarray().T @ right.toarray()
    product = np.zeros((left.shape[1], left.shape[1]))
    _cross(*unsigned(left.indptr, left.indices), left.data, right.data, product)
    return product


def _is_dense(rows: sparse.csr_array) -> bool:
    students, columns = rows.shape
    return rows.nnz > _DENSE * students * columns or students * columns * max(columns, 30) < _LITTLE_WORK


@kernel
def _cross(start: Ints, column: Ints, left: Floats, right: Floats, product: Floats) -> None:
    for row in range(start.size - 1):
        for i in range(start[row], start[row + 1]):
            into, value = product[column[i]], left[i]
            for j in range(start[row], start[row + 1]):
                into[column[j]] += value * right[j]
