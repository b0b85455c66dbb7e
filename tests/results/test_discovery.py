import networkx as nx
import numpy as np
import pandas as pd
import pytest

from prereqflow.errors import UsageError
from prereqflow.methods.registry import method_named
from prereqflow.results.evaluate import edge_set
from prereqflow.results.graph import SCHEMAS, Finding, Verdict
from prereqflow.settings.methods import METHOD_NAMES, ModelSettings
from prereqflow.simulate import simulate
from tests.methods.cohorts import answers, chain, graph_of, pair

every_method = pytest.mark.parametrize("method", METHOD_NAMES)


@pytest.fixture(scope="module")
def course():
    return simulate(seed=3, students=300, exercises=60, skills=8, density=0.4)[:2]


@pytest.fixture(scope="module")
def graph():
    """Four students in five meet c before its prerequisite."""
    responses, q_matrix = answers(chain())
    place = responses["exercise"].str[0].map({"a": 0, "b": 2, "c": 1, "d": 4})
    position = place.mask((place == 1) & (responses["student"] % 5 == 0), 3)
    return graph_of(responses.assign(position=position), q_matrix)


def test_each_pair_says_why_it_is_or_is_not_an_edge(graph):
    assert edge_set(graph.edges) == {("a", "b"), ("b", "c")}
    assert graph.finding == Finding.PREREQUISITES
    assert graph.warnings == ()
    assert graph.pairs[["skill_a", "skill_b", "verdict"]].to_numpy().tolist() == [
        ["a", "b", Verdict.PREREQUISITE],
        ["a", "c", Verdict.IMPLIED],
        ["a", "d", Verdict.NO_EVIDENCE],
        ["b", "c", Verdict.PREREQUISITE],
        ["b", "d", Verdict.NO_EVIDENCE],
        ["c", "d", Verdict.NO_EVIDENCE],
    ]


@every_method
def test_figures_are_near_the_planted_ones(method):
    graph = graph_of(*answers(chain(), exercises=9), method)
    row = pair(graph, "a", "b")
    assert (row.skill_a, row.students_shared, row.exercises_shared, row.csps) == ("a", 600, 0, "none")
    assert row.b_without_a < 0.05
    assert row.a_without_b == pytest.approx(0.35, abs=0.06)
    assert row.correlation == pytest.approx(0.63, abs=0.07)
    assert graph.skills["mastery_rate"].tolist() == pytest.approx(
        [x.mean() for x in chain().values()], abs=0.05
    )
    assert graph.skills["responses"].tolist() == [5400] * 4
    assert graph.skills["well_measured"].all()


def test_a_gate_is_found_against_the_order_of_work(graph):
    assert graph.edges["against_teaching_order"].tolist() == [False, True]
    assert pair(graph, "b", "c").a_first_share == 0.2


def test_an_unknown_method_is_an_error():
    with pytest.raises(UsageError, match="there is no method 'cps'; choose from combined, "):
        method_named("cps")


def test_a_thousand_students_on_an_unrelated_quiz_change_no_edge():
    responses, q_matrix, _ = simulate("single-skill", seed=4, exercises=90, density=0.4)
    quiz, tags = answers({"quiz": np.arange(1000) % 2, "test": np.arange(1000) % 3 == 0}, exercises=3)
    quiz = quiz.assign(student=quiz["student"].astype(str), position=quiz.groupby("student").cumcount() + 1)
    alone, mixed = (
        graph_of(responses, q_matrix),
        graph_of(pd.concat([responses, quiz]), pd.concat([q_matrix, tags])),
    )
    columns = ["prerequisite", "skill", "evidence"]
    assert (alone.edges["evidence"] == "strong").sum() >= 5
    pd.testing.assert_frame_equal(mixed.edges[columns], alone.edges[columns])


def test_one_trait_behind_every_skill_gives_no_edge():
    assert graph_of(*simulate("one-trait", seed=1)[:2]).edges.empty


@every_method
def test_tables_have_their_columns_and_edges_form_a_dag(course, method):
    graph = graph_of(*course, method)
    assert {name: list(getattr(graph, name)) for name in SCHEMAS} == {n: s.names for n, s in SCHEMAS.items()}
    assert len(graph.edges) > 0
    assert nx.is_directed_acyclic_graph(graph.to_networkx())
    assert len(graph.pairs) == 28
    as_pairs = graph.pairs[graph.pairs["verdict"] == Verdict.PREREQUISITE]
    assert set(zip(as_pairs["skill_a"], as_pairs["skill_b"], strict=True)) == edge_set(graph.edges)
    assert graph.edges["q_matrix_artifact"].notna().all() == (method == "csps")
    assert graph.edges["confidence"].notna().all() == (method not in ("csps", "eps"))
    if method in ("csps", "eps"):
        assert set(as_pairs[method]) == {"a_to_b"}


@every_method
def test_shuffled_rows_and_new_names_give_the_same_graph(course, method):
    responses, q_matrix = course
    reverse = {"student": lambda f: f["student"].str[::-1]}
    renamed = q_matrix.assign(skill=q_matrix["skill"].str[::-1])
    other = graph_of(responses.sample(frac=1, random_state=0).assign(**reverse), renamed[::-1], method).edges
    other = other.assign(prerequisite=other["prerequisite"].str[::-1], skill=other["skill"].str[::-1])
    expected = graph_of(responses, q_matrix, method).edges
    pd.testing.assert_frame_equal(other.sort_values(["prerequisite", "skill"], ignore_index=True), expected)


