"""The catalog's views of advice, run on graphs in memory, so that `advise` gives the same rows."""

import os
import threading
from functools import cache

import pyarrow as pa
from duckdb import DuckDBPyConnection

from prereqflow import db
from prereqflow.methods.decide import thresholds
from prereqflow.results.graph import SCHEMAS, Graph, arrow_table
from prereqflow.results.lookup import Row
from prereqflow.results.past import TermSkills

_ONE_AT_A_TIME = threading.Lock()


def advice_query(view: str) -> str:
    return db.query(
        f"advice/{view}",
        clear_order=thresholds.CLEAR_ORDER,
        firm=thresholds.FIRM_CONFIDENCE,
        interval=thresholds.INTERVAL,
        mean_noise=thresholds.MEAN_NOISE,
    )


def advice_rows(graph: Graph, *views: str) -> dict[str, list[Row]]:
    """By the name of each view's file, in the view's own order. `links` is always there."""
    tables = {
        name: _of_term("", arrow_table(getattr(graph, name), schema)) for name, schema in SCHEMAS.items()
    }
    return _rows(tables, ("links", *views))


def move_rows(*terms: TermSkills) -> list[Row]:
    """The view `term_moves`, of terms that are given oldest first."""
    skills = pa.concat_tables(_of_term(x.term, arrow_table(x.skills, SCHEMAS["skills"])) for x in terms)
    versions = [{"term": x.term, "term_start": place, "is_current": True} for place, x in enumerate(terms)]
    tables = {"skills": skills, "versions": pa.Table.from_pylist(versions)}
    return _rows(tables, ("skill_scores", "term_moves"))["term_moves"]


def _of_term(term: str, table: pa.Table) -> pa.Table:
    return table.add_column(0, "term", pa.repeat(term, len(table)))


def _rows(tables: dict[str, pa.Table], views: tuple[str, ...]) -> dict[str, list[Row]]:
    with _ONE_AT_A_TIME, _database(os.getpid(), views).cursor() as connection:
        for name, table in tables.items():
            connection.register(name, table)
        if not connection.execute("from duckdb_views() where not internal and not temporary").fetchall():
            connection.execute("".join(["begin;", *map(advice_query, views), "commit"]))
        return {view: connection.sql(f"from advice_{view}").to_arrow_table().to_pylist() for view in views}


@cache
def _database(_process: int, _views: tuple[str, ...]) -> DuckDBPyConnection:
    """It keeps the views and no rows. Starting DuckDB and making them would cost more than running them."""
    return db.connect().execute(
        "set preserve_insertion_order = true; set threads = 1; create macro graph_rows(table_name) as table "
        "select '' as course, 0 as version, * from query_table(table_name)"
    )
