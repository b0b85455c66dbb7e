"""The steps of each course term, rebuilt only when the rows that feed it have changed."""

from collections.abc import Iterator

from duckdb import DuckDBPyConnection

from prereqflow import db
from prereqflow.digests import code_digest, value_digest
from prereqflow.ingest.cache import Cache, Steps
from prereqflow.ingest.split import CourseTerm, Feed, ambiguous_dates, label_rows, values
from prereqflow.ingest.steps import measure_steps, workspace, write_steps
from prereqflow.progress import Progress
from prereqflow.settings.source import SourceSettings


def build_terms(
    feeds: dict[CourseTerm, Feed], source: SourceSettings, cache: Cache
) -> dict[CourseTerm, Steps]:
    keys = {
        name: value_digest(code_digest(), [(delivery.table.grain, part) for delivery, part in feed])
        for name, feed in feeds.items()
    }
    for key in keys.values():
        if not cache.refresh and key in cache.old.terms and cache.is_intact(cache.old.terms[key]):
            cache.new.terms[key] = cache.old.terms[key]
    if stale := {name: feeds[name] for name, key in keys.items() if key not in cache.new.terms}:
        earlier = {steps.path: steps for steps in cache.old.terms.values()}
        with workspace(cache.scratch / "terms") as connection:
            for name in _each_term(connection, stale, source, cache):
                _refuse_unknown_order(connection, stale[name])
                cache.new.terms[keys[name]] = _build_term(connection, name, stale[name], earlier, cache)
    return {name: cache.new.terms[key] for name, key in keys.items()}


def _each_term(
    connection: DuckDBPyConnection, feeds: dict[CourseTerm, Feed], source: SourceSettings, cache: Cache
) -> Iterator[CourseTerm]:
    """Set up `term_rows` and `deliveries` for each course term in turn, reading each table once."""
    deliveries = sorted({id(d): d for feed in feeds.values() for d, _ in feed}.values(), key=lambda d: d.age)
    numbers = {id(delivery): number for number, delivery in enumerate(deliveries)}
    label_rows(connection, source, [cache.folder / delivery.table.path for delivery in deliveries])
    if len(feeds) > 1:
        wanted = [(number, *name) for number, name in enumerate(feeds)]
        connection.execute(f"create table wanted (term_id, course, term) as {values(wanted)}")
        connection.execute(f"create table pending as {db.query('steps/pending')}")
    progress = Progress("ingest")
    for number, (name, feed) in enumerate(feeds.items()):
        progress.update(f"{number} of {len(feeds)} course terms")
        course, term = map(db.literal, name)
        rows = f"labelled where course = {course} and term = {term} and score is not null"
        if len(feeds) > 1:
            rows = f"pending where term_id = {number}"
        connection.execute(f"create or replace view term_rows as select * from {rows}")
        fed = [(numbers[id(delivery)], delivery.table.grain, part.has_clock) for delivery, part in feed]
        connection.execute(f"create or replace view deliveries (delivery, grain, has_clock) as {values(fed)}")
        yield name


def _refuse_unknown_order(connection: DuckDBPyConnection, feed: Feed) -> None:
    ambiguous = [delivery for delivery, part in feed if part.has_ambiguous_dates]
    if ambiguous and connection.execute(db.query("steps/order_in_doubt")).fetchall()[0][0]:
        raise ambiguous_dates(ambiguous[0], "the order of its rows")


def _build_term(
    connection: DuckDBPyConnection, name: CourseTerm, feed: Feed, earlier: dict[str, Steps], cache: Cache
) -> Steps:
    written = cache.scratch / "steps.parquet"
    (delivery, part), *others = feed
    is_whole_file = not others and len(delivery.table.parts) == 1 and part.graded == part.rows
    left_out = write_steps(connection, written, cache.folder / delivery.table.path if is_whole_file else None)
    _, digest = measure_steps(connection, written)
    # Named by content, so that a run which still reads the old steps is never handed other ones.
    path = f"terms/{value_digest(name, digest)[:32]}.parquet"
    if not (path in earlier and cache.is_intact(earlier[path])):
        written.replace(cache.folder / path)
    return Steps(path=path, sha256=cache.digest(cache.folder / path), digest=digest, rows_left_out=left_out)
