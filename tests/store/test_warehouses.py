"""Delivering the published tables."""

import sqlite3
import uuid
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import duckdb
import pytest
import yaml

from prereqflow import discover
from prereqflow.errors import PrereqflowError, TransientError, UsageError
from prereqflow.settings.operations import DestinationSettings
from prereqflow.simulate.gradebook import transcript
from prereqflow.store import delivery
from prereqflow.store.dbt import dbt_sources
from prereqflow.store.decisions import Hold
from prereqflow.store.delivery import deliver_tables
from prereqflow.store.publish import set_hold
from prereqflow.store.querying import flat_tables, run_query
from tests.published import invented_graph, publish_graph, tutor_graph
from tests.sources.conftest import postgres  # noqa: F401

OUT = Path("published")
ONE, TWO = invented_graph([("a", "b")]), invented_graph([("a", "b"), ("b", "it's; --")])


@pytest.fixture(params=["duckdb", "sqlite", "postgresql", "postgresql+psycopg"])
def warehouse(request):
    """The destination's settings, and a function that runs SQL there."""
    if request.param.startswith("postgresql"):
        server, schema = request.getfixturevalue("postgres"), f"s{uuid.uuid4().hex}"
        server.execute(f"create schema {schema}")
        request.getfixturevalue("monkeypatch").setenv("WAREHOUSE", server.url(request.param))
        settings = DestinationSettings(url_env="WAREHOUSE", db_schema=schema)
        return settings, lambda sql: server.execute(sql.replace("prereqflow_", f"{schema}.prereqflow_"))
    path = Path(f"a b.{request.param}")

    def run(sql):
        opened = (
            duckdb.connect(path) if request.param == "duckdb" else sqlite3.connect(path, isolation_level=None)
        )
        with closing(opened) as connection:
            return connection.execute(sql).fetchall()

    return DestinationSettings(database=path), run


def test_a_delivery_is_whole_and_keeps_to_its_own_tables(warehouse):
    settings, run = warehouse

    def deliver():
        return deliver_tables(flat_tables(OUT), settings, None)

    publish_graph(OUT, ONE)
    run("create table prereqflow_skills as select 7 as theirs")
    with pytest.raises(UsageError, match="prereqflow_skills is not ours"):
        deliver()
    assert run("select * from prereqflow_skills") == [(7,)]
    run("drop table prereqflow_skills")
    assert deliver() > 10
    assert deliver() == 0

    publish_graph(OUT, TWO)
    run("drop table prereqflow_skills")
    run("create table prereqflow_skills (skill text check (skill = 'a'))")
    with pytest.raises(PrereqflowError, match="refused the tables"):
        deliver()
    assert run("select version, skill from prereqflow_edges") == [(1, "b")]

    run("drop table prereqflow_skills")
    run("alter table prereqflow_edges drop column confidence")
    deliver()
    assert run("select skill, confidence from prereqflow_edges order by 1") == [
        ("b", 0.97),
        ("it's; --", 0.97),
    ]
    assert run("select version from prereqflow_versions where is_current") == [(2,)]

    for table in ("edges", "all_edges"):
        run(f"delete from prereqflow_{table}")
    assert deliver() == 2
    assert run("select version from prereqflow_all_edges order by 1") == [(1,), (2,), (2,)]
    with pytest.raises(Exception, match=r"(?i)unique|duplicate"):
        run("insert into prereqflow_edges select * from prereqflow_edges")


def to_duckdb(out=OUT):
    return deliver_tables(flat_tables(out), DestinationSettings(database="w.duckdb"), None)


def in_duckdb(sql):
    with duckdb.connect("w.duckdb") as connection:
        return connection.execute(sql).fetchall()


