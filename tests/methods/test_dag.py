import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from prereqflow.methods.dag import add_acyclic, paths, shortcuts


def as_mask(graph):
    return nx.to_numpy_array(graph, nodelist=range(7), dtype=bool)


@given(st.integers(0, 999))
def test_paths_and_shortcuts_agree_with_networkx(seed):
    edges = np.triu(np.random.default_rng(seed).random((7, 7)) < 0.4, 1)
    graph = nx.DiGraph(edges)
    assert (paths(edges) == as_mask(nx.transitive_closure_dag(graph))).all()
    assert ((edges & ~shortcuts(edges)) == as_mask(nx.transitive_reduction(graph))).all()


@given(st.integers(0, 999))
def test_an_edge_gives_way_only_to_a_path_of_stronger_ones(seed):
    rng = np.random.default_rng(seed)
    base, candidates, strength = (
        np.triu(rng.random((7, 7)) < 0.1, 1),
        rng.random((7, 7)) < 0.4,
        rng.random((7, 7)),
    )
    edges = add_acyclic(base, candidates, strength)
    assert nx.is_directed_acyclic_graph(nx.DiGraph(edges))
    assert edges[base].all()
    assert not edges[~base & ~candidates].any()
    for a, b in np.argwhere(candidates & ~edges):
        assert nx.has_path(nx.DiGraph(base | edges & (strength > strength[a, b])), b, a)
