"""From a source to the steps of each of its course terms, redoing only what has changed."""

import glob
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from prereqflow import db
from prereqflow.digests import code_digest, value_digest
from prereqflow.errors import DataError, TooLittleData
from prereqflow.ingest.cache import Cache, Part, Steps, remove
from prereqflow.ingest.deliveries import Delivery, stage_source
from prereqflow.ingest.result import Ingested, TermSteps
from prereqflow.ingest.split import DEFAULT_NAME, count_parts, each_term, label_rows
from prereqflow.ingest.steps import DELIVERED_TWICE, measure_steps, workspace, write_steps
from prereqflow.progress import Progress
from prereqflow.settings.source import SourceSettings
from prereqflow.store.manifest import Input

__all__ = ["DEFAULT_NAME", "ingest", "merge_terms"]

# What feeds each course term, oldest delivery first.
_Feed = list[tuple[Delivery, Part]]
_Feeds = dict[tuple[str, str], _Feed]

# Without a calendar, a term is taken to be over once its log has been silent for this long.
_SILENCE = timedelta(days=30)


def ingest(
    source: SourceSettings,
    folder: Path,
    *,
    refresh: bool = False,
    secret: Callable[[str], str] | None = None,
) -> Ingested:
    """Read a source into `folder`, which is its own, persists between runs, and is locked by the caller.

    `secret` gives the value of a Prefect Secret block by its name.
    """
    cache = Cache(folder.absolute(), refresh)
    try:
        deliveries = stage_source(source, cache, secret)
        _split(deliveries, source, cache)
        deliveries.sort(key=_age)
        feeds: _Feeds = defaultdict(list)
        for delivery in deliveries:
            for part in delivery.table.parts:
                if part.term is not None:
                    feeds[part.course, part.term].append((delivery, part))
        steps = _build_steps(feeds, deliveries, source, cache)
        cache.save()
    finally:
        remove(cache.scratch)

    unplaced = _rows_in_no_term(deliveries)
    if not feeds:
        counts = ", ".join(f"{rows:,} rows {reason}" for reason, rows in unplaced.items())
        if source.calendar and counts:
            raise DataError(f"no row of {deliveries[0].name} is in a term ({counts}); check the calendar")
        raise TooLittleData("the source holds no rows")
    terms = [_describe(name, feeds[name], steps[name], source, cache.folder) for name in sorted(feeds)]
    return Ingested(terms, unplaced, cached=not any(delivery.was_parsed for delivery in deliveries))


def merge_terms(parts: list[TermSteps], path: Path) -> TermSteps:
    """One course term from several sources. Equal steps count once, and no source corrects another."""
    if len(parts) == 1:
        return parts[0]
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    with workspace(path) as connection:
        copy = f"copy ({db.query('steps/merged')}) to {db.literal(partial)} (format parquet)"
        connection.execute(copy, {"paths": [glob.escape(str(part.path)) for part in parts]})
        steps, digest = measure_steps(connection, partial)
    partial.replace(path)

    rows = sum(part.rows for part in parts)
    left_out = sum((Counter(part.rows_left_out) for part in parts), Counter[str]())
    left_out[DELIVERED_TWICE] += rows - left_out.total() - steps
    known = [part.in_progress for part in parts if part.in_progress is not None]
    inputs = sorted(
        (item for part in parts for item in part.inputs), key=lambda item: (item.name, item.sha256)
    )
    in_progress = any(known) if known else None
    return TermSteps(parts[0].course, parts[0].term, path, digest, inputs, rows, dict(+left_out), in_progress)


def _split(deliveries: list[Delivery], source: SourceSettings, cache: Cache) -> None:
    """Count the parts of each table that is new, or was split under other settings."""
    key = value_digest(source.course, source.term, source.calendar)
    tables = {
        delivery.table.path: delivery.table for delivery in deliveries if delivery.table.split_key != key
    }
    if tables:
        with workspace(cache.scratch / "steps") as connection:
            for table in tables.values():
                label_rows(connection, source, [cache.folder / table.path])
                table.parts, table.split_key = count_parts(connection), key
    for delivery in deliveries:
        if any(part.is_in_doubt for part in delivery.table.parts):
            raise _ambiguous_dates(delivery, "the term of its rows")


def _ambiguous_dates(delivery: Delivery, stake: str) -> DataError:
    return DataError(
        f"the dates in {delivery.name} could be day-first or month-first, and that decides {stake}; "
        'set date_order = "day-first" or "month-first"'
    )


