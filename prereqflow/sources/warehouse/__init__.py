"""A query's result, streamed from a database into a private Parquet file of text."""

import os
import re
import time
from collections.abc import Callable
from contextlib import closing
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from prereqflow import db
from prereqflow.digests import value_digest
from prereqflow.errors import TooLittleData, UsageError
from prereqflow.progress import Progress
from prereqflow.settings.source import SourceSettings
from prereqflow.sources.table import as_text
from prereqflow.sources.warehouse import drivers, faults

# Strings, quoted names, comments and casts are matched first, so that a `:term` in them stays as it is.
_TOKEN = re.compile(r"""(?s)'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\$\$.*?\$\$|::|:(course|term)\b|(;)""")


def fetch(source: SourceSettings, folder: Path, secret: Callable[[str], str] | None) -> tuple[Path, str]:
    """The file of the whole result, and a digest of its rows in any order."""
    query = parse(source)
    path = write_rows(drivers.stream(address_of(source, secret), query, folder), folder, query.seconds)
    with db.workspace(path) as connection:
        checksum = connection.sql(f"select sum(hash(r))::varchar from {db.scan([path])} as r").fetchall()
    return path, value_digest(checksum)


def write_rows(results: drivers.Batches, folder: Path, seconds: float) -> Path:
    path, deadline = folder / "query", time.monotonic() + seconds
    with closing(results):
        batches = (pa.record_batch([*map(as_text, cells)], names=names) for names, cells in results)
        if (first := next(filter(len, batches), None)) is None:
            raise TooLittleData(
                "the query returned no rows; check its filters, and the source's course and term"
            )
        with pq.ParquetWriter(path, first.schema) as writer:
            progress, rows = Progress("ingest"), 0
            for batch in chain([first], batches):
                if time.monotonic() > deadline:
                    raise faults.too_slow()
                writer.write_batch(batch)
                progress.update(f"{(rows := rows + len(batch)):,} rows")
    return path


def parse(source: SourceSettings) -> drivers.Query:
    text, pieces, values, start = source.query or "", [], {}, 0
    for token in _TOKEN.finditer(text):
        if token[2]:
            # A second statement could follow a `commit` that ends the read-only transaction.
            if re.sub(r"(?s)--[^\n]*|/\*.*?\*/|[;\s]", "", text[token.start() :]):
                raise UsageError("the query holds several statements; give one select")
            text = text[: token.start()]
            break
        if name := token[1]:
            if not (value := getattr(source, name)):
                raise UsageError(f"the query uses :{name}, but its source sets no {name}")
            pieces += [text[start : token.start()], name]
            values[name], start = value, token.end()
    return drivers.Query([*pieces, text[start:]], values, source.query_seconds)


def address_of(source: SourceSettings, secret: Callable[[str], str] | None) -> str | Path:
    if source.database:
        return source.database
    if source.url_secret:
        if secret is None:
            raise UsageError("url_secret is read by Prefect, which is not running here; use url_env")
        return secret(source.url_secret).strip()
    if not (url := source.url or os.environ.get(source.url_env or "", "").strip()):
        raise UsageError(
            f"the environment variable {source.url_env} is not set; put the database's URL in it"
        )
    return url
