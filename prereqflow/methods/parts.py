"""Work on a large cohort in parts, side by side. Compiled loops and NumPy let go of Python's lock."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from itertools import pairwise
from operator import iadd
from typing import TypeVar

from prereqflow.methods.cohort import Floats

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
# A part has at least this many items, so a small course starts no thread.
_LEAST_PART, _MOST_PARTS = 2_000, 8


def side_by_side(work: Callable[[_Item], _Result], items: Sequence[_Item], size: int) -> Iterator[_Result]:
    """Like `map`. It uses every core if `size`, the students or records of one item, is worth a thread."""
    if size < _LEAST_PART:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(min(_MOST_PARTS, os.cpu_count() or 1)) as threads:
        yield from threads.map(work, items)


def in_parts(work: Callable[[int, int], _Result], items: int) -> Iterator[_Result]:
    """`work(low, high)` on adjacent ranges. They never depend on the cores, so neither does their sum."""
    parts = min(max(items // _LEAST_PART, 1), _MOST_PARTS)
    ranges = list(pairwise(items * part // parts for part in range(parts + 1)))
    return side_by_side(lambda ends: work(*ends), ranges, items // parts if parts > 1 else 0)


def sum_parts(work: Callable[[int, int], Floats], items: int) -> Floats:
    return reduce(iadd, in_parts(work, items))
