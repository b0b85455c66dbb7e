"""Building many course terms: in this process, in a pool of processes, or on a Dask cluster."""

import gc
import multiprocessing
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import partial
from typing import Any

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import PrefectHTTPStatusError
from prefect.futures import PrefectFuture
from prefect.task_runners import ProcessPoolTaskRunner, TaskRunner

from prereqflow import db, s3
from prereqflow.errors import PrereqflowError, UsageError
from prereqflow.pipeline.faults import private_faults
from prereqflow.pipeline.job import Job
from prereqflow.pipeline.outcome import Outcome
from prereqflow.progress import is_shown, show_progress
from prereqflow.settings.operations import ExecutionSettings

Build = Callable[[Job], Outcome]

_BYTES_A_WORKER = 3 * 1024**3
# After a fault of Prefect's server. Stages are cached and publishing adds nothing twice, so little is redone.
_SERVER_WAITS = (1, 10)
_DIED = "the process that built it died, most often for lack of memory"
_TOO_SLOW = "it ran out of time; raise execution.term_minutes"


def fan_out(build: Build, jobs: list[Job], execution: ExecutionSettings) -> list[Outcome]:
    """An outcome for every job, whatever happens to the others."""
    attempt = _attempt.with_options(timeout_seconds=60 * execution.term_minutes)
    if jobs and execution.dask_address:
        return _on_dask(attempt, build, jobs, execution.dask_address)
    if len(jobs) <= 1:
        return [_outcome(job, partial(attempt, build, job)) for job in jobs]
    cores, memory = db.machine()
    workers = min(execution.workers or max(1, min(cores, memory // _BYTES_A_WORKER)), len(jobs))
    # Largest first, so that the night does not end on one long course term.
    largest_first = sorted(jobs, key=lambda job: -job.steps.rows)
    return _in_processes(attempt, build, largest_first, workers, max(1, cores // workers))


@task(name="course term", task_run_name="{job.title}", cache_policy=NO_CACHE, persist_result=False)
def _attempt(build: Build, job: Job) -> Outcome:
    s3.set_waits(job.waits)
    try:
        with private_faults("building", job.folder / "flow-error.log"), job.claimed():
            for seconds in _SERVER_WAITS:
                try:
                    return build(job)
                except PrefectHTTPStatusError as error:
                    if not error.response.is_server_error:
                        raise
                time.sleep(seconds)
            return build(job)
    except PrereqflowError as error:
        return Outcome.failure(job.course, job.term, error)


def _outcome(job: Job, result: Callable[[], Outcome]) -> Outcome:
    try:
        return result()
    except TimeoutError:
        return _failure(job, _TOO_SLOW)


def _failure(job: Job, why: str) -> Outcome:
    return Outcome.failure(job.course, job.term, PrereqflowError(why))


def _submit(
    runner: TaskRunner[Any], attempt: Task, build: Build, jobs: list[Job]
) -> list[PrefectFuture[Outcome]]:
    return [runner.submit(attempt, {"build": build, "job": job}) for job in jobs]


def _in_processes(attempt: Task, build: Build, jobs: list[Job], workers: int, threads: int) -> list[Outcome]:
    outcomes = []
    while jobs:
        lost = []
        with ProcessPoolTaskRunner(
            workers, initializer=_start_worker, initargs=(threads, is_shown())
        ) as runner:
            for job, future in zip(jobs, _submit(runner, attempt, build, jobs), strict=True):
                try:
                    outcomes.append(_outcome(job, future.result))
                except BrokenProcessPool:
                    lost.append(job)
        # One death breaks the whole pool. The jobs that were running are tried alone to find the cause.
        suspects, jobs = lost[:workers], lost[workers:]
        for job in suspects:
            outcomes += (
                _in_processes(attempt, build, [job], 1, threads) if workers > 1 else [_failure(job, _DIED)]
            )
    return outcomes


def _start_worker(threads: int, progress: bool) -> None:
    gc.set_threshold(100_000)  # Collecting what Prefect and pandas load would slow the start.
    db.limit_threads(threads)
    if progress:
        show_progress()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A worker that outlived a killed run would keep its course term locked."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _on_dask(attempt: Task, build: Build, jobs: list[Job], address: str) -> list[Outcome]:
    try:
        from distributed import KilledWorker
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise UsageError("execution.dask_address needs the dask extra: pip install '.[dask]'") from None

    outcomes: list[Outcome] = []
    # Dask reports a lost scheduler as a closed connection or as cancelled work, whichever comes first.
    with suppress(OSError, CancelledError), DaskTaskRunner(address=address) as runner:
        runner.client.wait_for_workers(1, timeout=300)
        # Dask itself moves a lost worker's jobs to another, and gives up on one that kills several.
        for job, future in zip(jobs, _submit(runner, attempt, build, jobs), strict=True):
            try:
                outcomes.append(_outcome(job, future.result))
            except KilledWorker:
                outcomes.append(_failure(job, _DIED))
    lost = f"no Dask scheduler with a worker answers at {address}; start them and run again"
    return outcomes + [_failure(job, lost) for job in jobs[len(outcomes) :]]
