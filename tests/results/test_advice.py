"""Advice, in a terminal and in SQL."""

import json
from dataclasses import replace

import pytest

from prereqflow.methods.interface import Doubt
from prereqflow.render.terminal import format_advice
from prereqflow.results.advice import advise
from prereqflow.results.graph import Finding
from prereqflow.results.lookup import Lookup
from prereqflow.results.manifest import ALL_TERMS
from tests.graphs import advised_graph, complete_graph, random_graph, with_edge, with_pair, with_suggestive
from tests.published import frame, publish_graph


@pytest.fixture(scope="module")
def advised(tmp_path_factory):
    out = tmp_path_factory.mktemp("advised")
    publish_graph(out, advised_graph())
    return out


def answers(command, out):
    return {answer["key"]: answer for answer in json.loads(command(out, "advise", "--json"))}


def test_each_answer_has_its_evidence(advised, command):
    said = " ".join(command(advised, "advise").split())
    assert "The check passed: edges were sought again with 25 students set aside" in said
    assert "Yes: in 1 case, most students met a skill before its prerequisite." in said
    assert (
        "“a”: about 40% of its 100 students are weak in it, and by the log's edges it leads to 2 skills."
        in said
    )
    assert "e1 b 0.05 c 0.60 100" in said
    assert "prereqflow readiness" in said


def test_sql_gives_the_same_rows(advised, command, catalog):
    said = answers(command, advised)
    listings = [listing for key in ("order", "bottleneck", "tags") for listing in said[key]["listings"]]
    views = [
        "advice_wrong_order",
        "advice_bottlenecks order by rank",
        "advice_mistagged",
    ]
    with catalog(advised) as connection:
        for listing, view in zip(listings, views, strict=True):
            rows = (
                connection.sql(f"from {view}").to_arrow_table().select(list(listing["columns"])).to_pylist()
            )
            assert rows == listing["rows"]
        assert connection.sql("select term, check_result from advice_trust").fetchall() == [
            ("fall", "passed")
        ]
    # The suggestive edge from c to d is against the order too, and c is the weakest skill.
    assert [(row["prerequisite"], row["skill"]) for row in listings[0]["rows"]] == [("a", "b")]
    assert [row["skill"] for row in listings[1]["rows"]] == ["a", "b"]


def test_without_evidence_each_answer_says_what_would_help(tmp_path, command):
    graph = with_suggestive(complete_graph([("a", "b")]), "a", "b")
    publish_graph(
        tmp_path,
        replace(
            graph,
            exercises=advised_graph().exercises.assign(tag_verdict="too few students", suggested_skill=None),
        ),
    )
    said = answers(command, tmp_path)
    assert "not checked" in said["trust"]["answer"]
    assert "with a time or a position" in said["order"]["answer"]
    assert "--reference" in said["bottleneck"]["answer"]
    assert "Cannot tell: too few students" in said["tags"]["answer"]
    assert [key for key, answer in said.items() if answer["listings"]] == ["to_do"]


def test_wrong_keys_and_skills_to_regroup_are_listed_with_what_could_not_be_judged(tmp_path, command):
    graph, key = advised_graph(), {"flag": "strong students get it wrong", "discrimination": -0.9}
    exercises = [
        {"exercise": "e0", "students": 100, "tag_verdict": "fit", "split_from": "c"},
        {"exercise": "e1", "students": 90, "discrimination_error": 0.2, **key},
        {"exercise": "e2", "students": 12, "tag_verdict": "too few students"},
        {"exercise": "e3", "students": 12},
    ]
    skills = graph.skills.assign(
        merge_with=["b", "a", None, None, None],
        merge_gain=[0.01, 0.01, None, None, None],
        split=[None, None, True, None, None],
        split_gain=[None, None, 0.02, None, None],
    )
    publish_graph(tmp_path, replace(graph, skills=skills, exercises=frame("exercises", exercises)))
    said = " ".join(command(tmp_path, "advise").split())
    assert "The tags fit for the 1 exercise where" in said and "Cannot tell for 2 more: too few" in said
    assert "e1 -0.90 90" in said
    assert "c split off e0 2.0% a merge with b 1.0%" in said


def test_several_terms_are_answered_from_the_graph_of_the_course(tmp_path, command, catalog):
    for term in ("fall", "spring"):
        publish_graph(tmp_path, complete_graph([], "ab"), term=term)
    publish_graph(tmp_path, advised_graph(), term=ALL_TERMS)
    assert command(tmp_path, "advise").startswith("algebra / all terms, version 1")
    with catalog(tmp_path) as connection:
        assert connection.sql("select term, skill from advice_wrong_order").fetchall() == [(None, "b")]
        assert len(connection.sql("from teaching_order('algebra', null)").fetchall()) == 5


