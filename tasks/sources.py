"""The tasks that come before and after the course terms of a run."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, cast

from prefect import Task, task
from prefect.blocks.system import Secret
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun

from prereqflow.errors import PrereqflowError, TransientError, UsageError
from prereqflow.files import make_private
from prereqflow.pipeline import ending, reading
from prereqflow.pipeline.courses import plan_courses
from prereqflow.pipeline.faults import private_faults
from prereqflow.pipeline.feeds import SourceResult
from prereqflow.pipeline.outcome import Outcome, RunFailed
from prereqflow.pipeline.plan import Plan, plan_jobs
from prereqflow.pipeline.run import Run, Source, prepare_run
from prereqflow.progress import heartbeat
from prereqflow.store.flat import Key
from prereqflow.store.publish import mend
from prereqflow.tasks.caching import run_cached
from prereqflow.tasks.reporting import attach_outcomes, say

__all__ = [
    "Outcome",
    "conclude",
    "deliver",
    "holding_sources",
    "known_versions",
    "plan",
    "plan_course_graphs",
    "prepare_run",
    "read_sources",
]


def holding_sources(run: Run) -> AbstractContextManager[None]:
    return run.private.holding_sources([source.key for source in run.needed_sources])


def read_sources(run: Run) -> list[SourceResult]:
    """Ingest each source that the run needs. One that fails does not stop the others."""
    return [_read(run, source) for source in run.needed_sources]


def _read(run: Run, source: Source) -> SourceResult:
    folder = run.private.source_folder(source.key)

    @task(name="source", task_run_name="source", **_retried(run))
    def attempt() -> str:
        with private_faults(source.label, folder / "error.log"):
            with heartbeat("settling"):
                reading.wait_until_still(source, run.settle_seconds)
            with heartbeat("ingest"):
                state = reading.look_at(run, source, _secret)
            with reading.replacing(state):
                work = partial(reading.read_source, source, state, _secret)
                return run_cached(state.entry, work, refresh=not state.is_current).name

    try:
        name = attempt()
        ingested = reading.load_ingested(run.private.source_rows(source.key) / name)
    except PrereqflowError as error:
        return SourceResult(source, error)
    finally:
        make_private(folder)
    for stage, line, level in reading.notes(source, ingested):
        say(stage, line, level=level)
    return SourceResult(source, ingested)


def _retried(run: Run) -> dict[str, Any]:
    execution = run.settings.execution
    return {
        "cache_policy": NO_CACHE,
        "persist_result": False,
        "retries": execution.retries,
        "retry_delay_seconds": execution.waits or 0,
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


def plan(run: Run, results: list[SourceResult]) -> Plan:
    with private_faults("planning", run.settings.work / "error.log"):
        return plan_jobs(run, results)


def plan_course_graphs(run: Run, terms: Plan, outcomes: list[Outcome]) -> Plan:
    with private_faults("planning", run.settings.work / "error.log"):
        return plan_courses(run, terms, outcomes)


def known_versions(run: Run) -> set[Key]:
    with private_faults("planning", run.settings.work / "error.log"):
        return ending.listed_versions(run.settings.out)


def deliver(run: Run, outcomes: list[Outcome], known: set[Key]) -> list[Outcome]:
    """Bring the listings and the destination up to the versions. A failure is one more outcome."""
    if run.dry_run:
        return outcomes
    settings, outcomes = run.settings, ending.with_news(outcomes, known)

    @task(name="deliver", task_run_name="deliver", **_retried(run))
    def attempt(deliver: Callable[[], str]) -> None:
        with private_faults("delivering", settings.work / "error.log"):
            say("deliver", deliver())

    try:
        with private_faults("listing", settings.work / "error.log"):
            mend(settings.out)
        for each in ending.deliveries(run, outcomes, _secret):
            attempt(each)
    except PrereqflowError as error:
        return [*outcomes, Outcome.failure("delivery", "-", error)]
    return outcomes


def conclude(outcomes: list[Outcome]) -> list[Outcome]:
    """Record the table of outcomes, and fail the run if any course term failed."""
    outcomes = ending.in_order(outcomes)
    attach_outcomes(outcomes)
    if any(outcome.exit_code for outcome in outcomes):
        raise RunFailed(outcomes)
    return outcomes
