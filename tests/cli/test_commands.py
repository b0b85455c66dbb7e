import csv
import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import networkx as nx
import pytest

from prereqflow.cli.show import format_graph
from prereqflow.results.graph import Finding
from tests.graphs import complete_graph, with_pair, with_required
from tests.published import publish_graph


def test_an_empty_graph_says_whether_the_data_was_too_thin():
    empty = complete_graph([], "ab")
    assert "showed no prerequisites" in format_graph(empty)
    thin = format_graph(replace(empty, finding=Finding.TOO_THIN, warnings=("The fit stopped early.",)))
    assert "cannot tell" in thin
    assert "Warning: The fit stopped early." in thin


def test_doubtful_edges_are_called_leads():
    graph = complete_graph([("a", "b"), ("b", "c")])
    doubtful = replace(graph, edges=graph.edges.assign(evidence="suggestive", confidence=[0.2, 0.7]))
    assert "For 1 of them, confidence is under 70%: only a lead" in format_graph(doubtful)
    assert "only a lead" not in format_graph(graph)


def test_a_required_edge_is_not_a_finding():
    text = format_graph(with_required(complete_graph([("a", "b")]), "a", "b"))
    assert "The settings require 1 edge" in text
    assert "not evidence" in text
    assert "confidence" not in text


def test_show_prints_grades_and_flags(algebra, command):
    lines = [" ".join(line.split()) for line in command(algebra, "show", "--term", "fall").splitlines()]
    assert lines[:3:2] == [
        "algebra / fall, version 2 (mastery)",
        "3 edges among 5 skills: 2 strong, 1 suggestive. For 1 of them, confidence is "
        "under 70%: only a lead.",
    ]
    assert "Add integers -> Combine like terms strong 97% against teaching order" in lines
    assert "Distribute -> Solve for x suggestive 60%" in lines
    assert "Too thinly measured to judge: “Plot a line”" in lines


@pytest.mark.parametrize(
    ("skills", "words"),
    [
        (["combine like terms", "Add integers"], "“Add integers” -> “Combine like terms” is an edge: strong"),
        (["Add integers", "Combine like terms"], "have “Combine like terms”, about 3% lack “Add integers”"),
        (["Solve for x", "Add integers"], "is a link of the map: confirmed"),
        (["Add integers", "Distribute"], "no edge: no evidence"),
        (["Add integers", "Plot a line"], "“Plot a line” is too thinly measured"),
        (["Solve for x"], "(missing from the map)\n\nWhat it unlocks:\n  Plot a line (not testable)"),
    ],
)
def test_show_explains_a_pair_or_a_skill(algebra, command, skills, words):
    assert words in command(algebra, "show", "--term", "fall", *skills)


def test_suppressed_figures_are_left_out(tmp_path, command):
    nulls = dict.fromkeys(["confidence", "reverse_confidence", "students_shared", "correlation"])
    publish_graph(tmp_path, with_pair(complete_graph([], "ab"), "a", "b", verdict="too little data", **nulls))
    text = command(tmp_path, "show", "a", "b")
    assert "too little data" in text
    assert not {"nan", "None", "correlation"} & set(text.replace(".", " ").split())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["show"], "--course and --term"),
        (["show", "--term", "fall", "Solve for y"], "nearest name is “Solve for x”"),
        (["show", "--term", "fall", "Distribute", "distribute"], "two different skills"),
        (["show", "--term", "spring", "--map"], "has no map"),
        (["diff", "--term", "spring"], "no earlier version"),
        (["diff", "fall@7", "spring"], "it has 1, 2"),
        (["diff", "winter", "spring"], "algebra / fall"),
        (["export", "--term", "fall", "--to", "graph.png"], "give --format"),
        (["export", "--term", "fall", "--format", "dot", "--table", "pairs"], "CSV and Parquet"),
        (["query", "from edgs"], "edges"),
        (["query", " "], "one SELECT"),
    ],
)
def test_a_mistake_gets_a_message(algebra, command, words, message):
    assert message in command(algebra, *words, code=2)


