"""Building many course terms: in this process, in a pool of processes, or on a Dask cluster."""

import multiprocessing
import os
import threading
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture
from prefect.task_runners import ProcessPoolTaskRunner, TaskRunner

from prereqflow import db
from prereqflow.errors import PrereqflowError, UsageError
from prereqflow.pipeline.faults import private_faults
from prereqflow.pipeline.job import Job
from prereqflow.pipeline.outcome import Outcome
from prereqflow.progress import is_shown, show_progress
from prereqflow.settings.operations import ExecutionSettings

Build = Callable[[Job], Outcome]

_BYTES_A_WORKER = 3 * 1024**3
_DIED = "the process that built it died, most often for lack of memory"


def fan_out(build: Build, jobs: list[Job], execution: ExecutionSettings) -> list[Outcome]:
    """An outcome for every job, whatever happens to the others."""
    if jobs and execution.dask_address:
        return _on_dask(build, jobs, execution.dask_address)
    if len(jobs) <= 1:
        return [_attempt(build, job) for job in jobs]
    cores, memory = db.machine()
    workers = min(execution.workers or max(1, min(cores, memory // _BYTES_A_WORKER)), len(jobs))
    # Largest first, so that the night does not end on one long course term.
    return _in_processes(
        build, sorted(jobs, key=lambda job: -job.steps.rows), workers, max(1, cores // workers)
    )


def _attempt(build: Build, job: Job) -> Outcome:
    try:
        with private_faults("building", job.folder / "flow-error.log"), job.claimed():
            return build(job)
    except PrereqflowError as error:
        return Outcome.failure(job.course, job.term, error)


_attempt_task = task(
    name="course term",
    task_run_name="{job.course} / {job.term}",
    cache_policy=NO_CACHE,
    persist_result=False,
)(_attempt)


def _submit(runner: TaskRunner[Any], build: Build, jobs: list[Job]) -> list[PrefectFuture[Outcome]]:
    return [runner.submit(_attempt_task, {"build": build, "job": job}) for job in jobs]


def _in_processes(build: Build, jobs: list[Job], workers: int, threads: int) -> list[Outcome]:
    outcomes = []
    while jobs:
        lost = []
        with ProcessPoolTaskRunner(
            workers, initializer=_start_worker, initargs=(threads, is_shown())
        ) as runner:
            for job, future in zip(jobs, _submit(runner, build, jobs), strict=True):
                try:
                    outcomes.append(future.result())
                except BrokenProcessPool:
                    lost.append(job)
        # One death breaks the whole pool. The jobs that were running are tried alone to find the cause.
        suspects, jobs = lost[:workers], lost[workers:]
        for job in suspects:
            died = [Outcome.failure(job.course, job.term, PrereqflowError(_DIED))]
            outcomes += _in_processes(build, [job], 1, threads) if workers > 1 else died
    return outcomes


def _start_worker(threads: int, progress: bool) -> None:
    db.limit_threads(threads)
    if progress:
        show_progress()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A worker that outlived a killed run would keep its course term locked."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _on_dask(build: Build, jobs: list[Job], address: str) -> list[Outcome]:
    try:
        from distributed import KilledWorker
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise UsageError("execution.dask_address needs the dask extra: pip install '.[dask]'") from None

    outcomes = []
    with DaskTaskRunner(address=address) as runner:
        try:
            runner.client.wait_for_workers(1, timeout=300)
        except OSError:
            raise PrereqflowError(f"no Dask scheduler with a worker answers at {address}") from None
        # Dask itself moves a lost worker's jobs to another, and gives up on one that kills several.
        for job, future in zip(jobs, _submit(runner, build, jobs), strict=True):
            try:
                outcomes.append(future.result())
            except KilledWorker:
                outcomes.append(Outcome.failure(job.course, job.term, PrereqflowError(_DIED)))
    return outcomes