def _age(delivery: Delivery) -> tuple[int, datetime, int, str]:
    """The file modified last corrects the others. Ties go to the one that reaches furthest, then the longest."""
    parts = delivery.table.parts
    latest = max((part.latest for part in parts if part.latest), default=datetime.min)
    return delivery.modified_ns, latest, sum(part.rows for part in parts), delivery.sha256


def _build_steps(
    feeds: _Feeds, deliveries: list[Delivery], source: SourceSettings, cache: Cache
) -> dict[tuple[str, str], Steps]:
    keys = {
        name: value_digest(code_digest(), [(delivery.table.grain, part) for delivery, part in feed])
        for name, feed in feeds.items()
    }
    for key in keys.values():
        if not cache.refresh and key in cache.old.terms and cache.is_intact(cache.old.terms[key]):
            cache.new.terms[key] = cache.old.terms[key]
    stale = sorted(name for name, key in keys.items() if key not in cache.new.terms)
    if stale:
        needed = {delivery.table.path for name in stale for delivery, _ in feeds[name]}
        tables = [delivery.table for delivery in deliveries if delivery.table.path in needed]
        number = {table.path: [i for i, other in enumerate(tables) if other is table] for table in tables}
        earlier = {steps.path: steps for steps in cache.old.terms.values()}
        progress = Progress("steps")
        with workspace(cache.scratch / "steps") as connection:
            label_rows(connection, source, [cache.folder / table.path for table in tables])
            for done, name in enumerate(each_term(connection, stale)):
                progress.update(f"{done} of {len(stale)} course terms")
                ambiguous = [delivery for delivery, part in feeds[name] if part.has_ambiguous_dates]
                if ambiguous and connection.execute(db.query("steps/order_in_doubt")).fetchall()[0][0]:
                    raise _ambiguous_dates(ambiguous[0], "the order of its rows")
                fed = {(i, d.table.grain, p.has_clock) for d, p in feeds[name] for i in number[d.table.path]}
                connection.execute(
                    "create or replace table deliveries as "
                    "select unnest(?) as delivery, unnest(?) as grain, unnest(?) as has_clock",
                    list(map(list, zip(*fed, strict=True))),
                )
                written = cache.scratch / "steps.parquet"
                left_out = write_steps(connection, written)
                _, digest = measure_steps(connection, written)
                path = f"terms/{value_digest(name, digest)[:32]}.parquet"
                if not (path in earlier and cache.is_intact(earlier[path])):
                    written.replace(cache.folder / path)
                sha256 = cache.digest(cache.folder / path)
                cache.new.terms[keys[name]] = Steps(
                    path=path, sha256=sha256, digest=digest, rows_left_out=left_out
                )
    return {name: cache.new.terms[key] for name, key in keys.items()}


def _feeds_one_term(delivery: Delivery) -> bool:
    """A bad row has no course or term, so it is charged to one only if its table feeds no other."""
    return sum(part.term is not None for part in delivery.table.parts) == 1


def _rows_in_no_term(deliveries: list[Delivery]) -> dict[str, int]:
    left_out: Counter[str] = Counter()
    for delivery in deliveries:
        if not _feeds_one_term(delivery):
            left_out.update(delivery.table.rows_left_out)
        for part in delivery.table.parts:
            if part.term is None:
                left_out["outside every term"] += part.timed
                left_out["without a time to place in a term"] += part.rows - part.timed
    return dict(+left_out)


def _describe(
    name: tuple[str, str], feed: _Feed, steps: Steps, source: SourceSettings, folder: Path
) -> TermSteps:
    inputs, left_out = [], Counter[str]()
    for delivery, part in sorted(feed, key=lambda fed: (fed[0].name, fed[0].sha256)):
        bad = delivery.table.rows_left_out if _feeds_one_term(delivery) else {}
        left_out.update(bad)
        rows = part.rows + sum(bad.values())
        inputs.append(
            Input(name=delivery.name, format=delivery.table.format, sha256=delivery.sha256, rows=rows)
        )
    left_out["not graded"] += sum(part.rows - part.graded for _, part in feed)
    left_out.update(steps.rows_left_out)
    rows = sum(item.rows for item in inputs)
    in_progress = _is_in_progress(name[1], feed, source)
    return TermSteps(*name, folder / steps.path, steps.digest, inputs, rows, dict(+left_out), in_progress)


def _is_in_progress(term: str, feed: _Feed, source: SourceSettings) -> bool | None:
    now = datetime.now(ZoneInfo(source.time_zone)).replace(tzinfo=None)
    if ends := [entry.end for entry in source.calendar if entry.term == term]:
        return now.date() <= max(ends)
    times = [part.latest for _, part in feed if part.latest]
    return now - max(times) < _SILENCE if times else None
