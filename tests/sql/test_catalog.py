import json
import os
import shutil
import subprocess
import sys

import duckdb
import networkx as nx
import pytest

from prereqflow.results.changes import compare_graphs
from prereqflow.store.publish import mend, roll_back
from prereqflow.store.querying import run_query
from tests.conftest import ROOT
from tests.graphs import complete_graph, random_graph, with_pair, with_required, with_suggestive
from tests.published import publish_graph, tutor_graph
from tests.servers import require


def rows(connection, sql, *values):
    return connection.execute(sql, values).fetchall()


def distances(dag, skill):
    return {other: steps for other, steps in nx.shortest_path_length(dag, skill).items() if other != skill}


@pytest.mark.parametrize(
    ("seed", "skills", "density"), [(0, 6, 0), (1, 12, 0.15), (2, 12, 0.5), (3, 30, 0.1), (4, 200, 0.3)]
)
def test_walks_agree_with_networkx(tmp_path, catalog, seed, skills, density):
    graph = random_graph(seed, skills, density)
    # The same skills in an older version, another term and another course must not leak in.
    for course, term in (("c", "t"), ("c", "other"), ("other", "t")):
        publish_graph(tmp_path, random_graph(99, 6, 0.9), course, term)
    publish_graph(tmp_path, graph, "c", "t")
    dag = graph.to_networkx()
    with catalog(tmp_path) as connection:
        for skill in list(dag)[:12]:
            before = rows(connection, "select prerequisite, depth from prerequisites_of('c', 't', ?)", skill)
            after = rows(connection, "select skill, depth from unlocked_by('c', 't', ?)", skill)
            assert sorted(before) == sorted(distances(dag.reverse(copy=False), skill).items())
            assert sorted(after) == sorted(distances(dag, skill).items())
        order = rows(connection, "select position, skill, stage from teaching_order('c', 't')")
    stages = enumerate(nx.topological_generations(dag), 1)
    expected = [(skill, stage) for stage, layer in stages for skill in sorted(layer)]
    assert order == [(position, *row) for position, row in enumerate(expected, 1)]


@pytest.mark.parametrize("sample", range(2))
def test_the_teaching_order_holds_a_skill_back_for_its_latest_prerequisite(tmp_path, catalog, sample):
    graph = tutor_graph(40, strands=3, sample=sample)
    publish_graph(tmp_path, graph)
    dag = nx.DiGraph(
        (a, b) for a, b, grade in graph.to_networkx().edges(data="evidence") if grade != "suggestive"
    )
    dag.add_nodes_from(graph.skills["skill"])
    after = graph.pairs.groupby("skill_b")["a_first_share"].sum()
    before = (1 - graph.pairs["a_first_share"]).groupby(graph.pairs["skill_a"]).sum()
    late = after.add(before, fill_value=0).round(6)
    stages = {skill: n for n, layer in enumerate(nx.topological_generations(dag), 1) for skill in layer}
    expected = sorted(dag, key=lambda s: (late[[s, *nx.ancestors(dag, s)]].max(), stages[s], s))
    with catalog(tmp_path) as connection:
        order = rows(connection, "select skill, stage from teaching_order('algebra', 'fall')")
    assert order == [(skill, stages[skill]) for skill in expected]


@pytest.mark.parametrize("seed", range(3))
def test_changes_agree_with_diff(tmp_path, catalog, seed):
    old = random_graph(seed, 9, 0.4)
    links = list(zip(old.edges["prerequisite"], old.edges["skill"], strict=True))
    graphs = [old, with_suggestive(old, *links[0]), random_graph(seed + 10, 8, 0.4)]
    for graph in graphs:
        publish_graph(tmp_path, graph, "c", "t")
    publish_graph(tmp_path, old, "c", "u")
    with catalog(tmp_path) as connection:
        for call, before, after in [
            ("version_changes('c', 't', 1, 2)", 0, 1),
            ("version_changes('c', 't', 1, 3)", 0, 2),
            ("term_changes('c', 't', 'u')", 2, 0),
        ]:
            changes = compare_graphs(graphs[before], graphs[after])[["prerequisite", "skill", "change"]]
            found = rows(connection, f"select prerequisite, skill, change from {call}")
            assert found
            assert found == sorted(changes.itertuples(index=False, name=None))


def test_recurring_edges_count_only_evidence_and_terms_that_could_show_it(tmp_path, catalog):
    both = complete_graph([("a", "b"), ("b", "c")])
    terms = [
        both,
        with_required(with_suggestive(both, "a", "b"), "b", "c"),
        complete_graph([], "abc"),
        with_pair(complete_graph([], "abc"), "a", "b", verdict="too little data"),
    ]
    for number, graph in enumerate(terms):
        publish_graph(tmp_path, graph, "c", f"t{number}")
    with catalog(tmp_path) as connection:
        found = rows(connection, "from recurring_edges('c')")
    assert found == [("a", "b", 2, 1, 3, pytest.approx((0.97 + 0.6) / 2), ["t0", "t1"])]


