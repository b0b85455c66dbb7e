"""Carry-over on planted graphs, and its check against the accounts that could fool it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from prereqflow.errors import UsageError
from prereqflow.methods.decide.check import Trial, check
from prereqflow.methods.decide.constraints import edge_mask
from prereqflow.methods.decide.evidence import weigh
from prereqflow.methods.study import Study
from prereqflow.results.evaluate import edge_set, evaluate
from prereqflow.results.explain import summarise, summarise_check, summarise_route
from prereqflow.settings.methods import SearchSettings
from prereqflow.simulate import replay
from tests.methods.cohorts import branches, cohort_of, graph_of, pair, practice


def lead_ins(*links):
    return pd.DataFrame(map(list, links), columns=["prerequisite", "skill"])


LOG = branches(1500)
PLANTED = replay(*LOG, seed=2, planted=1, lead_ins=lead_ins("bc", "cd", "ef", "ij", "kl"))


@pytest.fixture(scope="module")
def graph():
    return graph_of(*PLANTED[:2])


def test_planted_carry_over_is_found_at_its_size_and_its_path_is_no_edge(graph):
    assert edge_set(graph.edges) == edge_set(PLANTED.reference)
    assert set(graph.edges["evidence"]) == {"supported"}
    assert np.mean([pair(graph, *ends).carry_over for ends in ("bc", "ef", "ij")]) == pytest.approx(
        0.55, abs=0.15
    )
    assert pair(graph, "b", "d").verdict == "implied by a path"


def test_a_direction_from_order_is_named_and_lowers_the_confidence(graph):
    assert set(graph.edges["direction_from"]) == {"order"}
    assert graph.edges["confidence"].max() < 0.9
    assert "untested" in summarise(graph)


def test_the_route_has_a_verdict_on_each_link(graph):
    route = graph.route.set_index(graph.route["before"] + graph.route["skill"])
    assert {"bc", "cd", "ef", "fg", "hi", "ij", "kl", "lm"} <= set(route.index)
    assert set(route.index[route["verdict"] == "edge"]) == {"bc", "cd", "ef", "ij", "kl"}
    assert (route["students_needed"].notna() == (route["verdict"] == "undecided")).all()
    assert "5 edge" in summarise_route(graph)


CHAINS = replay(
    *branches(4000), seed=1, planted=1, lead_ins=lead_ins("bc", "cd", "ef", "fg", "hi", "ij", "kl", "lm")
)


def test_true_edges_pass_the_check_and_predict_first_attempts():
    graph = graph_of(*CHAINS[:2])
    assert (graph.check["result"], graph.check["students"]) == ("passed", 1000)
    assert graph.check["improvement"] > 0
    assert summarise_check(graph).startswith("The check passed: ")


def test_edges_that_only_the_searched_students_have_fail_the_check_and_are_chosen_without_the_others():
    cohort = cohort_of(*CHAINS[:2])
    work = cohort.ordered
    score = np.where(
        cohort.held_out[work.student], np.random.default_rng(0).permutation(work.score), work.score
    )
    true, spoiled = (
        Study(x, SearchSettings(), fits=None)
        for x in (cohort, replace(cohort, ordered=replace(work, score=score)))
    )
    np.testing.assert_array_equal(*(weigh(x.searched, with_carry_over=True).chance for x in (true, spoiled)))
    edges = edge_mask(edge_set(CHAINS.reference), cohort.skills)
    assert check(spoiled, Trial(edges, edges, []))["result"] == "failed"


def test_the_edges_of_a_shared_topic_are_kept_and_do_not_pass():
    graph = graph_of(*replay(*branches(4000), seed=1, topics=0.4)[:2])
    assert len(graph.edges) > 3
    assert graph.check["result"] != "passed"
    assert summarise(graph).startswith("A shared topic would explain these edges")


def test_order_alone_makes_no_edge_and_enough_students_rule_carry_over_out():
    few, many = (graph_of(*replay(*branches(students), seed=2)[:2]) for students in (200, 9000))
    assert few.edges.empty and many.edges.empty
    assert (few.finding, many.finding) == ("too thin to tell", "no prerequisites found")
    assert "no evidence" not in set(few.pairs["verdict"])
    assert set(few.route["verdict"]) == {"undecided"}
    assert 300 < few.route["students_needed"].median() < 9000
    assert (many.route["verdict"] == "no carry-over").mean() > 0.6


def test_what_the_steps_of_one_problem_share_is_no_carry_over():
    """Each problem has a step on a and one on b, and one lucky or unlucky draw for both."""
    log, q_matrix = practice(["ab" * 6 + "cd"] * 1500, each=1)
    rng, problem = np.random.default_rng(0), log.index // 2
    luck = rng.normal(0, 2, len(log))[problem] + rng.normal(size=1500)[log["student"]]
    log = log.assign(score=(rng.random(len(log)) < expit(luck)).astype(float), position=log["position"] // 2)
    assert graph_of(log, q_matrix).edges.empty


def test_a_forbidden_edge_is_not_carried_over():
    found = edge_set(graph_of(*PLANTED[:2], forbidden=[("b", "c")]).edges)
    assert found == edge_set(PLANTED.reference) - {("b", "c")}


def test_a_log_without_an_order_has_no_route():
    graph = graph_of(PLANTED.responses.drop(columns="position")[:20_000], PLANTED.q_matrix, "eps")
    assert graph.route.empty and graph.pairs["carry_over"].isna().all()


def test_a_replay_keeps_the_attempts_and_plants_the_share_asked_for():
    first, again = (replay(*LOG, seed=3, planted=0.5) for _ in range(2))
    assert first.responses.equals(again.responses)
    assert first.responses.drop(columns="score").equals(LOG[0].drop(columns="score"))
    assert len(first.reference) == len(replay(*LOG, seed=3, planted=1).reference) // 2 == 6
    with pytest.raises(UsageError, match="no column position"):
        replay(LOG[0].drop(columns="position"), LOG[1], seed=3)


def test_junyi_gives_edges_that_are_on_its_map(public_data):
    responses = pd.read_parquet(public_data / "junyi" / "responses.parquet").query("student < 6000")
    q_matrix, reference = (
        pd.read_csv(public_data / "junyi" / f"{name}.csv") for name in ("q_matrix", "reference")
    )
    graph = graph_of(responses, q_matrix)
    scores = evaluate(graph.edges, reference)
    assert scores.edges >= 20 and scores.closure_precision >= 0.7
    assert evaluate(graph.route.rename(columns={"before": "prerequisite"}), reference).f1_or > 0.5
