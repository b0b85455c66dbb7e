"""The end of a run, or of a decision: the listings and the destination are brought up to the versions."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import pyarrow as pa

from prereqflow.errors import PrereqflowError, UsageError
from prereqflow.locations import Location
from prereqflow.pipeline.outcome import Outcome, Status
from prereqflow.pipeline.run import Run
from prereqflow.pipeline.students import deliver_students
from prereqflow.results.manifest import ALL_TERMS
from prereqflow.settings.load import is_trial, load_settings
from prereqflow.store import storage
from prereqflow.store.current import listed_pointers
from prereqflow.store.delivered import RUNS
from prereqflow.store.delivery import deliver_tables
from prereqflow.store.flat import Key, flat_name
from prereqflow.store.ledger import Secrets
from prereqflow.store.querying import flat_tables
from prereqflow.store.schemas import VERSION_TABLES


def listed_versions(out: Location) -> set[Key]:
    """Those that a finished run has made known. The lists of versions are the last thing that it writes."""
    tables = [storage.parse_parquet(storage.read(out / flat_name(table))) for table in VERSION_TABLES]
    rows = [row for table in tables if table for row in table.select(table.column_names[:3]).to_pylist()]
    keys = {(row["course"], row.get("term", ALL_TERMS), row["version"]) for row in rows}
    return keys or {(*names, pointer.version) for names, pointer in (listed_pointers(out) or {}).items()}


def with_news(outcomes: list[Outcome], known: set[Key]) -> list[Outcome]:
    """A version that was written by a run which never got to say so is this run's news."""
    return [
        replace(outcome, status=Status.PUBLISHED, detail="written by a run that had not finished")
        if outcome.status is Status.UNCHANGED
        and not outcome.detail
        and (outcome.course, outcome.term, outcome.version) not in known
        else outcome
        for outcome in outcomes
    ]


def in_order(outcomes: list[Outcome]) -> list[Outcome]:
    return sorted(outcomes, key=lambda outcome: (outcome.course, not outcome.term, outcome.term))


def deliveries(run: Run, outcomes: list[Outcome], secret: Secrets) -> list[Callable[[], str]]:
    """Each says what it did. The analysts' comes first, so that their schema is known as theirs."""
    settings = run.settings
    found: list[Callable[[], str]] = []
    if settings.destination.is_set:
        found.append(partial(_deliver_run, run, outcomes, secret))
    if settings.private_destination.is_set:
        found.append(partial(deliver_students, run, secret))
    return [lambda: "nothing, since --out is not the settings' folder"] if found and run.is_trial else found


def _deliver_run(run: Run, outcomes: list[Outcome], secret: Secrets) -> str:
    """An outcome's detail is left out: it may name a student's file."""
    flat, now = flat_tables(run.settings.out), datetime.now(UTC).replace(tzinfo=None)
    in_force = {pointer.names: pointer.version for pointer in flat.pointers}
    shared = {"run_id": run.id, "started_at": run.started_at.replace(tzinfo=None), "finished_at": now}
    # Two sources that failed may both stand for one course term.
    last = {(o.course, o.term): o for o in sorted(outcomes, key=lambda outcome: outcome.exit_code)}
    rows = [
        {"course": course, "term": term or None, "status": str(outcome.status), **shared}
        | {"succeeded": not outcome.exit_code, "version": in_force.get((course, term))}
        for (course, term), outcome in last.items()
    ]
    written = deliver_tables(flat, run.settings.destination, secret, pa.Table.from_pylist(rows, RUNS.schema))
    return f"{written} tables written" if written else "the destination is up to date"


def deliver_decision(config: Path | None, out: Path | None) -> str | None:
    """What became of the destination after a rollback or a retirement, which stands in any case."""
    settings = load_settings(config, {"out": out})
    if not settings.destination.is_set or is_trial(config, out):
        return None
    try:
        deliver_tables(flat_tables(settings.out), settings.destination, no_secret)
    except PrereqflowError as error:
        return f"The destination is out of date until the next run: {error}"
    return "The destination is up to date."


def no_secret(name: str) -> str:
    raise UsageError(f"only a run can read the Secret block {name}")
