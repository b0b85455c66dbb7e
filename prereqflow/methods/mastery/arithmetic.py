"""Single-precision functions made of plain arithmetic, so that the compiler vectorises the loops around them.

The library's `exp` and `log` are scalar calls, and made a sweep several times slower.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from prereqflow.digests import file_digest, value_digest

Singles = NDArray[np.float32]
Levels = NDArray[np.uint8]

inline = numba.njit(fastmath=True, error_model="numpy", forceinline=True)
_INLINED = value_digest(
    [file_digest(Path(__file__).with_name(name)) for name in ("arithmetic.py", "model.py")]
)

# A bare literal is a double, and would widen the whole expression.
single = np.float32
ZERO, HALF, ONE = single(0), single(0.5), single(1)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a loop once, and keep it on disk.

    Numba watches only the loop's own file, and would run old code after a change to what the loop inlines.
    The cache goes by the function's name, so the name carries a digest of those files.
    """
    function.__qualname__ += f"_{_INLINED[:12]}"
    return numba.njit(cache=True, fastmath=True, error_model="numpy")(function)


@inline
def exp(x: single) -> single:
    """`exp(x / 64)` by its series, squared six times. Flat beyond 20 either way, so nothing overflows."""
    y = min(max(x, single(-20)), single(20)) * single(1 / 64)
    y = ONE + y * (ONE + y * (HALF + y * (single(1 / 6) + y * single(1 / 24))))
    for _ in range(6):
        y *= y
    return y


@inline
def sigmoid(x: single) -> single:
    return ONE / (ONE + exp(-x))


@inline
def log_likelihood(score: single, logit: single) -> single:
    """`score * log(p) + (1 - score) * log(1 - p)`, to within 0.001."""
    y = min(abs(logit), single(10))
    # A least-squares fit to the fourth root of `log(1 + exp(-y))`.
    root = single(4.0990476e-3) + y * (single(-4.9610235e-4) + y * single(1.9353553e-5))
    root = single(0.91263397) + y * (single(-0.16571995) + y * (single(-2.4010152e-3) + y * root))
    return score * logit - max(logit, ZERO) - (root * root) * (root * root)