def test_every_key_is_unique_in_graphs_that_fill_the_tables():
    grades, catalogue = transcript(seed=0, students=300)
    graph = discover(grades, transcript=True, reference=catalogue)
    skills = graph.skills.assign(
        merge_with=graph.skills["skill"].max(), merge_gain=0.1, split=True, split_gain=0.1
    )
    verdicts = ["fit", "mistagged"] * (len(skills) // 2)
    graph = replace(graph, skills=skills, exercises=graph.exercises.assign(tag_verdict=verdicts))
    for term in ("fall", "spring"):
        publish_graph(OUT, graph, term=term)
    settings = DestinationSettings(database=Path("whole.duckdb"))
    deliver_tables(flat_tables(OUT), settings, None)

    filled = set()
    with duckdb.connect("whole.duckdb") as connection:
        for table in yaml.safe_load(dbt_sources(settings))["sources"][0]["tables"]:
            rows = connection.table(table["identifier"]).df()
            assert not rows.duplicated(table["description"].rpartition("Key: ")[2][:-1].split(", ")).any(), (
                table["name"]
            )
            filled |= {table["name"]} if len(rows) else set()
    assert {"link_groups", "advice_regrouping", "advice_tag_verdicts", "advice_links"} <= filled


def test_a_second_folder_is_refused_and_a_moved_one_is_not():
    publish_graph(OUT, ONE)
    publish_graph(Path("other"), TWO)
    to_duckdb()

    with pytest.raises(UsageError, match="came from another published folder"):
        to_duckdb(Path("other"))
    assert in_duckdb("select count(*) from prereqflow_edges") == [(1,)]

    OUT.rename("moved")
    publish_graph(Path("moved"), TWO, data="later")
    assert to_duckdb(Path("moved"))
    in_duckdb("delete from prereqflow_deliveries where delivered_table = 'published folder'")
    assert to_duckdb(Path("other"))


def test_tables_that_an_earlier_release_delivered_are_taken_over():
    in_duckdb(
        "create table prereqflow_deliveries as select 'prereqflow_edges' as delivered_table, 'x' as digest"
    )
    in_duckdb("create table prereqflow_edges as select 'old' as course")
    publish_graph(OUT, ONE)

    to_duckdb()

    assert in_duckdb("select course, skill from prereqflow_edges") == [("algebra", "b")]


def test_postgres_gets_what_the_catalog_has_with_keys_comments_and_dbt_sources(postgres, monkeypatch):  # noqa: F811
    postgres.execute("create schema whole")
    monkeypatch.setenv("WAREHOUSE", postgres.url())
    settings = DestinationSettings(url_env="WAREHOUSE", db_schema="whole")
    sources = yaml.safe_load(dbt_sources(settings))["sources"][0]["tables"]
    names = {table["name"] for table in sources}
    assert {"advice_bottlenecks", "course_map", "all_edges", "runs"} <= names
    for night, term in enumerate(["fall", "fall", "spring", "fall"]):
        publish_graph(OUT, tutor_graph(20, sample=night), term=term, data=f"night {night}")
        if night:
            deliver_tables(flat_tables(OUT), settings, None)

    for table in sources:
        name = f"whole.{table['identifier']}"
        comments = postgres.execute(
            "select attname, col_description(attrelid, attnum) from pg_attribute "
            f"where attrelid = '{name}'::regclass and attnum > 0"
        )
        assert comments == [(column["name"], column["description"]) for column in table["columns"]]
        assert all(comment for _, comment in comments), name
        assert (
            postgres.execute(f"select 1 from pg_index where indrelid = '{name}'::regclass and indisunique")
            != []
        )
        if table["name"] != "runs":
            [(rows,)] = postgres.execute(f"select count(*) from {name}")
            assert rows == run_query(OUT, f"from {table['name']}").num_rows, name

    set_hold(OUT, None, "fall", Hold.RETIRED)
    deliver_tables(flat_tables(OUT), settings, None)
    assert postgres.execute("select distinct term from whole.prereqflow_all_edges") == [("spring",)]


@pytest.mark.parametrize("scheme", ["postgresql", "postgresql+psycopg"])
@pytest.mark.parametrize("moment", ["shape_of", "view_rows"])
def test_a_server_that_goes_down_in_a_delivery_is_a_fault_that_passes(postgres, monkeypatch, scheme, moment):  # noqa: F811
    def go_down(*arguments, work=getattr(delivery, moment)):  # noqa: B008
        others = "backend_type = 'client backend' and pid <> pg_backend_pid()"
        postgres.execute(f"select pg_terminate_backend(pid, 5000) from pg_stat_activity where {others}")
        return work(*arguments)

    publish_graph(OUT, ONE)
    monkeypatch.setenv("WAREHOUSE", postgres.url(scheme))
    monkeypatch.setattr(delivery, moment, go_down)

    with pytest.raises(TransientError):
        deliver_tables(flat_tables(OUT), DestinationSettings(url_env="WAREHOUSE", prefix="down_"), None)
