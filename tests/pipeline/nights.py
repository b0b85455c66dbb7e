"""A night's work with the pipeline's own parts, but without Prefect, for tests that play many."""

from pathlib import Path

from prereqflow.errors import PrereqflowError
from prereqflow.pipeline import checks, ending, publishing, reading, stages, stopping
from prereqflow.pipeline.courses import plan_courses
from prereqflow.pipeline.feeds import SourceResult
from prereqflow.pipeline.outcome import Outcome
from prereqflow.pipeline.plan import plan_jobs
from prereqflow.pipeline.run import prepare_run
from prereqflow.store.publish import mend


def plan_night(*logs, **options):
    return start_night(*logs, **options)[1]


def start_night(*logs, accept=False, dry_run=False, **flags):
    run = prepare_run(None, [Path(log).absolute() for log in logs], flags, accept=accept, dry_run=dry_run)
    run.private.create()
    return run, plan_jobs(run, [read(run, source) for source in run.needed_sources])


def read(run, source):
    try:
        state = reading.look_at(run, source, None)
        if not state.is_current:
            with reading.replacing(state), state.entry.writing():
                reading.read_source(source, state, None)
        return SourceResult(source, reading.load_ingested(state.entry.folder))
    except PrereqflowError as error:
        return SourceResult(source, error)


def build(job):
    def stage(name, work, *earlier):
        entry = job.entries[name]
        if not entry.is_intact():
            with entry.writing() as folder:
                work(job, folder, *earlier)
        return entry.folder

    try:
        with job.claimed():
            matrices = stage("matrices", stages.matrices)
            checked = stage("validate", checks.validate_matrices, matrices)
            if waiting := stopping.outcome_of_checks(job, matrices, checked):
                return waiting
            graph = stage("search", stages.search, matrices, stage("fit", stages.fit, matrices))
            graph_checked = stage("validate graph", checks.validate_graph, matrices, graph, checked)
            candidate = publishing.make_candidate(job, matrices, graph, [checked, graph_checked])
            return publishing.publish_draft(job, matrices, candidate)
    except PrereqflowError as error:
        return Outcome.failure(job.course, job.term, error)


def night(*logs, **options):
    """The outcome of each course's one term."""
    return {course: outcome for (course, term), outcome in whole_night(*logs, **options).items() if term}


def whole_night(*logs, **options):
    run, terms = start_night(*logs, **options)
    known = ending.listed_versions(run.settings.out)
    outcomes = [*terms.outcomes, *map(build, terms.jobs)]
    courses = plan_courses(run, terms, outcomes)
    outcomes += [*courses.outcomes, *map(build, courses.jobs)]
    if not run.dry_run:
        outcomes = ending.with_news(outcomes, known)
        mend(run.settings.out)
        for deliver in ending.deliveries(run, outcomes, None):
            deliver()
    return {(outcome.course, outcome.term): outcome for outcome in outcomes}
