"""Every course term in the settings."""

from pathlib import Path

from prefect import flow
from prefect.runtime import flow_run
from prefect.states import Cancelled, State

from prereqflow.flows.course_term import build_graph
from prereqflow.tasks.fan_out import fan_out
from prereqflow.tasks.schedule import is_scheduled, taking_turn
from prereqflow.tasks.sources import (
    Outcome,
    conclude,
    deliver,
    holding_sources,
    known_versions,
    plan,
    plan_course_graphs,
    prepare_run,
    read_sources,
)


def _run_name() -> str:
    given = flow_run.parameters
    return f"{given.get('course') or 'all courses'} / {given.get('term') or 'all terms'}"


@flow(name="prereqflow", flow_run_name=_run_name, persist_result=False)
def nightly(
    config: Path | None = None,
    course: str | None = None,
    term: str | None = None,
    refresh: bool = False,
    accept: bool = False,
    logs: list[Path] | None = None,
    flags: dict[str, str] | None = None,
    scheduled: bool = False,
    dry_run: bool = False,
) -> list[Outcome] | State:
    """Build and publish the graph of each course term, and of each course over all its terms.

    Args:
        config: The settings file, as the machine that runs the flow sees it.
        course: Run this course alone.
        term: Run this term alone.
        refresh: Recompute every stage.
        accept: Publish graphs that the guards would hold back.
        logs: Files to read in place of the settings' sources.
        flags: Top-level settings that replace the file's, such as `method`.
        scheduled: Wait longer for logs that may be arriving, as a run from Prefect's schedule does.
        dry_run: Show what would be published, and publish nothing.
    """
    chosen = {**(flags or {}), "course": course, "term": term}
    scheduled = scheduled or is_scheduled()
    run = prepare_run(
        config, logs or [], chosen, refresh=refresh, accept=accept, scheduled=scheduled, dry_run=dry_run
    )
    with taking_turn(run) as is_our_turn:
        if not is_our_turn:
            return Cancelled(message="The last run of this deployment is still going.")
        with holding_sources(run):
            known = known_versions(run)
            terms = plan(run, read_sources(run))
            outcomes = terms.outcomes + fan_out(build_graph, terms.jobs, run.settings.execution)
            courses = plan_course_graphs(run, terms, outcomes)
            outcomes += courses.outcomes + fan_out(build_graph, courses.jobs, run.settings.execution)
            outcomes = deliver(run, outcomes, known)
    return conclude(outcomes)
