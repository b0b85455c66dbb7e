"""The tasks that come before and after the course terms of a run."""

import logging
from contextlib import AbstractContextManager
from typing import Any, cast

from prefect import Task, task
from prefect.blocks.system import Secret
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun

from prereqflow.errors import PrereqflowError, TransientError, UsageError
from prereqflow.files import make_private
from prereqflow.pipeline import reading
from prereqflow.pipeline.courses import plan_courses
from prereqflow.pipeline.faults import private_faults
from prereqflow.pipeline.outcome import Outcome, RunFailed
from prereqflow.pipeline.plan import Plan, plan_jobs
from prereqflow.pipeline.run import Run, Source, prepare_run
from prereqflow.pipeline.supply import Reading
from prereqflow.progress import heartbeat
from prereqflow.store.delivery import deliver_tables
from prereqflow.store.publish import mend
from prereqflow.store.querying import flat_tables
from prereqflow.tasks.caching import run_cached
from prereqflow.tasks.reporting import attach_outcomes, say

__all__ = [
    "Outcome",
    "conclude",
    "deliver",
    "holding_sources",
    "plan",
    "plan_course_graphs",
    "prepare_run",
    "read_sources",
]


def holding_sources(run: Run) -> AbstractContextManager[None]:
    return run.private.holding_sources([source.key for source in run.needed_sources])


def read_sources(run: Run) -> list[Reading]:
    """Ingest each source that the run needs. One that fails does not stop the others."""
    return [_read(run, source) for source in run.needed_sources]


def _read(run: Run, source: Source) -> Reading:
    folder = run.private.source_folder(source.key)

    @task(name="source", task_run_name="source", **_retried(run))
    def attempt() -> str:
        with private_faults(source.label, folder / "error.log"):
            with heartbeat("settling"):
                reading.wait_until_still(source, run.settle_seconds)
            entry = reading.source_entry(run, source)
            refresh = reading.must_read_again(run, source, entry)
            run_cached(entry, lambda: reading.read_source(run, source, entry, _secret), refresh=refresh)
            return entry.folder.name

    try:
        name = attempt()
        ingested = reading.load_ingested(run.private.source_rows(source.key) / name)
    except PrereqflowError as error:
        return Reading(source, error)
    finally:
        make_private(folder)
    if ingested.description:
        say("reading", f"{source.label}: {ingested.description}")
    for reason, rows in ingested.rows_left_out.items():
        say("ingest", f"{source.label}: {rows:,} rows are in no course term: {reason}", level=logging.WARNING)
    return Reading(source, ingested)


def _retried(run: Run) -> dict[str, Any]:
    execution = run.settings.execution
    return {
        "cache_policy": NO_CACHE,
        "persist_result": False,
        "retries": execution.retries,
        "retry_delay_seconds": [execution.retry_seconds * 2**n for n in range(execution.retries)] or 0,
        "retry_condition_fn": _may_pass,
    }


def _may_pass(failed: Task, _run: TaskRun, state: State) -> bool:
    if isinstance(state.data, TransientError):
        say(
            "ingest" if failed.name == "source" else failed.name,
            f"{state.data}; trying again",
            level=logging.WARNING,
        )
    return isinstance(state.data, TransientError)


def _secret(name: str) -> str:
    try:
        return str(cast(Secret, Secret.load(name)).get())
    except ValueError:
        raise UsageError(f"the Prefect server has no Secret block named {name}") from None


def plan(run: Run, readings: list[Reading]) -> Plan:
    with private_faults("planning", run.settings.work / "error.log"):
        return plan_jobs(run, readings)


def plan_course_graphs(run: Run, terms: Plan, outcomes: list[Outcome]) -> Plan:
    with private_faults("planning", run.settings.work / "error.log"):
        return plan_courses(run, terms, outcomes)


def deliver(run: Run) -> list[Outcome]:
    """Bring the listings and the destination up to the versions. A failure is one more outcome."""
    settings = run.settings

    @task(name="deliver", task_run_name="deliver", **_retried(run))
    def to_destination() -> None:
        with private_faults("delivering", settings.work / "error.log"):
            written = deliver_tables(flat_tables(settings.out), settings.destination, _secret)
        say("deliver", f"{written} tables written" if written else "the destination is up to date")

    try:
        with private_faults("listing", settings.work / "error.log"):
            is_published = not run.dry_run and mend(settings.out)
        if is_published and settings.destination.is_set:
            to_destination()
    except PrereqflowError as error:
        return [Outcome.failure("delivery", "-", error)]
    return []


def conclude(outcomes: list[Outcome]) -> list[Outcome]:
    """Record the table of outcomes, and fail the run if any course term failed."""
    outcomes = sorted(outcomes, key=lambda outcome: (outcome.course, not outcome.term, outcome.term))
    attach_outcomes(outcomes)
    if any(outcome.exit_code for outcome in outcomes):
        raise RunFailed(outcomes)
    return outcomes
