"""Directed graphs as K x K arrays in which `[a, b]` speaks of the edge from a to b."""

import numpy as np

from prereqflow.methods.cohort import Bools, Floats


def closure(edges: Bools) -> Bools:
    """Whether one or more edges lead from a to b. The searches call this in their inner loops."""
    reach = edges.copy()
    for middle in np.flatnonzero(edges.any(axis=0) & edges.any(axis=1)):
        reach[reach[:, middle]] |= reach[middle]
    return reach


def descendants(edges: Bools, skill: int) -> Bools:
    """One row of the closure, at the cost of that row."""
    below = newest = edges[skill]
    while newest.any():
        newest = edges[newest].any(axis=0) & ~below
        below = below | newest
    return below


def reduction(edges: Bools) -> Bools:
    """The edges of a DAG that no longer path implies."""
    return edges & (edges.astype(np.float32) @ closure(edges) == 0)


def add_acyclic(base: Bools, candidates: Bools, strength: Floats, *, reduced: bool = False) -> Bools:
    """The DAG `base` and the candidates, strongest first, less each one that would close a cycle.

    If `reduced`, a candidate also gives way where a path implies it, or where it would imply a stronger one.
    """
    added = np.zeros_like(base)
    reach = closure(base) | np.eye(len(base), dtype=bool)
    for a, b in np.argwhere(candidates)[np.argsort(-strength[candidates], kind="stable")]:
        if reach[b, a] or (reduced and (reach[a, b] or added[np.ix_(reach[:, a], reach[b])].any())):
            continue
        added[a, b] = True
        reach[reach[:, a]] |= reach[b]
    return base | added


def best_paths(values: Floats, along: np.ufunc) -> Floats:
    """The highest value of any path from a to b, where `along` joins the values of its edges.

    `along` must give no more than either of them, so that a pair at the lowest value leads nowhere.
    """
    best, lowest = values.copy(), values.min()
    for middle in range(len(best)):
        rows = np.flatnonzero(best[:, middle] > lowest)
        best[rows] = np.maximum(best[rows], along.outer(best[rows, middle], best[middle]))
    return best