def scored(scores, students=100, spread=0.2):
    graph = complete_graph([], "abcdef"[: len(scores)])
    return replace(
        graph, skills=graph.skills.assign(mean_score=scores, students=students, score_spread=spread)
    )


def advice_of(graph):
    return advise(graph, Lookup.of(graph))


def test_a_skill_is_to_be_retaught_only_if_chance_would_not_put_it_so_low():
    assert advice_of(scored([0.8, 0.5, 0.8])).opening.to_do[0].action == "Reteach “b”."
    assert (
        advice_of(scored([0.8, 0.5, 0.8, 0.45], [100, 100, 100, 10])).opening.to_do[0].action
        == "Reteach “b”."
    )
    [to_do] = advice_of(scored([0.8, 0.5, 0.8], 12)).opening.to_do[-1:]
    assert "“b”" in to_do.action and "could be chance" in to_do.why


def test_a_move_has_the_error_of_both_terms_and_their_noise_in_sql_too(tmp_path, command, catalog):
    for term, scores in {"t1": [0.2, 0.2], "t2": [0.8, 0.8], "t3": [0.6, 0.75]}.items():
        publish_graph(tmp_path, scored(scores), term=term)
    publish_graph(tmp_path, scored([0.5, 0.6]), term=ALL_TERMS)
    moved = answers(command, tmp_path)["moves"]
    rows = moved["listings"][0]["rows"]
    assert "from “t2” to “t3”" in moved["question"]
    assert [(row["change"], row["verdict"]) for row in rows] == [(-0.2, "fell"), (-0.05, "could be chance")]
    error = (2 * (0.2**2 / 100 + (2.5 / 100) ** 2)) ** 0.5
    assert rows[0]["margin"] == pytest.approx(1.96 * error, abs=0.001)
    with catalog(tmp_path) as connection:
        found = connection.sql(
            "select change, change_error from advice_term_moves where term = 't3'"
        ).fetchall()
    assert found == [(row["change"], pytest.approx(error, abs=0.001)) for row in rows]
    assert "How did scores move" not in command(tmp_path, "advise", "--term", "t1")


def test_a_doubt_comes_first_and_softens_what_rests_on_the_edges():
    graph = with_edge(advised_graph(), "b", "c", direction_from="order")
    said = format_advice(
        advice_of(replace(graph, check=graph.check | {"result": "inconclusive", "doubt": Doubt.TOPIC}))
    )
    assert said.startswith("A shared topic would explain the log's own edges")
    said = " ".join(said.split())
    assert "1. Consider teaching “a” before “b”." in said and "Help the students" not in said
    assert "For 1 of them, the direction is the order in which students worked, and is untested." in said


@pytest.mark.parametrize(("needed", "is_asked"), [(300, True), (9600, False)])
def test_a_class_is_asked_only_for_students_that_it_could_get(needed, is_asked):
    graph = replace(
        with_pair(complete_graph([], "ab"), "a", "b", a_first_share=0.9),
        method="combined",
        finding=Finding.TOO_THIN,
        route=advised_graph().route[:1].assign(students_needed=needed),
        diagnostics={"search": {"blocks": []}, "form": {"own_share": 0.5}},
    )
    assert (f"{needed:,} more" in advice_of(graph).opening.findings[0]) == is_asked


def in_order(graph, order):
    first = [
        float(order.index(a) < order.index(b)) for a, b in graph.pairs[["skill_a", "skill_b"]].to_numpy()
    ]
    return replace(graph, pairs=graph.pairs.assign(a_first_share=first))


def teaching_order(catalog, out, graph):
    publish_graph(out, graph)
    with catalog(out) as connection:
        return [
            skill
            for (skill,) in connection.sql("select skill from teaching_order('algebra', 'fall')").fetchall()
        ]


def test_teaching_order_moves_only_what_a_well_founded_edge_demands(tmp_path, catalog):
    graph = with_suggestive(complete_graph([("a", "b"), ("c", "d")], "e"), "c", "d")
    assert teaching_order(catalog, tmp_path, in_order(graph, "edbca")) == list("edcab")


@pytest.mark.parametrize("seed", range(2))
def test_teaching_order_keeps_every_edge_whatever_the_real_order(tmp_path, catalog, seed):
    graph = random_graph(seed, 9, 0.3)
    order = teaching_order(catalog, tmp_path, in_order(graph, list(graph.skills["skill"])))
    assert sorted(order) == list(graph.skills["skill"])
    assert all(order.index(a) < order.index(b) for a, b in graph.to_networkx().edges)


def test_a_narrow_majority_is_not_a_wrong_order(tmp_path, command):
    publish_graph(tmp_path, with_pair(complete_graph([("a", "b")]), "a", "b", a_first_share=0.45))
    assert answers(command, tmp_path)["order"]["answer"].startswith("Students met none of the 1 strong")
