"""DuckDB connections, and the queries in `sql/`."""

from functools import cache
from importlib.resources import files
from pathlib import Path

import duckdb
import jinja2


def connect(database: Path | None = None, *, spill: Path | None = None) -> duckdb.DuckDBPyConnection:
    """Open a database, in memory by default, that never downloads an extension.

    Work that outgrows memory goes to `spill`, which must be in the private folder. Without one, an
    in-memory database does not spill: DuckDB's default would put student rows in the current folder.
    """
    config: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "preserve_insertion_order": False,
    }
    if spill is not None or database is None:
        config["temp_directory"] = str(spill or "")
    connection = duckdb.connect(str(database or ":memory:"), config=config)
    connection.execute("set enable_progress_bar = false; set timezone = 'UTC'")
    return connection


def literal(text: object) -> str:
    """Quote text as a SQL string, for the places where DuckDB takes no bound parameter."""
    return "'" + str(text).replace("'", "''") + "'"


def query(name: str, **context: object) -> str:
    """The text of `sql/<name>.sql`. Values are bound as `$parameters`; `context` only shapes the query."""
    return _templates().get_template(f"{name}.sql").render(**context)


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(str(files("prereqflow.sql")))
    return jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, keep_trailing_newline=True)
