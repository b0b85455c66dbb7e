"""Graphs in Python, and the worked example in a real Jupyter kernel."""

import logging
import pickle
import re
import sys

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import prereqflow
from benchmarks.real_logs import PUBLIC_DATA
from prereqflow.errors import UsageError
from prereqflow.render.graphs import to_svg
from prereqflow.render.notebook import ShownGraph
from prereqflow.sources import read_edges
from tests.conftest import ROOT
from tests.graphs import HOSTILE_NAMES, advised_graph, complete_graph
from tests.pipeline.logs import responses, write_log
from tests.published import with_map


def shown(graph):
    return ShownGraph(**vars(graph))


def test_a_graph_explains_a_pair_as_it_is_typed():
    graph = shown(advised_graph())
    assert "“a” -> “b” is an edge: strong" in repr(graph.explain("B", " a"))
    assert "scored 31% on “b”, and the other half 78%" in graph.explain("a", "b")
    with pytest.raises(UsageError, match="no skill “z”"):
        graph.explain("a", "z")


def test_a_published_graph_is_of_the_same_kind(algebra):
    graph = prereqflow.open(algebra).graph(term="fall")
    assert isinstance(graph, prereqflow.Graph)
    assert "“Add integers” -> “Combine like terms” is an edge" in graph.explain(
        "add integers", "combine like terms"
    )


def test_a_graph_of_format_1_gives_what_advice_it_can():
    graph = prereqflow.open(ROOT / "tests" / "pipeline" / "format_1").graph()
    assert graph.exercises.empty
    assert "a version from before tags had verdicts" in graph.advise()
    first = graph.q_matrix[graph.q_matrix["skill"] == graph.edges["prerequisite"][0]]
    work = first[["exercise"]].merge(pd.DataFrame({"student": ["weak", "able"], "score": [0, 1]}), "cross")
    chances = prereqflow.readiness(graph, work, first).groupby("student")["chance"].mean()
    assert chances["able"] > chances["weak"]


def test_names_stay_text_in_a_notebook_and_in_a_written_report(tmp_path, visit):
    graph = shown(complete_graph([HOSTILE_NAMES[:2]], HOSTILE_NAMES))
    (tmp_path / "cell.html").write_text(f'<meta charset="utf-8">{graph._repr_html_()}', encoding="utf-8")
    for path in (
        tmp_path / "cell.html",
        graph.write_report(tmp_path / "report.html", title=HOSTILE_NAMES[0]),
    ):
        page = visit(path)
        assert sorted(page.locator(".skill > title").all_text_contents()) == sorted(HOSTILE_NAMES)
        assert page.evaluate("window.attacked") is None
    assert page.inner_text("h1") == HOSTILE_NAMES[0]


def test_a_notebook_draws_the_map_with_a_key_and_an_export_reads_back_as_the_edges(tmp_path):
    graph = shown(with_map(complete_graph(["ab", "bc"], "d"), ["ab", "cb", "cd"]))
    drawn = dict(re.findall(r"<title>(\w before \w) \((.*?)\)</title>", graph._repr_html_()))
    assert drawn == {
        "a before b": "confirmed",
        "b before c": "strong",
        "c before b": "contradicted",
        "c before d": "not testable",
    }
    assert "no reason to drop the link" in graph._repr_html_()
    (tmp_path / "graph.svg").write_text(to_svg(graph), encoding="utf-8")
    assert read_edges(tmp_path / "graph.svg")[["prerequisite", "skill"]].to_numpy().tolist() == [
        ["a", "b"],
        ["b", "c"],
    ]


def test_discover_shows_progress_only_when_asked_or_watched(capsys, monkeypatch):
    monkeypatch.setattr(logging.getLogger("prereqflow"), "handlers", [])
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    graph = prereqflow.discover(responses(), method="eps", progress=True)
    assert [line.split()[0] for line in capsys.readouterr().err.splitlines()] == ["read", "fit", "search"]
    prereqflow.discover(responses(), method="eps")
    assert capsys.readouterr().err == ""
    assert isinstance(pickle.loads(pickle.dumps(graph)), prereqflow.Graph)


@pytest.mark.parametrize("log", ["invented", "assist09"])
def test_the_worked_example_runs_in_a_jupyter_kernel(tmp_path, monkeypatch, log):
    if log == "invented":
        responses().drop(columns="skill").to_parquet(tmp_path / "responses.parquet")
        write_log(tmp_path / "q_matrix.csv", responses()[["exercise", "skill"]].drop_duplicates())
        first, second = sorted(set(responses()["skill"]))[:2]
        (tmp_path / "map.csv").write_text(f"prerequisite,skill\n{first},{second}\n")
    elif (PUBLIC_DATA / log).is_dir():
        for name in ("responses.parquet", "q_matrix.csv"):
            (tmp_path / name).symlink_to((PUBLIC_DATA / log / name).resolve())
        (tmp_path / "map.csv").symlink_to((PUBLIC_DATA / log / "map_a.csv").resolve())
    else:
        pytest.skip("the public data sets are absent")
    for variable in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(variable, str(tmp_path / "jupyter"))
    sources = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "start.md").read_text(), re.DOTALL)
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()

    drawn, advice, why, ready, _ = (cell.outputs[-1]["data"] for cell in notebook.cells)
    assert "search" in "".join(output.get("text", "") for output in notebook.cells[0].outputs)
    assert "the course&#39;s map" in drawn["text/html"].lower()
    assert "What to do\n  1. " in advice["text/plain"]
    assert "The course's map puts" in why["text/plain"]
    assert "weakest_prerequisite" in ready["text/plain"]
    assert "Skill builder" in (tmp_path / "report.html").read_text(encoding="utf-8")