@every_method
def test_skills_on_the_same_exercises_are_indistinguishable_and_treated_alike(method):
    responses, q_matrix = answers(chain())
    twin = q_matrix[q_matrix["skill"] == "b"].assign(skill="twin")
    graph = graph_of(responses, pd.concat([q_matrix, twin]), method)
    assert pair(graph, "b", "twin").verdict == Verdict.INDISTINGUISHABLE
    assert '"b", "twin" cannot be told apart' in graph.warnings[0]
    edges = edge_set(graph.edges)
    swap = {"b": "twin", "twin": "b"}
    assert {(swap.get(a, a), swap.get(b, b)) for a, b in edges} == edges
    if method not in ("csps", "eps"):
        assert edges == {("a", "b"), ("a", "twin"), ("b", "c"), ("twin", "c")}
        assert set(graph.edges["evidence"]) == {"suggestive"}


def test_one_skill_under_two_names_is_indistinguishable_but_a_tight_prerequisite_is_not():
    a, kept = np.random.default_rng(0).random((2, 1000)) < [[0.6], [0.9]]
    graph = graph_of(*answers({"a": a, "same": a}, exercises=12))
    assert graph.pairs["verdict"].tolist() == [Verdict.INDISTINGUISHABLE]
    assert "Consider merging" in graph.warnings[0]
    tight = graph_of(*answers({"a": a, "b": a & kept}, exercises=12))
    assert tight.pairs["verdict"].item() != Verdict.INDISTINGUISHABLE
    assert tight.pairs["correlation"].item() > 0.85


@every_method
def test_three_shared_students_are_too_little_data_and_show_no_figures(method):
    mastered, student = chain(403), np.arange(403)
    mastered = {
        "a": np.where(student < 203, mastered["a"], np.nan),
        "b": np.where(student >= 200, mastered["b"], np.nan),
    }
    graph = graph_of(*answers(mastered), method)
    assert graph.finding == Finding.TOO_THIN
    assert graph.pairs.iloc[0].dropna().to_dict() == {
        "skill_a": "a",
        "skill_b": "b",
        "verdict": Verdict.TOO_LITTLE_DATA,
        "students_shared": 3,
        "exercises_shared": 0,
    }


def test_a_skill_of_nine_students_shows_no_figures():
    mastered = chain(100)
    mastered["d"] = np.where(np.arange(100) < 9, mastered["d"], np.nan)
    row = graph_of(*answers(mastered), "csps").skills.iloc[-1]
    assert row[["mean_score", "mastery_rate", "reliability"]].isna().all()
    assert not row["well_measured"]


@pytest.mark.parametrize(("students", "finding"), [(25, Finding.TOO_THIN), (600, Finding.NONE)])
def test_an_empty_graph_says_whether_the_data_was_too_thin(students, finding):
    mastered = dict(zip("abc", np.random.default_rng(0).random((3, students)) < 0.5, strict=True))
    graph = graph_of(*answers(mastered))
    assert graph.edges.empty
    assert graph.finding == finding


@pytest.mark.parametrize("method", ["mastery", "csps"])
def test_a_skill_that_the_responses_do_not_measure_is_not_judged(method):
    responses, q_matrix = answers({"a": chain(2000)["a"], "noise": np.full(2000, 0.5)}, exercises=3)
    graph = graph_of(responses, q_matrix, method)
    assert graph.skills["well_measured"].tolist() == [True, False]
    assert graph.pairs["verdict"].tolist() == [Verdict.TOO_LITTLE_DATA]
    assert graph.finding == Finding.TOO_THIN


def test_correlated_skills_without_an_edge_are_related():
    assert pair(graph_of(*answers(chain()), "csps"), "a", "b").verdict == Verdict.RELATED


@every_method
def test_a_required_edge_is_kept_against_the_data_and_is_not_evidence(method):
    graph = graph_of(*answers(chain()), method, required=[("C ", "a")])
    row = graph.edges.set_index(["prerequisite", "skill"]).loc[("c", "a")]
    assert row["evidence"] == "required"
    assert np.isnan(row["confidence"])
    assert pair(graph, "a", "c").verdict == Verdict.REQUIRED
    assert nx.is_directed_acyclic_graph(graph.to_networkx())


def test_required_edges_alone_are_no_finding():
    assert graph_of(*answers(chain()), "csps", required=[("a", "d")]).finding != Finding.PREREQUISITES


@every_method
def test_a_forbidden_edge_is_not_replaced_by_a_false_one(method):
    graph = graph_of(*answers(chain()), method, forbidden=[("b", "c")])
    assert edge_set(graph.edges) <= edge_set(graph_of(*answers(chain()), method).edges) - {("b", "c")} | {
        ("a", "c")
    }
    assert pair(graph, "b", "c").verdict == Verdict.FORBIDDEN


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ({"required": [("a", "b"), ("b", "c"), ("c", "a")]}, "cycle, a -> b -> c -> a"),
        ({"required": [("a", "a")]}, "cycle, a -> a"),
        ({"required": [("a", "b")], "forbidden": [("A", "b")]}, "a -> b is both required and forbidden"),
    ],
)
def test_edges_that_cannot_all_hold_are_refused(edges, message):
    with pytest.raises(UsageError, match=message):
        graph_of(*answers(chain(40)), "csps", **edges)


def test_an_unknown_skill_is_a_warning_that_names_the_nearest(course):
    graph = graph_of(*course, "csps", required=[("Add singed numbers", "Simplify fractions")])
    assert "required" not in set(graph.edges["evidence"])
    assert 'The nearest skill is "Add signed numbers"' in graph.warnings[-1]


def test_a_fit_that_stops_early_is_reported(course):
    graph = graph_of(*course, "csps", model=ModelSettings(max_iterations=2))
    assert sum("raise model.max_iterations" in warning for warning in graph.warnings) == 2
    assert graph.diagnostics["independent_fit"]["converged"] is False
