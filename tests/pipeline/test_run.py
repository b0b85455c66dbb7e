"""`prereqflow run` on one course term, with real Prefect, DuckDB and Great Expectations."""

import json
import stat
from importlib.resources import files
from pathlib import Path

import duckdb
import jsonschema
import networkx as nx
import pandas as pd
import pytest

import prereqflow
from prereqflow.results.evaluate import evaluate_graph
from prereqflow.simulate import simulate
from prereqflow.store.published import find
from tests.pipeline.logs import in_force, manifest, responses, versions, write_log

CHAIN = [("add", "multiply"), ("multiply", "powers")]


def test_a_log_becomes_a_version_that_plain_duckdb_and_networkx_read(cli):
    result = cli("run", write_log(), "--course", "007", "--term", "2026")

    assert result.code == 0
    query = "select course, term, version, prerequisite, skill from 'published/graphs/*/*/*/edges.parquet'"
    assert duckdb.connect().sql(query).fetchall() == [("007", "2026", 1, *edge) for edge in CHAIN]
    assert in_force() == {("007", "2026"): 1}
    node_link = json.loads(Path("published/graphs/007/2026/v0001/graph.json").read_text())
    schema = json.loads(files("prereqflow.store").joinpath("graph.schema.json").read_text())
    jsonschema.validate(node_link, schema)
    assert sorted(nx.node_link_graph(node_link).edges) == CHAIN
    assert "multiply" in result.out
    assert "published/graphs/007/2026/v0001/report.html" in result.out
    assert result.stages(cached=False) == [
        "ingest",
        "matrices",
        "validate",
        "fit",
        "search",
        "validate graph",
    ]
    # A slow stage may say more than once how far it is.
    assert len({line[:15] for line in result.err.splitlines()}) == 8


@pytest.mark.parametrize("method", ["mastery", "csps", "eps"])
def test_discover_gives_the_published_graph(cli, method):
    course = simulate("all-or-nothing", seed=3, students=300, exercises=30, skills=5, density=0.8)
    course.responses.to_csv("log.csv", index=False)
    course.q_matrix.to_csv("q.csv", index=False)
    assert cli("run", "log.csv", "--q-matrix", "q.csv", "--method", method).code == 0

    graph = prereqflow.discover(course.responses, course.q_matrix, method=method)

    published = find(Path("published")).graph()
    assert len(graph.pairs) == 10
    for table in ("edges", "pairs", "skills", "q_matrix"):
        pd.testing.assert_frame_equal(getattr(graph, table), getattr(published, table))


def test_the_manifest_accounts_for_every_row(cli):
    log = responses()
    untagged = log.head(40).assign(exercise=lambda rows: "x" + rows["exercise"], skill=None)
    ungraded = log.head(25).assign(exercise="survey", score=None).drop_duplicates("student")
    result = cli("run", write_log("log.csv", log, untagged, ungraded))

    counts = manifest()["counts"]
    assert counts["rows"] == len(log) + len(untagged) + len(ungraded)
    assert counts["rows_used"] == len(log)
    assert "42 of 2,742 rows: 2 not graded; 40 no skill" in result.err
    assert sorted(counts["rows_left_out"].values()) == [len(ungraded), len(untagged)]


def test_row_order_and_file_name_add_no_version(cli):
    cli("run", write_log())
    result = cli("run", write_log("other name.csv", responses().sample(frac=1, random_state=1)), "--refresh")

    assert "unchanged" in result.out
    assert versions() == ["default/default/v0001"]


def test_the_private_folder_is_its_owners_alone(cli):
    cli("run", write_log())

    paths = list(Path(".prereqflow").rglob("*"))
    assert any(path.suffix == ".duckdb" for path in paths)
    assert [path for path in (Path(".prereqflow"), *paths) if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_too_little_data_publishes_nothing_and_says_what_to_change(cli):
    result = cli("run", write_log("log.csv", responses(students=12)))

    assert result.code == 3
    assert "12 students" in result.err
    assert "checks.min_students" in result.err
    assert "Traceback" not in result.err
    assert not Path("published").exists()


def test_too_many_skills_are_refused_before_the_matrices_are_built(cli, monkeypatch):
    monkeypatch.setenv("PREREQFLOW_CHECKS__MAX_SKILLS", "2")
    result = cli("run", write_log())

    assert (result.code, result.stages(cached=False)) == (3, ["ingest"])
    assert "3 skills is past the limit of 2 (checks.max_skills)" in result.err


def test_a_thin_matrix_warns_and_publishes(cli, monkeypatch):
    monkeypatch.setenv("PREREQFLOW_CHECKS__MIN_DENSITY", "0.95")
    result = cli("run", write_log("log.csv", responses().sample(frac=0.7, random_state=0)))

    assert result.code == 0
    assert '"density" failed' in result.err
    assert [check["name"] for check in manifest()["checks"] if not check["passed"]] == ["density"]


def test_a_users_suite_replaces_the_built_in_one(cli, monkeypatch):
    rule = {
        "type": "expect_table_row_count_to_be_between",
        "kwargs": {"max_value": 1},
        "description": "one edge",
    }
    Path("suites").mkdir()
    Path("suites/graph.json").write_text(json.dumps({"name": "graph", "expectations": [rule]}))
    monkeypatch.setenv("PREREQFLOW_CHECKS__SUITES", "suites")

    result = cli("run", write_log())

    assert result.code == 3
    assert '"one edge" failed (found 2)' in result.err
    assert not Path("published").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent.csv"], "absent.csv"),
        ([], "nothing to read"),
        (["log.csv", "--config", "absent.toml"], "no settings file absent.toml"),
        (["log.csv", "--q-matrix", "absent.csv"], "absent.csv"),
        (["log.csv", "--work", "published/private"], "inside one another"),
    ],
)
def test_a_mistake_is_reported_without_a_server(command, words, message):
    write_log()
    result = command("run", *words)

    assert (result.code, result.out) == (2, "")
    assert message in result.err
    assert len(result.err.splitlines()) == 1


def test_csps_reproduces_the_paper_on_frcsub(cli, public_data):
    data = public_data / "frcsub"
    cli("run", data / "responses.csv", "--q-matrix", data / "q_matrix.csv", "--method", "csps")

    scores = evaluate_graph(find(Path("published")).graph(), pd.read_csv(data / "reference.csv"))
    assert scores.f1_ar >= 0.75
    assert scores.f1_or >= 0.50