def test_an_open_session_follows_new_versions_and_rollbacks(tmp_path, catalog):
    publish_graph(tmp_path, complete_graph([], "ab"))
    with catalog(tmp_path) as connection:
        assert rows(connection, "from edges") == []
        publish_graph(tmp_path, complete_graph([("a", "b")]))
        assert rows(connection, "select version, prerequisite from edges") == [(2, "a")]
        roll_back(tmp_path, None, None, 1)
        assert rows(connection, "from edges") == []
        assert rows(connection, "select version from all_edges") == [(2,)]


def test_the_catalog_runs_twice_and_comments_on_everything(algebra, catalog):
    with catalog(algebra) as connection:
        connection.execute((algebra / "catalog.sql").read_text())
        columns = rows(connection, "select comment from duckdb_columns() where not internal")
        macros = rows(connection, "select comment from duckdb_functions() where not internal")
    assert columns and macros
    assert all(comment for (comment,) in columns + macros)


def test_the_catalog_works_from_anywhere_and_in_a_saved_file_without_opening_old_versions(tmp_path):
    out, saved = tmp_path / "it's a=[b]", tmp_path / "saved.duckdb"
    publish_graph(out, complete_graph([], "ab"))
    publish_graph(out, complete_graph([("a", "b")]))
    moved = shutil.copytree(out, tmp_path / "moved")
    for path in out.glob("graphs/*/*/*/*.parquet"):
        path.write_bytes(b"not to be opened")
    with duckdb.connect(saved) as connection:
        connection.execute((out / "catalog.sql").read_text())

    with duckdb.connect(saved, read_only=True) as connection:
        assert rows(connection, "select skill from unlocked_by('algebra', 'fall', 'a')") == [("b",)]
        assert rows(connection, "select version, is_current from versions") == [(1, False), (2, True)]
        assert rows(connection, "select change, cause from changes") == [("added", "real change")]
        connection.execute(f"set variable published = '{moved}'")
        assert rows(connection, "select count(*) from all_pairs") == [(2,)]


def test_format_1_has_todays_columns_alone_and_beside_format_2(tmp_path, catalog):
    out = shutil.copytree(ROOT / "tests/pipeline/format_1", tmp_path / "published")
    sql = "select version, count(carry_over), (select count(*) from all_route) from all_pairs"
    sql += " group by 1 order by 1"
    assert [tuple(row.values()) for row in run_query(out, sql).to_pylist()] == [(1, 0, 0)]
    assert len(run_query(out, "from edges")) == 1
    assert not (out / "current").exists()

    mend(out)
    with catalog(out) as connection:
        assert rows(connection, sql) == [(1, 0, 0)]
    publish_graph(
        out, with_pair(complete_graph([("a", "b")]), "a", "b", carry_over=0.3, carry_over_error=0.1)
    )
    with catalog(out) as connection:
        assert rows(connection, sql) == [(1, 0, 0), (2, 1, 0)]
        assert rows(connection, "select count(carry_over) from course_history('pairs', 'algebra')") == [(1,)]
        assert len(rows(connection, "from version_changes('algebra', 'fall', 1, 2)")) == 2


def test_the_oldest_duckdb_gives_the_same_answers(algebra):
    from tests.project.test_manual import blocks

    queries = [block.text for block in blocks("sql") if block.page == "analysts.md"]
    assert queries
    oldest = ROOT / "build/oldest-duckdb"
    require(oldest.is_dir(), "DuckDB 1.1 is absent; `.ci/run` installs it")
    script = """
import duckdb, json, sys
connection = duckdb.connect(config={"autoinstall_known_extensions": False})
connection.execute(open("catalog.sql").read())
views = connection.sql("select 'from ' || view_name from duckdb_views() where not internal").fetchall()
queries = [*sys.argv[1:], *(sql for (sql,) in views)]
print(json.dumps([duckdb.__version__, {sql: len(connection.sql(sql).fetchall()) for sql in queries}]))
"""
    command = [sys.executable, "-c", script, *queries]
    old, new = (
        json.loads(subprocess.check_output(command, cwd=algebra, env=os.environ | {"PYTHONPATH": path}))
        for path in (str(oldest), "")
    )
    assert old[0].startswith("1.1.")
    assert old[1] == new[1]


def test_a_null_term_is_the_courses_graph_in_every_macro(tmp_path, catalog):
    publish_graph(tmp_path, complete_graph([("a", "b")], "c"), "Maths I")
    for number, edges in enumerate(([("b", "c")], [("a", "b"), ("b", "c")])):
        publish_graph(tmp_path, complete_graph(edges, "a"), "Maths I", "", data=str(number))
    with catalog(tmp_path) as connection:
        assert rows(connection, "from prerequisites_of('Maths I', null, 'c')") == [("b", 1), ("a", 2)]
        assert rows(connection, "from unlocked_by('Maths I', null, 'b')") == [("c", 1)]
        changed = "select prerequisite, skill, change from {}"
        assert rows(connection, changed.format("version_changes('Maths I', null, 1, 2)")) == [
            ("a", "b", "added")
        ]
        assert rows(connection, changed.format("term_changes('Maths I', 'fall', null)")) == [
            ("b", "c", "added")
        ]
