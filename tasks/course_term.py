"""The tasks of one course term."""

import logging
from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from prereqflow.pipeline import gate, outputs, stages
from prereqflow.pipeline.faults import private_faults
from prereqflow.pipeline.job import Job
from prereqflow.pipeline.outcome import Outcome, Status
from prereqflow.pipeline.receipt import write_receipt
from prereqflow.store import publish as store
from prereqflow.tasks.caching import cached_task
from prereqflow.tasks.reporting import attach_changes, attach_checks, attach_counts, say

build_matrices = cached_task("matrices", stages.matrices)
validate_matrices = cached_task("validate", stages.validate_matrices)
fit_lglvm = cached_task("fit", stages.fit)
search_structure = cached_task("search", stages.search)
validate_graph = cached_task("validate graph", stages.validate_graph)


@task(name="gate", task_run_name="gate", cache_policy=NO_CACHE, persist_result=False)
def stop_or_wait(job: Job, matrices: Path, checked: Path) -> Outcome | None:
    """Raises when a critical check failed, unless the course term may wait for more data."""
    checks = outputs.load_checks(checked)
    attach_counts(job, outputs.account(job, matrices))
    if error := gate.stopping_error(job, matrices, checks):
        attach_checks(job, checks)
        if waiting := gate.waiting_outcome(job, matrices, checked):
            return waiting
        raise error
    return None


@task(name="publish", task_run_name="publish", cache_policy=NO_CACHE, persist_result=False)
def publish(job: Job, matrices: Path, graph: Path, checked: list[Path]) -> Outcome:
    with private_faults("publish", job.folder / "error.log"):
        checks = [check for folder in checked for check in outputs.load_checks(folder)]
        attach_checks(job, checks)
        if error := gate.stopping_error(job, matrices, checks):
            raise error
        for check in checks:
            if not check.passed:
                say("warning", gate.describe(check), job.prefix, logging.WARNING)
        draft = outputs.make_draft(job, matrices, graph, checks)
        publication = store.publish(job.out, draft, max_drop=job.max_drop)
        write_receipt(job, publication.pointer)
        if not publication.is_new:
            say("publish", "no new version", job.prefix)
            return Outcome.unchanged(publication.pointer)
        say("publish", f"version {publication.pointer.version}", job.prefix)
        attach_changes(job, draft, publication.replaced)
        detail = f"edges: {len(draft.graph.edges)}" if len(draft.graph.edges) else draft.graph.finding
        return Outcome(job.course, job.term, Status.PUBLISHED, detail, publication.pointer.version)
