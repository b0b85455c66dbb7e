"""The whole method on planted graphs, on cohorts with no prerequisites, and on odd data."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from benchmarks.accuracy.families import reversed_check
from prereqflow.methods.gates import search
from prereqflow.results.evaluate import evaluate
from prereqflow.simulate import simulate
from tests.methods.cohorts import graph_of, pair
from tests.methods.gates.cohorts import NAMES, answers, gated, names

EDGES = ("ab", "ac", "bd", "ed")
FRAMES = answers(gated(EDGES, 6))


@pytest.fixture(scope="module")
def planted():
    return graph_of(*FRAMES)


def test_planted_edges_are_found_strong_and_checked(planted):
    assert names(planted) == names(planted, "strong") == set(EDGES)
    assert set(planted.edges["direction_from"]) == {"scores"}
    assert planted.check["result"] == "passed"


def test_confidence_follows_paths(planted):
    assert min(pair(planted, *ends).confidence for ends in (*EDGES, "ad")) >= 0.9
    assert max(pair(planted, *ends).reverse_confidence for ends in ("ab", "ad", "bc", "af")) < 0.2
    assert max(pair(planted, *ends).confidence for ends in ("bc", "af")) < 0.2
    assert (planted.skills["reliability"] > 0.7).all()


def test_mastery_rates_and_shares_are_those_planted(planted):
    has = gated(EDGES, 6)
    np.testing.assert_allclose(planted.skills["mastery_rate"], has.mean(axis=0), atol=0.05)
    a, b = (planted.pairs[end].map(NAMES.index) for end in ("skill_a", "skill_b"))
    np.testing.assert_allclose(
        planted.pairs["b_without_a"], ((1 - has).T @ has / has.sum(axis=0))[a, b], atol=0.07
    )


def test_row_order_and_ids_change_nothing(planted):
    responses, q_matrix = (frame.sample(frac=1, random_state=0) for frame in FRAMES)
    assert (
        graph_of(responses.assign(student=400 - responses["student"]), q_matrix)
        .pairs["verdict"]
        .equals(planted.pairs["verdict"])
    )


@pytest.mark.parametrize("leak", [0.05, 0.3])
def test_the_leak_is_learned_and_a_wide_one_is_never_strong(leak):
    responses, q_matrix, reference = simulate("single-skill", seed=0, leak=leak, density=0.4)
    graph = graph_of(responses, q_matrix)
    assert graph.diagnostics["search"]["blocks"][0]["leak"] == pytest.approx(leak, abs=0.05)
    assert evaluate(graph.edges, reference).f1_or > 0.8
    assert bool(names(graph, "strong")) == (leak < 0.25)


def test_a_reversed_graph_fails_the_check():
    [figures] = reversed_check("single-skill", 0, skills=8, exercises=64, density=0.6)
    assert figures["result"] == "failed"


def test_every_block_keeps_its_diagnostics():
    responses, q_matrix = answers(gated(["ab", "cd"], 4))
    apart = responses[(responses["exercise"] < 12) == (responses["student"] < 200)]
    graph = graph_of(apart, q_matrix)
    assert names(graph) == {"ab", "cd"}
    assert [block["students"] for block in graph.diagnostics["search"]["blocks"]] == [200, 200]


def test_continuous_skills_are_never_said_to_have_no_prerequisites():
    graph = graph_of(*simulate("continuous", seed=1)[:2])
    assert graph.finding != "no prerequisites found" and "no evidence" not in set(graph.pairs["verdict"])
    assert not names(graph, "strong")


def test_the_gate_test_alone_says_what_it_leaves_out_of_an_ordered_log():
    responses, q_matrix, _ = simulate(seed=0, students=60, skills=3, exercises=20)
    assert any("delete that line" in x for x in graph_of(responses, q_matrix, "mastery").warnings)


def test_a_large_cohort_keeps_its_strong_edges():
    graph = graph_of(*answers(gated(EDGES, 6, students=4000)), "mastery")
    assert (names(graph), set(graph.edges["evidence"])) == (set(EDGES), {"strong"})
    assert graph.skills["students"].min() == 4000 > graph.diagnostics["search"]["blocks"][0]["students"]


def test_a_thin_cohort_gives_its_edges_and_keeps_the_required_ones():
    frames = answers(gated(EDGES, 8, students=50), each=8)
    found = names(graph_of(*frames, "mastery", required=[("g", "h")]))
    assert {"gh"} < found <= {*EDGES, "gh"}


def test_a_few_more_students_change_no_edge(planted):
    responses, q_matrix = FRAMES
    assert names(graph_of(responses[responses["student"] >= 4], q_matrix), "strong") == names(planted)


@pytest.mark.parametrize(("skills", "students"), [(2, 150), (3, 59), (3, 150), (5, 300)])
def test_a_pure_chain_is_found_though_ability_could_explain_it(skills, students):
    stage = np.random.default_rng(skills).integers(0, skills + 1, (students, 1))
    assert names(graph_of(*answers(stage > np.arange(skills)))) == {
        NAMES[k : k + 2] for k in range(skills - 1)
    }


@pytest.mark.parametrize("slope", [0, 1.2, 3])
def test_difficulty_and_ability_are_no_prerequisites(slope):
    rng = np.random.default_rng(1)
    has = rng.random((500, 6)) < expit(np.linspace(2, -1.5, 6) + slope * rng.normal(size=(500, 1)))
    assert graph_of(*answers(has)).finding == "no prerequisites found"


@pytest.mark.parametrize("sharpness", [2, 100])
def test_topics_give_no_strong_edge(sharpness):
    rng = np.random.default_rng(2)
    level = 0.8 * np.tile(rng.normal(size=(600, 2)), 4) + 0.6 * rng.normal(size=(600, 8))
    graph = graph_of(*answers(expit(sharpness * (level + np.linspace(0.8, -0.8, 8)))))
    assert not names(graph, "strong") and graph.check["result"] != "passed"


def test_no_edge_stands_in_for_a_forbidden_one():
    assert names(graph_of(*FRAMES, "mastery", forbidden=[("a", "b")])) == set(EDGES) - {"ab"}


def test_required_edges_stay_and_are_not_evidence():
    graph = graph_of(*FRAMES, "mastery", required=[("a", "b"), ("e", "f")])
    assert names(graph) == {*EDGES, "ef"}
    assert (graph.edges["evidence"] == "required").sum() == 2


def test_a_required_edge_is_never_reversed():
    assert {"ca", "ac"} & names(graph_of(*FRAMES, "mastery", required=[("c", "a")])) == {"ca"}


def test_the_limit_on_prerequisites_holds():
    graph = graph_of(*FRAMES, search={"mastery": {"max_prerequisites": 1}})
    assert graph.edges["skill"].value_counts().max() == 1


def test_a_search_that_has_not_converged_claims_less(monkeypatch):
    monkeypatch.setattr(search, "_OPENING_GAPS", (0.7,))
    graph = graph_of(*simulate("single-skill", seed=0)[:2], search={"mastery": {"max_rounds": 1}})
    assert not graph.diagnostics["search"]["converged"] and graph.warnings
    assert names(graph) and not names(graph, "strong")


def test_three_responses_a_student_give_no_edge():
    responses, q_matrix = answers(gated(EDGES, 12, students=300), each=2)
    assert graph_of(responses.groupby("student").sample(3, random_state=0), q_matrix).edges.empty


def _odd_cohorts():
    responses, q_matrix = answers(gated(["ab"], 3, students=59))
    yield pytest.param(responses.assign(score=1.0), q_matrix, id="all right")
    yield pytest.param(responses.assign(score=0.5), q_matrix, id="all half right")
    yield pytest.param(responses[responses["student"] < 1], q_matrix, id="one student")
    yield pytest.param(responses, q_matrix.assign(skill="a"), id="one skill")
    yield pytest.param(responses, q_matrix[:13], id="a skill with one exercise")
    yield pytest.param(
        responses, pd.concat([q_matrix, q_matrix[1:].assign(skill="d")]), id="a skill nearly everywhere"
    )


@pytest.mark.parametrize(("responses", "q_matrix"), list(_odd_cohorts()))
def test_odd_cohorts_give_sound_figures_and_no_false_edge(responses, q_matrix):
    graph = graph_of(responses, q_matrix)
    assert graph.pairs[["confidence", "b_without_a"]].stack().dropna().between(0, 1).all()
    assert names(graph) <= {"ab"}


def test_ecpe_is_beyond_the_model_and_so_cannot_be_told(public_data):
    graph = graph_of(
        *(pd.read_csv(public_data / "ecpe" / f"{name}.csv") for name in ("responses", "q_matrix"))
    )
    assert (graph.finding, graph.diagnostics["search"]["blocks"][0]["fits"]) == ("too thin to tell", False)
