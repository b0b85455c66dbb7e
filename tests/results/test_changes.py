from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prereqflow.results.changes import CHANGE_COLUMNS, compare_graphs
from tests.graphs import (
    complete_graph,
    random_graph,
    with_pair,
    with_required,
    with_skill,
    with_suggestive,
)

EDGE = complete_graph([("a", "b")])
NO_EDGE = complete_graph([], "ab")
BARELY = with_suggestive(EDGE, "a", "b", 0.55)


def change_of(old, new, link=("a", "b")):
    row = compare_graphs(old, new).set_index(["prerequisite", "skill"]).loc[link]
    return row["change"], row["cause"]


@pytest.mark.parametrize(
    ("linked", "unlinked", "cause"),
    [
        (EDGE, NO_EDGE, "real change"),
        (BARELY, with_pair(NO_EDGE, "a", "b", confidence=0.45), "near the threshold"),
        (EDGE, with_pair(NO_EDGE, "a", "b", confidence=0.7), "near the threshold"),
        (EDGE, with_pair(NO_EDGE, "a", "b", b_without_a=0.45), "real change"),
        (EDGE, with_pair(NO_EDGE, "a", "b", b_without_a=0.1), "near the threshold"),
        (BARELY, NO_EDGE, "near the threshold"),
        (EDGE, complete_graph([], "ac"), "skill absent"),
        (EDGE, complete_graph([("a", "m"), ("m", "b")]), "implied by a path"),
        (EDGE, with_pair(NO_EDGE, "a", "b", verdict="too little data"), "not testable"),
        (EDGE, with_pair(NO_EDGE, "a", "b", verdict="indistinguishable"), "not testable"),
        (EDGE, with_skill(NO_EDGE, "b", well_measured=False), "not testable"),
        (EDGE, with_pair(NO_EDGE, "a", "b", verdict="forbidden"), "settings"),
        (with_required(EDGE, "a", "b"), NO_EDGE, "settings"),
        (EDGE, replace(NO_EDGE, method="eps"), "settings"),
        (EDGE, with_pair(NO_EDGE, "a", "b", confidence=None), "unknown"),
    ],
)
def test_an_edge_comes_and_goes_for_the_same_cause(linked, unlinked, cause):
    assert change_of(linked, unlinked) == ("removed", cause)
    assert change_of(unlinked, linked) == ("added", cause)


def test_an_edge_that_came_with_more_students_is_no_real_change():
    fewer = with_pair(NO_EDGE, "a", "b", students_shared=EDGE.pairs["students_shared"][0] // 2)
    assert change_of(fewer, EDGE) == ("added", "not testable")
    assert change_of(EDGE, fewer) == ("removed", "not testable")


def test_confidence_is_read_in_the_direction_of_the_edge():
    wavering = with_pair(NO_EDGE, "a", "b", confidence=0.01, reverse_confidence=0.7)
    new = complete_graph([("b", "a")])
    assert change_of(wavering, new, ("b", "a")) == ("added", "near the threshold")


def test_a_reversal_is_one_row_in_the_new_direction():
    new = complete_graph([("b", "a")])
    assert len(compare_graphs(EDGE, new)) == 1
    assert change_of(EDGE, new, ("b", "a")) == ("reversed", "real change")


def test_a_small_step_between_grades_is_no_real_change():
    assert change_of(EDGE, BARELY) == ("regraded", "near the threshold")


def test_equal_graphs_give_an_empty_table():
    changes = compare_graphs(EDGE, EDGE)
    assert changes.empty
    assert tuple(changes) == CHANGE_COLUMNS


@given(st.integers(0, 999), st.integers(0, 999))
def test_the_changes_turn_the_old_edges_into_the_new(one, other):
    old, new = random_graph(one, 6, 0.4), random_graph(other, 7, 0.4)
    links = set(old.to_networkx().edges)
    for a, b, change in compare_graphs(old, new)[["prerequisite", "skill", "change"]].to_numpy():
        links ^= {(a, b), (b, a)} if change == "reversed" else {(a, b)}
    assert links == set(new.to_networkx().edges)
