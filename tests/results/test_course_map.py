import pandas as pd
import pytest

from prereqflow.results.course_map import COURSE_MAP_SCHEMA, compare_map
from tests.graphs import (
    complete_graph,
    with_edge,
    with_pair,
    with_required,
    with_skill,
    with_suggestive,
)

CHAIN = complete_graph([("a", "b"), ("b", "c")], ["fractions"])
SUGGESTIVE = with_suggestive(CHAIN, "a", "b")
UNLINKED = complete_graph([], "ab")
OFTEN_WITHOUT = with_pair(UNLINKED, "a", "b", b_without_a=0.6, a_without_b=0.05)


def compare(graph, *links):
    table = compare_map(graph, pd.DataFrame(links, columns=["prerequisite", "skill"]))
    assert list(table) == COURSE_MAP_SCHEMA.names
    return table.set_index(["prerequisite", "skill"])


@pytest.mark.parametrize(
    ("graph", "link", "status", "words"),
    [
        (CHAIN, ("a", "b"), "confirmed", "strong"),
        (CHAIN, ("a", "c"), "confirmed", "through “b”"),
        (SUGGESTIVE, ("a", "c"), "confirmed", "suggestive"),
        (CHAIN, ("c", "a"), "contradicted", "opposite order"),
        (SUGGESTIVE, ("b", "a"), "contradicted", "only suggestive"),
        (with_skill(SUGGESTIVE, "a", well_measured=False), ("b", "a"), "not testable", "thinly"),
        (OFTEN_WITHOUT, ("a", "b"), "contradicted", "60% lack “a”"),
        (OFTEN_WITHOUT, ("b", "a"), "not testable", "neither supports"),
        (UNLINKED, ("a", "b"), "not testable", "neither supports"),
        (with_pair(OFTEN_WITHOUT, "a", "b", students_shared=12), ("a", "b"), "not testable", "neither"),
        (with_pair(OFTEN_WITHOUT, "a", "b", confidence=0.4), ("a", "b"), "not testable", "neither"),
        (with_skill(OFTEN_WITHOUT, "a", mastery_rate=0.05), ("a", "b"), "not testable", "neither"),
        (with_skill(OFTEN_WITHOUT, "a", well_measured=False), ("a", "b"), "not testable", "thinly"),
        (with_pair(OFTEN_WITHOUT, "a", "b", verdict="too little data"), ("a", "b"), "not testable", "little"),
        (with_pair(UNLINKED, "a", "b", verdict="indistinguishable"), ("a", "b"), "not testable", "apart"),
        (with_pair(UNLINKED, "a", "b", verdict="forbidden"), ("a", "b"), "not testable", "forbid"),
        (with_required(CHAIN, "a", "b"), ("a", "b"), "not testable", "require"),
        (with_required(CHAIN, "a", "b"), ("a", "c"), "not testable", "require"),
        (with_required(CHAIN, "a", "b"), ("b", "a"), "not testable", "require"),
        (with_edge(CHAIN, "a", "b", q_matrix_artifact=True), ("a", "b"), "not testable", "shared exercises"),
        (CHAIN, ("a", "fraction"), "not testable", "nearest name is “fractions”"),
        (CHAIN, ("a", "a"), "not testable", "itself"),
    ],
)
def test_an_edge_of_the_map_is_judged(graph, link, status, words):
    row = compare(graph, link).loc[link]
    assert row["status"] == status
    assert words in row["reason"]


def test_only_edges_from_the_data_that_no_path_of_the_map_covers_are_missing():
    graph = with_required(complete_graph([("a", "c"), ("c", "d"), ("d", "e")], "b"), "d", "e")
    table = compare(graph, ("a", "b"), ("b", "c"))
    assert list(table[table["status"] == "missing from the map"].index) == [("c", "d")]


def test_a_map_typed_in_another_case_or_twice_gives_the_same_table():
    clean = compare(CHAIN, ("a", "b"), ("b", "c"))
    pd.testing.assert_frame_equal(compare(CHAIN, ("B", " c"), ("A", "b"), ("a", "b")), clean)


def test_skills_that_differ_only_by_case_stay_apart():
    table = compare(complete_graph([("X", "x")]), ("x", "X"))
    assert table.loc[("x", "X"), "status"] == "contradicted"


def test_a_map_may_have_a_cycle():
    assert list(compare(CHAIN, ("a", "b"), ("b", "a"))["status"][:2]) == ["confirmed", "contradicted"]


def test_no_map_gives_no_rows():
    assert compare(CHAIN).empty
