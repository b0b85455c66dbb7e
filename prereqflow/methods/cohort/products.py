"""Products of sparse matrices that have many short rows, at the cost of each row's own entries."""

import numpy as np
from scipy import sparse

from prereqflow.methods.cohort import Floats, Ints
from prereqflow.methods.cohort.numbering import order_by
from prereqflow.methods.compiled import kernel, unsigned

# Dense products are the quicker from this share of entries, and need no compiling up to this much work.
_DENSE, _LITTLE_WORK = 0.2, 3e8


def crossed(left: sparse.csr_array, right: sparse.csr_array) -> Floats:
    """`left' right`, of two matrices that have the same rows."""
    rows, columns = left.shape[0], max(left.shape[1], right.shape[1])
    if (
        min(x.nnz / x.shape[1] for x in (left, right)) > _DENSE * rows
        or rows * columns * max(columns, 30) < _LITTLE_WORK
    ):
        return left.toarray().T @ right.toarray()
    # Rows that share a column are taken together. They share others too, which then stay in the cache.
    order = order_by(np.append(right.indices, 0)[right.indptr[:-1]], np.zeros(rows, np.int64))
    product = np.zeros((left.shape[1], right.shape[1]))
    _cross(
        *unsigned(order, left.indptr, left.indices, right.indptr, right.indices),
        *(x.data.astype(float, copy=False) for x in (left, right)),
        product,
    )
    return product


@kernel
def _cross(
    rows: Ints, left_start: Ints, left_column: Ints, right_start: Ints, right_column: Ints,
    left: Floats, right: Floats, product: Floats,
) -> None:  # fmt: skip
    for row in rows:
        for i in range(left_start[row], left_start[row + 1]):
            into, value = left_column[i], left[i]
            for j in range(right_start[row], right_start[row + 1]):
                product[into, right_column[j]] += value * right[j]
