"""`catalog.sql`: the views and macros that analysts run in plain DuckDB."""

import glob
import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

import pyarrow as pa

from prereqflow import db
from prereqflow.locations import Location, S3Path
from prereqflow.results.advice_rows import advice_query
from prereqflow.store.flat import FlatTables
from prereqflow.store.schemas import TABLES, VERSION_TABLES, VERSIONS, Table

# Each comes after those that it uses.
_FILES = (
    "current_versions",
    "course_history",
    "course_current",
    "graph_rows",
    "reachable_from",
    "prerequisites_of",
    "unlocked_by",
    "ordered_pairs",
    "changes_between",
    "version_changes",
    "term_changes",
    "recurring_edges",
)
_PLUMBING = {
    "macro published_folder": "Where the views read. Change it with: set variable published = ...",
    "macro is_folder_of": "Whether a folder is that of a course or term.",
    "macro table published_current": "One of the flat tables.",
    "macro table published_history": "One table in every version.",
}
_DEFINITION = re.compile(r"^create or replace (view|macro) (\w+)", re.MULTILINE)


def catalog_sql(flat: FlatTables, current: Location | None = None) -> str:
    """The text of `catalog.sql`. `current` holds a `current/` to read in place of the folder's own."""
    formats = {(key[1] == "", row["format_version"]) for key, row in flat.versions.items()}
    # A glob must match a file, so a table that no version has is read from its empty flat file.
    stored = [
        table.name
        for table in TABLES
        if any(of_course == table.of_course and number >= table.first_format for of_course, number in formats)
    ]
    return _catalog_sql(_pattern(flat.out), current and _pattern(current), tuple(stored))


@cache
def _catalog_sql(folder: str, current: str | None, stored: tuple[str, ...]) -> str:
    # The others read `links`.
    views = sorted(
        (path.name for path in (files("prereqflow.sql") / "advice").iterdir()),
        key=lambda name: (name != "links.sql", name),
    )
    queries = [db.query(f"catalog/{name}") for name in _FILES]
    queries += [advice_query(name.removesuffix(".sql")) for name in views if name.endswith(".sql")]
    return "\n".join(
        [
            db.query("catalog/opening", folder=folder, current=current or "published_folder()"),
            *(view for table in (*VERSION_TABLES, *TABLES) for view in _views(table)),
            *map(_commented, queries),
            _column_comments("current_versions", VERSION_TABLES[0].schema.remove(3)),
            *(_commented(db.query(f"catalog/{name}")) for name in ("course_files", "version_rows")),
            db.query("catalog/closing", stored=list(stored)),
            *(f"comment on {on} is {db.literal(text)};" for on, text in _PLUMBING.items()),
        ]
    )


def _views(table: Table) -> Iterator[str]:
    whose = "course's graph over all its terms" if table.of_course else "course term"
    context = {"view": table.name, "whose": whose, "file": table.file}
    if table.columns is VERSIONS:
        definitions = {table.name: db.query("catalog/versions_view", **context)}
    else:
        folders = "courses/*" if table.of_course else "graphs/*/*"
        columns = ", ".join(f'"{name}"' for name in table.schema.names)
        definitions = {
            table.name: db.query("catalog/current_view", **context),
            f"all_{table.name}": db.query(
                "catalog/history_view", folders=folders, columns=columns, **context
            ),
        }
    return (_commented(text) + _column_comments(name, table.schema) for name, text in definitions.items())


def _commented(definition: str) -> str:
    """The opening line of a file becomes the comment that DuckDB shows."""
    [(kind, name)] = _DEFINITION.findall(definition)
    grain = db.literal(definition.partition("\n")[0].removeprefix("-- "))
    return f"{definition}comment on {'view' if kind == 'view' else 'macro table'} {name} is {grain};\n"


def _column_comments(view: str, schema: pa.Schema) -> str:
    comments = ((field.name, db.literal(field.metadata[b"comment"].decode())) for field in schema)
    return "".join(f'comment on column {view}."{name}" is {comment};\n' for name, comment in comments)


def _pattern(folder: Location) -> str:
    return db.literal(folder if isinstance(folder, S3Path) else glob.escape(str(folder.resolve())))
