"""Invented logs, and short ways to read what became of them."""

import textwrap

import pyarrow.parquet as pq

from prereqflow import db
from prereqflow.settings.source import SourceSettings
from prereqflow.sources import ingest


def write(path, text):
    """Write an indented block of CSV."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"))
    return path


def run(folder, *paths, **settings):
    """Ingest `paths`, or else the folder `logs`, into the folder `private`."""
    source = SourceSettings(paths=paths or [folder / "logs"], **settings)
    write(folder / "private/CACHEDIR.TAG", "")
    return ingest(source, folder / "private")


def with_skill_lists(table):
    return [row | {"skills": row["skills"].split("\t") if row["skills"] else []} for row in table.to_pylist()]


def steps_of(term, columns="student problem score"):
    """The steps of a course term, after a check that each of its rows is accounted for."""
    rows = with_skill_lists(pq.read_table(term.path))
    assert term.rows - sum(term.rows_left_out.values()) == len(rows)
    assert term.rows == sum(item.rows for item in term.inputs)
    return sorted((tuple(row[column] for column in columns.split()) for row in rows), key=repr)


def everything_in(folder):
    """The text of every file under a folder, with Parquet unpacked."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    return "\n".join(
        str(pq.read_table(path).to_pylist()) if path.suffix == ".parquet" else path.read_text("latin-1")
        for path in files
    )


def select(database, sql):
    with db.workspace(database, database, read_only=True) as connection:
        return connection.execute(sql).fetchall()
