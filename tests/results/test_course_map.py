"""A course's own map: each link's verdict on invented graphs, and then the whole on drawn scores."""

import json

import numpy as np
import pandas as pd
import pytest

import prereqflow
from prereqflow.results.graph import SCHEMAS
from prereqflow.results.lookup import Paths
from prereqflow.results.map_words import compare_maps, summarise_map
from prereqflow.results.relied_on import relied_on
from prereqflow.simulate import replay
from prereqflow.simulate.gradebook import transcript
from tests.graphs import (
    complete_graph,
    with_edge,
    with_pair,
    with_required,
    with_skill,
    with_suggestive,
)
from tests.methods.cohorts import branches
from tests.published import publish_graph, with_map

CHAIN = complete_graph([("a", "b"), ("b", "c")], ["fractions"])
SUGGESTIVE = with_suggestive(CHAIN, "a", "b")
UNLINKED = complete_graph([], "ab")
OFTEN_WITHOUT = with_pair(UNLINKED, "a", "b", b_without_a=0.6, a_without_b=0.05)
CARRIED = with_pair(UNLINKED, "a", "b", carry_over=0.3, carry_over_error=0.05, a_first_share=0.9)
NOTHING = with_pair(CARRIED, "a", "b", carry_over=0.0)


def compare(graph, *links):
    table = with_map(graph, links).course_map
    assert list(table) == SCHEMAS["course_map"].names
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
        (CARRIED, ("a", "b"), "confirmed", "went on to do badly"),
        (CARRIED, ("b", "a"), "not testable", "90% of students met the two the other way"),
        (NOTHING, ("a", "b"), "no sign", "may still matter"),
        (with_pair(NOTHING, "a", "b", carry_over_error=0.1), ("a", "b"), "not testable", "More students"),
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


def test_no_edge_is_offered_that_would_close_a_cycle_with_the_map():
    by_order = {"evidence": "supported", "direction_from": "order"}
    graph = with_edge(
        with_edge(complete_graph([("b", "c"), ("d", "a")]), "b", "c", **by_order),
        "d",
        "a",
        confidence=0.6,
        **by_order,
    )
    mapped = with_map(graph, [("a", "b"), ("c", "d")])
    assert relied_on(mapped) == [("a", "b"), ("b", "c"), ("c", "d")] and len(mapped.course_map) == 3


def test_advice_follows_the_map_but_not_its_cycles_or_contradicted_links(tmp_path, catalog):
    graph = with_required(complete_graph([("a", "b"), ("f", "e")], "cdg"), "f", "e")
    publish_graph(tmp_path, graph, reference=[("b", "a"), ("c", "d"), ("d", "c"), ("e", "f"), ("g", "a")])
    with catalog(tmp_path) as connection:
        assert connection.sql(
            "select prerequisite, skill, source from advice_links order by all"
        ).fetchall() == [
            ("f", "e", "settings"),
            ("g", "a", "map"),
        ]
        order = connection.sql("select skill, follows from teaching_order('algebra', 'fall')").fetchall()
    assert order[-2:] == [("a", "map"), ("e", "settings")]


def frame(links):
    return pd.DataFrame(map(list, links), columns=["prerequisite", "skill"])


LINKS = ["bc", "cd", "ef", "fg", "hi", "ij", "kl", "lm"]
LOG = replay(*branches(1500), seed=3, planted=1, lead_ins=frame(LINKS[:6]), carry_over=0.5)[:2]


@pytest.fixture(scope="module")
def judged():
    return prereqflow.discover(*LOG, reference=frame([*LINKS, ("a", "bb")]))


def test_a_true_map_is_supported_and_leaves_the_edges_as_they_are(judged):
    assert (judged.map_check["result"], judged.map_check["links"]) == ("supported", 8)
    pd.testing.assert_frame_equal(judged.edges, prereqflow.discover(*LOG).edges)
    assert any("“bb”" in warning for warning in judged.warnings)


