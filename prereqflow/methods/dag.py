"""Directed graphs as K x K masks in which `[a, b]` is the edge from a to b."""

import numpy as np
from scipy.sparse.csgraph import shortest_path

from prereqflow.methods.cohort import Bools, Floats


def paths(edges: Bools) -> Bools:
    """Whether one or more edges lead from a to another skill b."""
    steps = shortest_path(edges.astype(float), unweighted=True)
    return np.isfinite(steps) & (steps > 0)


def shortcuts(edges: Bools) -> Bools:
    """The edges of a DAG that a longer path implies."""
    return edges & (edges.astype(float) @ paths(edges) > 0)


def add_acyclic(base: Bools, candidates: Bools, strength: Floats) -> Bools:
    """The DAG `base` and the candidates, strongest first, less each one that would close a cycle."""
    edges = base.copy()
    reach = paths(base) | np.eye(len(base), dtype=bool)
    for a, b in np.argwhere(candidates)[np.argsort(-strength[candidates], kind="stable")]:
        if reach[b, a]:
            continue
        edges[a, b] = True
        if not reach[a, b]:
            reach[reach[:, a]] |= reach[b]
    return edges
