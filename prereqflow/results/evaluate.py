"""Scoring a graph against a reference."""

from dataclasses import dataclass

import pandas as pd

from prereqflow.results.graph import Graph
from prereqflow.results.lookup import Paths

Edge = tuple[str, str]


@dataclass(frozen=True)
class Scores:
    """The six metrics of Yu et al. (2024), and two that forgive a shortcut. A share of nothing is 0."""

    tpar: float  # of the reference's adjacencies, the share found
    tdar: float  # of the graph's adjacencies, the share in the reference
    f1_ar: float
    tpor: float  # of the reference's edges, the share found with their direction
    tdor: float  # of the graph's directed edges, the share in the reference
    f1_or: float  # the directed F1
    closure_precision: float  # of the graph's edges, the share that the reference holds as an edge or a path
    closure_recall: float  # of the reference's edges, the share that the graph holds as an edge or a path
    edges: int
    reference_edges: int


def evaluate(edges: pd.DataFrame, reference: pd.DataFrame, undirected: pd.DataFrame | None = None) -> Scores:
    """Score frames of `prerequisite, skill`. Pairs in `undirected` (`skill_a, skill_b`) have no direction."""
    found, true = edge_set(edges), edge_set(reference)
    loose = (
        set() if undirected is None else set(zip(undirected["skill_a"], undirected["skill_b"], strict=True))
    )
    found_pairs, true_pairs = ({frozenset(edge) for edge in side} for side in (found | loose, true))
    adjacent, directed = len(found_pairs & true_pairs), len(found & true)
    return Scores(
        tpar=_share(adjacent, len(true_pairs)),
        tdar=_share(adjacent, len(found_pairs)),
        f1_ar=_share(2 * adjacent, len(found_pairs) + len(true_pairs)),
        tpor=_share(directed, len(true)),
        tdor=_share(directed, len(found)),
        f1_or=_share(2 * directed, len(found) + len(true)),
        closure_precision=_share(len(found & closure(true)), len(found)),
        closure_recall=_share(len(true & closure(found)), len(true)),
        edges=len(found),
        reference_edges=len(true),
    )


def evaluate_graph(graph: Graph, reference: pd.DataFrame) -> Scores:
    """As in the paper, a pair that CSPS links and leaves without a direction counts as an adjacency."""
    undirected = graph.pairs[graph.pairs["csps"] == "undirected"] if graph.method == "csps" else None
    return evaluate(graph.edges, reference, undirected)


def edge_set(edges: pd.DataFrame) -> set[Edge]:
    return set(zip(edges["prerequisite"], edges["skill"], strict=True))


def closure(edges: set[Edge]) -> set[Edge]:
    paths = Paths(edges)
    return {(skill, later) for skill, _ in edges for later in paths.after(skill)}


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