def test_a_link_has_one_verdict_and_one_interval_wherever_it_appears(judged):
    links = judged.course_map.set_index(judged.course_map["prerequisite"] + judged.course_map["skill"])
    assert set(links.index[links["status"] == "confirmed"]) == set(LINKS[:6])
    pairs = judged.pairs.set_index(judged.pairs["skill_a"] + judged.pairs["skill_b"])
    assert links.loc[LINKS, "carry_over"].tolist() == pairs.loc[LINKS, "carry_over"].tolist()
    assert ((links["low"] < links["carry_over"]) & (links["carry_over"] < links["high"]))[LINKS].all()
    assert "“confirmed”" in judged.explain("b", "c")


def test_a_reversed_map_scores_the_same_but_is_met_backwards_and_confirms_nothing(judged):
    turned = prereqflow.discover(*LOG, reference=frame(link[::-1] for link in LINKS))
    assert turned.map_check["z"] == judged.map_check["z"]
    assert "confirmed" not in set(turned.course_map["status"])
    assert "on 8 of 8 links" in " ".join(turned.advise().split())
    assert "removed link: b -> c (was confirmed)" in "".join(compare_maps(judged, turned, 1))


def test_a_map_of_unlinked_skills_is_not_shown():
    assert (
        prereqflow.discover(*LOG, reference=frame(["be", "ch", "dk", "fi", "gl", "jm"])).map_check["result"]
        == "not shown"
    )


def test_a_class_of_30_is_told_what_it_met_backwards_and_how_many_more_would_tell(tmp_path, command):
    responses = LOG[0][LOG[0]["student"] < 30]
    graph = prereqflow.discover(
        responses, LOG[1], reference=frame(["ba", "ah", "bc"]), matrix={"min_students_per_skill": 5}
    )
    assert graph.map_check["students_needed"] > 100 and "cannot tell" in summarise_map(graph)
    publish_graph(tmp_path, graph)
    said = {x["key"]: x for x in json.loads(command(tmp_path, "advise", "--json"))}
    [row] = said["order"]["listings"][0]["rows"]
    assert (row["prerequisite"], row["skill"], row["met_skill_first"]) == ("b", "a", 1)
    assert row["score_if_backwards"] == pytest.approx(
        responses.query("exercise == 'a'")["score"].mean(), abs=0.25
    )
    assert "by the course's map" in said["bottleneck"]["answer"]


def test_a_transcript_gives_pass_rates_by_grade_with_and_without_ability():
    grades, catalogue = transcript(seed=0, students=3000)
    roots = sorted(set(catalogue["prerequisite"]) - set(catalogue["skill"]))
    late = catalogue["skill"].max()
    unrelated = next(
        root for root in roots if late not in Paths(map(tuple, catalogue.to_numpy())).after(root)
    )
    graph = prereqflow.discover(
        grades, transcript=True, pass_grade="C", reference=pd.concat([catalogue, frame([(unrelated, late)])])
    )
    rates = graph.link_groups.set_index(["prerequisite", "skill", "grade"]).sort_index()
    a, b = catalogue.iloc[1]
    wide = grades.pivot(index="student", columns="course", values="grade")[[a, b]].dropna()
    passed = ~wide[b].str.match(r"C-|D|F")
    assert rates.loc[(a, b, "A"), "pass_rate"] == pytest.approx(
        passed[wide[a].str[0] == "A"].mean(), abs=0.03
    )

    def gaps(*link):
        return np.subtract(
            *(
                rates.loc[(*link, grade), ["pass_rate", "adjusted_pass_rate"]].to_numpy(float)
                for grade in "AC"
            )
        )

    assert gaps(unrelated, late)[0] > 0.1 and abs(gaps(unrelated, late)[1]) < 0.08 < gaps(a, b)[1]
    assert "Does the grade in a prerequisite matter?" in graph.advise()
