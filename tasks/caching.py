"""A library stage as a cached Prefect task."""

import time
from collections.abc import Callable
from pathlib import Path

from prefect import task

from prereqflow.pipeline.faults import private_faults
from prereqflow.pipeline.job import Job
from prereqflow.progress import heartbeat
from prereqflow.tasks.reporting import say


def cached_task(stage: str, work: Callable[..., str]) -> Callable[..., Path]:
    """Call the result with a job and earlier stages' folders; it returns its own folder.

    Prefect's cached result is only the line that the stage said. Prefect would trust it even when the
    stage's files are gone or damaged, so they are checked first and the cache is refreshed if need be.
    """

    def compute(job: Job, earlier: tuple[Path, ...]) -> str:
        with private_faults(stage, job.folder / "error.log"), job.entries()[stage].writing() as folder:
            return work(job, folder, *earlier)

    def run(job: Job, *earlier: Path) -> Path:
        entry, start = job.entries()[stage], time.monotonic()
        with private_faults(stage, job.folder / "error.log"):
            refresh = job.refresh or not entry.is_intact()
        as_task = task(
            name=stage,
            task_run_name=stage,
            cache_key_fn=lambda _context, _parameters: f"prefect-{entry.key}",
            refresh_cache=refresh,
            persist_result=True,
            result_storage=entry.folder,
            result_serializer="json",
        )
        with heartbeat(job.prefix + stage):
            state = as_task(compute)(job, earlier, return_state=True)
        took = "cached" if state.name == "Cached" else f"{time.monotonic() - start:.1f} s"
        say(stage, f"{state.result()} ({took})", job.prefix)
        return entry.folder

    return run
