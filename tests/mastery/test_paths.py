import itertools

import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from prereqflow.methods.mastery.paths import closure, likeliest_paths, reduction, widest_paths


@given(st.integers(1, 7), st.integers(0, 999))
def test_paths_agree_with_networkx(size, seed):
    rng = np.random.default_rng(seed)
    order = rng.permutation(size)
    weights = np.triu(rng.random((size, size)) * (rng.random((size, size)) < 0.5), 1)[np.ix_(order, order)]
    graph = nx.DiGraph(weights)
    assert set(nx.DiGraph(closure(weights > 0)).edges) == set(nx.transitive_closure_dag(graph).edges)
    assert set(nx.DiGraph(reduction(weights > 0)).edges) == set(nx.transitive_reduction(graph).edges)
    likeliest, widest = likeliest_paths(weights), widest_paths(weights)
    for a, b in itertools.permutations(range(size), 2):
        paths = [[weights[edge] for edge in path] for path in nx.all_simple_edge_paths(graph, a, b)]
        assert np.isclose(likeliest[a, b], max(map(np.prod, paths), default=0))
        assert widest[a, b] == max(map(min, paths), default=0)
