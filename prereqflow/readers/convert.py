"""From `source_rows`, which are text, to the view `checked_rows`: staged columns, and each row's fault."""

import logging

import duckdb

from prereqflow import db
from prereqflow.readers.dates import create_days
from prereqflow.readers.formats import WIDE
from prereqflow.readers.layout import Layout
from prereqflow.readers.lookups import create_lookup, distinct
from prereqflow.readers.q_matrix import QMatrix
from prereqflow.readers.scores import create_numbers, infer_scale
from prereqflow.readers.skills import split_skills
from prereqflow.readers.table import Table
from prereqflow.readers.text import MISSING, commonest_spellings, hierarchy_name, problem_name
from prereqflow.settings.reading import ReadSettings, ScoreScale

logger = logging.getLogger(__name__)


def convert(
    connection: duckdb.DuckDBPyConnection,
    table: Table,
    layout: Layout,
    q_matrix: QMatrix | None,
    settings: ReadSettings,
) -> None:
    """Build a chain of views, each of which reads one kind of cell with the help of a lookup table."""

    def add_view(name: str, **context: object) -> None:
        connection.execute(f"create or replace view {name}_rows as {db.query(f'staging/{name}', **context)}")

    [(float_students, float_exercises, odd_times)] = connection.sql(db.query("staging/profile")).fetchall()
    _create_names(connection, settings)
    if q_matrix:
        _create_q_matrix_tags(connection, q_matrix, table.name)
    else:
        cells = distinct(connection, "skill")
        skills = split_skills(cells, settings, table.name, free_form=layout.format.free_form)
        create_lookup(connection, "tags", skills.items(), cell="varchar", skills="varchar[]")
    add_view(
        "named",
        float_students=float_students,
        float_exercises=float_exercises,
        has_q_matrix=q_matrix is not None,
        by_step=q_matrix is not None and q_matrix.has_steps,
    )
    if odd_times:
        create_days(connection, table.name, settings.date_order)
    add_view("timed", odd_times=odd_times)
    create_numbers(connection)
    add_view("scored", has_maxima="max_score" in layout.columns)
    add_view("scaled", scale=_scale(connection, table, layout, settings))
    add_view("checked", is_transaction=layout.format.grain == "transaction")


def _scale(
    connection: duckdb.DuckDBPyConnection, table: Table, layout: Layout, settings: ReadSettings
) -> ScoreScale:
    if not layout.format.free_form:
        return 1.0
    # A per cent sign over one of a gradebook's columns may well be its weight.
    heading = "" if layout.format is WIDE else table.header[layout.columns["score"][0]]
    return settings.score_scale or infer_scale(connection, table.name, heading)


def _create_names(connection: duckdb.DuckDBPyConnection, settings: ReadSettings) -> None:
    """Make the tables `courses`, `terms` and `hierarchies`, which give each cell its one spelling."""
    names = {"hierarchies": {cell: hierarchy_name(cell) for cell in distinct(connection, "hierarchy")}}
    for column in ("course", "term"):
        cells = {cell: count for cell, count in distinct(connection, column).items() if cell not in MISSING}
        spellings = {cell: cell for cell in cells} if settings.match_case else commonest_spellings(cells)
        if all(name.removesuffix(".0").isdecimal() for name in spellings.values()):
            spellings = {cell: name.removesuffix(".0") for cell, name in spellings.items()}
        names[f"{column}s"] = spellings
    for table, spellings in names.items():
        create_lookup(connection, table, spellings.items(), cell="varchar", spelling="varchar")


def _create_q_matrix_tags(connection: duckdb.DuckDBPyConnection, q_matrix: QMatrix, name: str) -> None:
    """Make the table `tags` for each problem, or step, in the log. The Q-matrix's spelling of a name wins."""
    keys = connection.execute(db.query("staging/problems", by_step=q_matrix.has_steps)).fetchall()
    taken = {name for hierarchy, problem, _ in keys for name in (problem, problem_name(hierarchy, problem))}
    rows = []
    for hierarchy, problem, step in keys:
        found = q_matrix.find(problem, hierarchy, taken=taken) or q_matrix.find(problem, hierarchy)[:1]
        spelling = found[0] if found and not hierarchy else problem
        rows.append((hierarchy, problem, step, spelling, q_matrix.skills(found, step)))
    if rows and not any(skills for *_, skills in rows):
        logger.warning("no exercise of %s is in the Q-matrix %s", name, q_matrix.name)
    text_columns = dict.fromkeys(("hierarchy", "exercise", "step", "spelling"), "varchar")
    create_lookup(connection, "tags", rows, **text_columns, skills="varchar[]")
