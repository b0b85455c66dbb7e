"""Paths in a graph held as a K x K matrix."""

import numpy as np

from prereqflow.methods.cohort import Bools, Floats


def closure(edges: Bools) -> Bools:
    """[a, b]: a path leads from a to b."""
    reach = edges.copy()
    for middle in np.flatnonzero(edges.any(axis=0) & edges.any(axis=1)):
        reach[reach[:, middle]] |= reach[middle]
    return reach


def reduction(edges: Bools) -> Bools:
    """The edges of a DAG that no longer path implies."""
    return edges & (edges.astype(np.float32) @ closure(edges) == 0)


def likeliest_paths(chances: Floats) -> Floats:
    """[a, b]: the highest product of the edges' chances along any path from a to b."""
    best = chances.copy()
    for middle in range(len(best)):
        np.maximum(best, np.outer(best[:, middle], best[middle]), out=best)
    np.fill_diagonal(best, 0)
    return best


def widest_paths(widths: Floats) -> Floats:
    """[a, b]: the greatest width, over the paths from a to b, of a path's narrowest edge."""
    best = widths.copy()
    for middle in range(len(best)):
        np.maximum(best, np.minimum.outer(best[:, middle], best[middle]), out=best)
    return best
