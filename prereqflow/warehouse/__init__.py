"""A query's result, streamed from a database into a private Parquet file."""

import os
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import pyarrow.parquet as pq

from prereqflow.errors import TooLittleData, UsageError
from prereqflow.progress import Progress
from prereqflow.settings.source import SourceSettings
from prereqflow.warehouse import files, postgres, sqlalchemy_url
from prereqflow.warehouse.statement import Batches, Statement


def fetch(source: SourceSettings, path: Path, secret: Callable[[str], str] | None = None) -> None:
    """Write the whole result to `path`, or raise and leave nothing there."""
    statement = Statement.parse(source.query or "", {"course": source.course, "term": source.term})
    try:
        with closing(_stream(source, statement, path.parent, secret)) as batches:
            _write(batches, path)
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def _stream(
    source: SourceSettings, statement: Statement, spill: Path, secret: Callable[[str], str] | None
) -> Batches:
    if source.database:
        return files.stream(source.database, statement, spill)
    url = _url(source, secret)
    scheme, _, address = url.partition("://")
    if scheme in ("postgresql", "postgres"):
        return postgres.stream(url, statement)
    if scheme.partition("+")[0] in ("sqlite", "duckdb"):
        return files.stream(Path(address.removeprefix("/").partition("?")[0]), statement, spill)
    return sqlalchemy_url.stream(url, statement)


def _url(source: SourceSettings, secret: Callable[[str], str] | None) -> str:
    if source.url_env:
        if url := os.environ.get(source.url_env, "").strip():
            return url
        raise UsageError(
            f"the environment variable {source.url_env} is not set; put the database's URL in it"
        )
    if source.url_secret:
        if secret is None:
            raise UsageError("url_secret is read by Prefect, which is not running here; use url_env")
        return secret(source.url_secret).strip()
    return source.url or ""


def _write(batches: Batches, path: Path) -> None:
    first = next((batch for batch in batches if batch.num_rows), None)
    if first is None:
        raise TooLittleData("the query returned no rows; check its filters, and the source's course and term")
    progress, rows = Progress("ingest"), first.num_rows
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_batch(first)
        for batch in batches:
            writer.write_batch(batch)
            rows += batch.num_rows
            progress.update(f"{rows:,} rows")
