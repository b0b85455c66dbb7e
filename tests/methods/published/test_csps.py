"""The search on exact covariances, where the right answer is known, and on the paper's data."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from prereqflow.methods.published.csps import nb_search, pmb_search, search_csps, skill_covariance
from prereqflow.results.evaluate import evaluate_graph
from prereqflow.simulate import simulate
from tests.methods.cohorts import answers, chain, graph_of

ALPHA = 0.3085


def exact_covariance(size, edges):
    weights = np.zeros((size, size))
    for a, b in edges:
        weights[b, a] = 0.7
    mixing = np.linalg.inv(np.eye(size) - weights)
    return mixing @ mixing.T


def pairs_in(mask):
    return {(int(a), int(b)) for a, b in np.argwhere(mask)}


@given(st.lists(st.integers(0, 99), min_size=1, max_size=9))
def test_the_skeleton_of_any_tree_is_recovered(choices):
    edges = {(choice % (k + 1), k + 1) for k, choice in enumerate(choices)}
    result = search_csps(exact_covariance(len(choices) + 1, edges), 100_000, ALPHA)
    assert pairs_in(np.triu(result.adjacent)) == edges


def test_independent_skills_get_no_edge():
    assert not search_csps(np.diag([1.0, 2.0, 3.0]), 1000, ALPHA).adjacent.any()


def test_a_collider_is_oriented_and_its_parents_are_linked():
    # Each member is tested given all the others, so the search finds the moral graph.
    result = search_csps(exact_covariance(3, [(0, 2), (1, 2)]), 1000, ALPHA)
    assert pairs_in(result.edges) == {(0, 2), (1, 2)}
    assert pairs_in(result.undirected) == {(0, 1), (1, 0)}
    np.testing.assert_allclose(result.spv, [1 / 1.49, 1 / 1.49, 1 / 1.98])


def test_a_lone_pair_has_no_direction():
    result = search_csps(exact_covariance(2, [(0, 1)]), 1000, ALPHA)
    assert result.undirected[0, 1]
    assert not result.edges.any()


def test_the_blanket_is_the_neighbours_and_theirs():
    line = np.eye(5, k=1, dtype=bool) | np.eye(5, k=-1, dtype=bool)
    assert pmb_search(line, 1).tolist() == [True, False, True, True, False]


@given(st.integers(0, 999), st.sampled_from([5, 30, 300]))
def test_nb_search_equals_the_algorithm_with_a_fresh_inverse_for_every_test(seed, students):
    correlations = np.corrcoef(np.random.default_rng(seed).normal(size=(8, 40)))
    members = []
    for candidate in np.argsort(-np.abs(correlations[0]))[1:]:
        members.append(candidate)
        for member in members.copy():
            order = [0, member, *(other for other in members if other != member)]
            inverse = np.linalg.inv(correlations[np.ix_(order, order)])
            partial = inverse[0, 1] / np.sqrt(inverse[0, 0] * inverse[1, 1])
            z = np.arctanh(abs(partial)) * np.sqrt(max(students - (len(order) - 2) - 3, 0))
            if 2 * norm.sf(z) >= ALPHA:
                members.remove(member)
    assert np.flatnonzero(nb_search(correlations, 0, students, ALPHA)).tolist() == sorted(members)


def test_a_singular_covariance_still_gives_a_graph():
    covariance = exact_covariance(2, [(0, 1)])[np.ix_([0, 0, 1], [0, 0, 1])]
    result = search_csps(covariance, 500, ALPHA)
    assert result.adjacent[0, 1]
    assert (result.spv > 0).all()


def test_blocks_of_several_dimensions_are_reduced_by_their_diagonals():
    # The dimensions are unrelated, and give the inverses of [[2, 1], [1, 2]] and of [[5, -2], [-2, 2]].
    loadings = np.array([[1.0, 0, 1, 0], [0, 2, 0, -1]])
    expected = (np.array([[2, 1], [1, 2]]) / 3 + np.array([[2, 2], [2, 5]]) / 6) / 2
    np.testing.assert_allclose(skill_covariance(loadings, np.ones(2), 2), expected)


def test_one_skill_exercises_give_no_edge_whatever_students_know():
    assert graph_of(*answers(chain()), "csps").edges.empty


def test_edges_among_independent_skills_are_marked_as_artifacts():
    responses, q_matrix, _ = simulate("independent", seed=1, students=1500, exercises=24, skills=6, density=1)
    edges = graph_of(responses, q_matrix, "csps").edges
    assert len(edges) >= 4
    assert edges["q_matrix_artifact"].mean() > 0.8
    assert set(edges["evidence"]) == {"suggestive"}
    assert edges["confidence"].isna().all()


def test_frcsub_is_reproduced(public_data):
    responses, q_matrix, reference = (
        pd.read_csv(public_data / "frcsub" / f"{name}.csv") for name in ("responses", "q_matrix", "reference")
    )
    graph = graph_of(responses, q_matrix, "csps")
    scores = evaluate_graph(graph, reference)
    assert scores.f1_ar >= 0.75
    assert scores.f1_or >= 0.50
    assert graph.edges["q_matrix_artifact"].mean() == pytest.approx(0.9, abs=0.1)
