"""From what the sources hold to one job a course term."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from prereqflow.digests import value_digest
from prereqflow.errors import PrereqflowError, UsageError
from prereqflow.pipeline.checks import known_identity
from prereqflow.pipeline.feeds import Feed, Feeds, SourceResult, gather_feeds, refusals, shortfalls
from prereqflow.pipeline.guards import Guards, Steps
from prereqflow.pipeline.job import Job
from prereqflow.pipeline.kept import Origin, Part
from prereqflow.pipeline.outcome import Outcome
from prereqflow.pipeline.run import Run, Source
from prereqflow.pipeline.stopping import waiting_outcome
from prereqflow.results.manifest import Manifest, title_of
from prereqflow.settings.reading import ReadSettings
from prereqflow.sources import Ingested, TermSteps, merge_terms
from prereqflow.store.current import CourseTerm, Pointer, derive_pointers
from prereqflow.store.decisions import Hold
from prereqflow.store.versions import version_at

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]
    outcomes: list[Outcome]  # of the course terms that need no job, or cannot have one
    feeds: Feeds = field(default_factory=dict)  # of every course term that was read, wanted or not
    parts: dict[CourseTerm, Part] = field(default_factory=dict)  # of those that the run covers
    sources_read: list[Source] = field(default_factory=list)  # those of which no file was refused


def plan_jobs(run: Run, results: list[SourceResult]) -> Plan:
    every = derive_pointers(run.settings.out)
    for names in () if run.dry_run else (names for names in every if every[names].hold is Hold.RETIRED):
        run.kept.delete(*names)
        run.private.forget_terms({names})
    pointers = {names: pointer for names, pointer in every.items() if pointer.term and run.wants(*names)}
    on_hold = {names: pointer for names, pointer in pointers.items() if pointer.hold}
    manifests = {
        names: version_at(run.settings.out, *names, pointers[names].version).manifest_if_readable()
        for names in pointers.keys() - on_hold.keys()
    }
    feeds = gather_feeds(run, results)
    _tidy(run, results, feeds)
    run.private.forget_terms(on_hold.keys() & feeds.keys())

    plan = Plan([], shortfalls(run, results, feeds, manifests, on_hold), feeds)
    plan.sources_read.extend(
        each.source for each in results if isinstance(each.result, Ingested) and not each.result.refused
    )
    # A course term that lacks one of its sources must not be published from the others.
    stopped = {(outcome.course, outcome.term) for outcome in plan.outcomes}
    plan.outcomes.extend(
        Outcome.unchanged(pointer)
        for names, pointer in on_hold.items()
        if names not in stopped and (names in feeds or (pointer.hold is Hold.ROLLED_BACK and not run.by_hand))
    )
    wanted = [names for names in sorted(feeds.keys() - stopped - on_hold.keys()) if run.wants(*names)]
    if not wanted and not plan.outcomes and (run.settings.course or run.settings.term):
        held = ", ".join(f"{course} / {term}" for course, term in sorted(feeds)[:10]) or "none"
        raise UsageError(
            f"no course term matches --course and --term; the sources that were read hold {held}"
        )

    for names in wanted:
        try:
            part = plan.parts[names] = part_of(run, feeds[names])
            alone, in_progress = len(wanted) == 1, part.steps.in_progress
            # Without times or a calendar, a thin newcomer among others is taken to have just begun.
            just_begun = not alone if in_progress is None else in_progress
            may_wait = names not in pointers and just_begun and not (alone and run.by_hand)
            guards = _term_guards(run, part, manifests.get(names))
            job = make_job(run, part, guards, may_wait=may_wait, alone=alone)
        except PrereqflowError as error:
            plan.outcomes.append(Outcome.failure(*names, error))
            continue
        if known := known_outcome(job, pointers.get(names), manifests.get(names)):
            plan.outcomes.append(known)
        else:
            plan.jobs.append(job)
    return plan


def _tidy(run: Run, results: list[SourceResult], feeds: Feeds) -> None:
    fed = defaultdict(set)
    for names, found in feeds.items():
        for feed in found:
            fed[feed.source.key].add(names)
    for names, (source, _) in refusals(run, results).items():
        fed[source.key].add(names)
    for read in results:
        if isinstance(read.result, Ingested):
            run.private.record_feeds(read.source.key, fed[read.source.key])
    run.private.prune([source.key for source in run.sources], set(feeds), run.settings.execution.keep_days)
    run.kept.prune(run.settings.execution.keep_days)
    if run.settings.course is None and run.settings.term is None:
        for name in run.settings.courses.keys() - {course for course, _ in feeds}:
            logger.warning("the settings have a section for the course %r, which no source holds", name)


def part_of(run: Run, feeds: list[Feed]) -> Part:
    choices = {value_digest(each): each for each in (_reading_choices(feed.source) for feed in feeds)}
    origin = Origin(
        sources=sorted({feed.source.id for feed in feeds}),
        reading=[choices[key] for key in sorted(choices)],
        rows_outside_terms=dict(sum((Counter(s.rows_outside_terms) for s in feeds), Counter[str]())),
    )
    return Part(_merged(run, [feed.steps for feed in feeds]), origin)


def guards_of(run: Run) -> Guards:
    return Guards(run.settings.out, run.settings.guards.max_drop, run.accept, run.source_ids)


def _term_guards(run: Run, part: Part, in_force: Manifest | None) -> Guards:
    if not in_force or in_force.data_digest == part.steps.digest:
        return guards_of(run)
    kept = run.kept.find(*in_force.names, in_force.data_digest)
    return replace(
        guards_of(run), steps=Steps(in_force.data_digest, kept.steps, part.steps) if kept else None
    )


def make_job(
    run: Run, whole: Part, guards: Guards, *, may_wait: bool, alone: bool, parts: Sequence[Part] = ()
) -> Job:
    settings, steps = run.settings, whole.steps
    return Job(
        course=steps.course,
        term=steps.term,
        recipe=settings.recipe(steps.course),
        refresh=run.refresh,
        dry_run=run.dry_run,
        out=settings.out,
        work=settings.work,
        steps=steps,
        origin=whole.origin,
        parts=[part.steps for part in parts],
        reference=run.reference(steps.course),
        checks=settings.checks,
        suites=run.suites,
        guards=guards,
        waits=settings.execution.waits,
        may_wait=may_wait,
        prefix="" if alone else f"{title_of(steps.course, steps.term)}: ",
    )


def _merged(run: Run, parts: list[TermSteps]) -> TermSteps:
    path = run.private.term_folder(parts[0].course, parts[0].term) / "steps.parquet"
    if len(parts) == 1:
        path.unlink(missing_ok=True)
        return parts[0]
    with run.private.holding_term(parts[0].course, parts[0].term):
        path.parent.mkdir(parents=True, exist_ok=True)
        return merge_terms(parts, path)


def _reading_choices(source: Source) -> dict[str, Any]:
    """The settings that shaped the steps, without paths or query text, which are not for publication."""
    names = set(ReadSettings.model_fields) - {"q_matrix"}
    return source.settings.model_dump(mode="json", include=names, exclude_defaults=True)


def known_outcome(job: Job, pointer: Pointer | None, manifest: Manifest | None) -> Outcome | None:
    """What the job's flow would end in, where the cache tells that without starting it."""
    if pointer and manifest and not job.dry_run and manifest.identity == known_identity(job):
        if version_at(job.out, *pointer.names, pointer.version).faults():
            return None
        for stage in () if job.prefix else job.entries:
            logger.info("%-15s cached", stage)
        return Outcome.unchanged(pointer)
    matrices, checks = job.entries["matrices"], job.entries["validate"]
    if job.may_wait and not job.refresh and matrices.is_intact() and checks.is_intact():
        return waiting_outcome(job, matrices.folder, checks.folder)
    return None