@pytest.mark.parametrize("words", [["show"], ["diff"], ["export"], ["query", "select 1"]])
def test_an_empty_folder_gets_a_message(tmp_path, command, words):
    assert "nothing is published" in command(tmp_path / "absent", *words, code=2)


def test_diff_compares_versions_and_terms(algebra, command):
    def changes(*words):
        rows = json.loads(command(algebra, "diff", *words, "--format", "json"))
        return [(row["prerequisite"], row["change"], row["old_evidence"]) for row in rows]

    assert changes("--term", "fall") == changes("fall@v1", "fall") == [("Distribute", "added", None)]
    assert changes("--term", "fall", "2", "1") == [("Distribute", "removed", "suggestive")]
    assert changes("fall@1", "spring") == [("Add integers", "added", None)]
    assert changes("fall", "fall") == []
    assert "Skills that are gone: “Plot a line”" in command(algebra, "diff", "fall", "spring")


def test_a_term_named_by_a_number_is_not_taken_for_a_version(tmp_path, command):
    publish_graph(tmp_path, complete_graph([], "ab"), term="1")
    publish_graph(tmp_path, complete_graph([("a", "b")]), term="2")
    assert "added     a -> b" in command(tmp_path, "diff", "1", "2")


def test_query_keeps_numbers_nulls_and_repeated_columns(algebra, command):
    sql = "select sum(n) as n, -0.5 as n, null as gap, 'nan'::double as odd, [1.5] as many from range(3) r(n)"
    found = json.loads(command(algebra, "query", sql, "--format", "json"))
    assert found == [{"n": 3, "n_1": -0.5, "gap": None, "odd": None, "many": [1.5]}]
    assert command(algebra, "query", sql, "--format", "csv").splitlines()[1] == "3,-0.5,,,[1.5]"


def test_query_runs_a_pivot(algebra, command):
    sql = "pivot (select term, course from edges) on term using count(*);"
    assert command(algebra, "query", sql, "--format", "csv") == "course,fall,spring\nalgebra,3,3\n"


@pytest.mark.parametrize(
    "words",
    [
        ["query", "copy (select 1) to 'current.parquet'"],
        ["query", "select 1; copy edges to 'edges.csv'"],
        ["query", "copy (pivot edges on term using count(*)) to 'edges.csv'"],
        ["query", "explain analyze copy edges to 'edges.csv'"],
        ["query", "attach 'notes.duckdb'"],
        ["query", "from enable_logging(storage = 'file', storage_path = 'logs')"],
        ["query", "from edges", "--format", "csv", "--to", "current.parquet"],
        ["export", "--term", "fall", "--to", "graphs/algebra/fall/v0001/edges.csv"],
    ],
)
def test_reading_commands_cannot_change_the_published_folder(algebra, tmp_path, monkeypatch, command, words):
    out = shutil.copytree(algebra, tmp_path / "published")
    monkeypatch.chdir(out)

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in out.rglob("*")}

    before = contents()
    command(out, *words, code=2)
    assert contents() == before


def test_exports_hold_the_grades(algebra, command):
    def export(kind):
        return command(algebra, "export", "--term", "fall", "--format", kind)

    graphml = nx.parse_graphml(export("graphml"))
    assert graphml.edges["Distribute", "Solve for x"]["confidence"] == 0.6
    assert graphml.nodes["Plot a line"]["well_measured"] is False
    assert [row["evidence"] for row in csv.DictReader(io.StringIO(export("csv")))].count("strong") == 2
    assert export("dot").count("style=dashed") == export("mermaid").count("-.->") == 1


def test_reading_commands_import_no_framework(algebra):
    script = """
import sys
from prereqflow.cli import main

def run(*words, without):
    assert main([*words, "--out", sys.argv[1]]) == 0
    assert not without & sys.modules.keys(), words

frameworks = {"prefect", "great_expectations"}
run("show", "--term", "fall", without=frameworks | {"networkx", "scipy"})
run("query", "from edges", without=frameworks | {"networkx", "scipy"})
run("diff", "--term", "fall", without=frameworks)
run("export", "--term", "fall", "--format", "svg", without=frameworks)
"""
    result = subprocess.run([sys.executable, "-c", script, algebra], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
