import json
from dataclasses import astuple

import pandas as pd
import pytest

from prereqflow.cli import main
from prereqflow.results.evaluate import evaluate, evaluate_graph
from tests.methods.cohorts import answers, graph_of
from tests.published import publish_graph


def edges(text, columns=("prerequisite", "skill")):
    return pd.DataFrame([tuple(edge) for edge in text.split()], columns=columns)


def test_scores_worked_by_hand():
    # ab is right, cb is reversed, ad is a shortcut, ef is false, and cd is found with no direction.
    scores = evaluate(edges("ab cb ad ef"), edges("ab bc cd"), edges("dc", ("skill_a", "skill_b")))
    assert astuple(scores) == pytest.approx((1, 3 / 5, 3 / 4, 1 / 3, 1 / 4, 2 / 7, 2 / 4, 1 / 3, 4, 3))


def test_a_reduced_graph_recalls_the_references_shortcuts():
    scores = evaluate(edges("ab bc"), edges("ab bc ac"))
    assert (scores.closure_precision, scores.closure_recall) == (1, 1)
    assert scores.tpor == pytest.approx(2 / 3)


@pytest.mark.parametrize(("found", "true"), [("", "ab"), ("ab", ""), ("", "")])
def test_an_empty_side_scores_zero(found, true):
    assert not any(astuple(evaluate(edges(found), edges(true)))[:8])


def test_a_reference_may_hold_a_cycle():
    assert evaluate(edges("ac"), edges("ab ba bc")).closure_precision == 1


@pytest.fixture
def reference(tmp_path):
    path = tmp_path / "reference.csv"
    path.write_text("Prerequisite;Skill\nADD;multiply\nmultiply;Powers\nmultiply;rots\n")
    return str(path)


def test_the_command_scores_a_file_of_edges_whatever_the_letter_case(tmp_path, reference, capsys):
    (tmp_path / "edges.csv").write_text("prerequisite,skill\nadd,multiply\nadd,powers\n")
    assert main(["evaluate", reference, "--edges", str(tmp_path / "edges.csv"), "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert (scores["tdor"], scores["closure_precision"]) == (0.5, 1)


def test_the_command_takes_one_graph(reference, capsys):
    assert main(["evaluate", reference, "--edges", reference, "--course", "algebra"]) == 2
    assert "leave out" in capsys.readouterr().err


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    out = tmp_path_factory.mktemp("published")
    mastered = {skill: [0, 1] * 20 for skill in ("add", "multiply", "powers", "roots")}
    publish_graph(out, graph_of(*answers(mastered), "csps", required=[("add", "multiply")]))
    return str(out)


def test_the_command_scores_a_published_graph_and_names_skills_that_it_lacks(published, reference, capsys):
    assert main(["evaluate", reference, "--out", published]) == 0
    printed = capsys.readouterr()
    assert "The graph has 1 edge and the reference 3." in printed.out
    assert printed.out.splitlines()[-2].split()[-3:] == ["1.00", "0.33", "0.50"]
    assert "“rots”, which is not among the skills" in printed.err
    assert "“roots”" in printed.err


def test_a_reference_of_another_course_is_refused(published, tmp_path, capsys):
    (tmp_path / "other.csv").write_text("prerequisite,skill\nnouns,verbs\n")
    assert main(["evaluate", str(tmp_path / "other.csv"), "--out", published]) == 3
    assert "names none of the graph's skills" in capsys.readouterr().err


def test_a_pair_that_csps_leaves_undirected_is_an_adjacency():
    responses, q_matrix = answers({"a": [0, 1] * 100, "b": [0, 0, 1, 1] * 50})
    shared = pd.DataFrame({"exercise": ["a0", "a1", "a2"], "skill": "b"})
    b_too = responses["exercise"].isin(shared["exercise"]) & (responses["student"] % 4 < 2)
    responses = responses.assign(score=responses["score"].mask(b_too, 0.0))
    scores = evaluate_graph(graph_of(responses, pd.concat([q_matrix, shared]), "csps"), edges("ab"))
    assert (scores.f1_ar, scores.f1_or) == (1, 0)
