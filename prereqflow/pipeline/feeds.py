"""Which sources feed which course terms tonight, and which course terms go short."""

import logging
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, replace

from prereqflow.errors import DataError, PrereqflowError, TooLittleData
from prereqflow.pipeline.outcome import Outcome, Status
from prereqflow.pipeline.run import Run, Source
from prereqflow.results.manifest import Manifest
from prereqflow.sources import DEFAULT_NAME, Ingested, TermSteps
from prereqflow.store.current import CourseTerm

logger = logging.getLogger(__name__)

# Stands for the name of a course or term that a failed source never told.
_UNKNOWN = "-"
_MISSING = (
    "its source no longer holds it. Mend the export, or `prereqflow retire` it "
    "(with --keep if it is over and its graph should stay)"
)


@dataclass(frozen=True)
class SourceResult:
    source: Source
    result: Ingested | PrereqflowError


@dataclass(frozen=True)
class Feed:
    """What one source holds of one course term."""

    source: Source
    steps: TermSteps
    rows_outside_terms: dict[str, int]


Feeds = dict[CourseTerm, list[Feed]]


def gather_feeds(run: Run, results: list[SourceResult]) -> Feeds:
    feeds = defaultdict(list)
    for source, ingested, given in _named(run, results):
        for steps in ingested.terms:
            named = replace(steps, course=given[0] or steps.course, term=given[1] or steps.term)
            feeds[named.course, named.term].append(Feed(source, named, ingested.rows_left_out))
    return dict(feeds)


def refusals(run: Run, results: list[SourceResult]) -> dict[CourseTerm, tuple[Source, str]]:
    """The course terms that a refused file feeds, with its source and the reason."""
    return {
        (given[0] or course, given[1] or term): (source, why)
        for source, ingested, given in _named(run, results)
        for course, term, why in ingested.refused
    }


def shortfalls(
    run: Run,
    results: list[SourceResult],
    feeds: Feeds,
    published: dict[CourseTerm, Manifest | None],
    on_hold: Container[CourseTerm],
) -> list[Outcome]:
    """An outcome for each course term that lacks a source, and for each failed source with no known term.

    `published` holds the current manifests of the course terms that the run covers and that are not on hold.
    """
    outcomes = [
        Outcome.failure(*names, DataError(why))
        for names, (_, why) in refusals(run, results).items()
        if run.wants(*names) and names not in on_hold
    ]
    for read in results:
        if isinstance(read.result, PrereqflowError):
            outcomes += _of_failed_source(run, read.source, read.result, feeds, published)
    accounted = feeds.keys() | {(outcome.course, outcome.term) for outcome in outcomes}
    elsewhere = []
    for names in sorted(published.keys() - accounted):
        is_ours = any(_fed(read.source, names, published[names], run) for read in results)
        if is_ours and not run.by_hand:
            outcomes.append(Outcome(*names, Status.MISSING, _MISSING, exit_code=DataError.exit_code))
        elif is_ours or not run.by_hand:
            elsewhere.append(" / ".join(names))
    if elsewhere:
        more = f" and {len(elsewhere) - 10:,} more" if elsewhere[10:] else ""
        logger.warning("current, but in no source of this run: %s%s", ", ".join(elsewhere[:10]), more)
    return outcomes


def _of_failed_source(
    run: Run,
    source: Source,
    error: PrereqflowError,
    feeds: Feeds,
    published: dict[CourseTerm, Manifest | None],
) -> list[Outcome]:
    fed = {names for names in run.private.feeds(source.key) if run.wants(*names)}
    for names, manifest in published.items():
        lacking = set(manifest.sources if manifest else ()) - {s.source.id for s in feeds.get(names, ())}
        # A source that has moved has another id, so one that is nowhere tonight may be the failed one.
        may_have_moved = not run.by_hand and source.declares(*names) and lacking - run.source_ids
        if may_have_moved or (_fed(source, names, manifest, run) and (lacking or not _has_sources(manifest))):
            fed.add(names)
    own, chosen = source.settings, run.settings
    fed = fed or {(own.course or chosen.course or _UNKNOWN, own.term or chosen.term or _UNKNOWN)}
    if isinstance(error, TooLittleData) and not run.by_hand and not published.keys() & fed:
        return [Outcome(*names, Status.WAITING, str(error)) for names in sorted(fed - feeds.keys())]
    return [Outcome.failure(*names, error) for names in sorted(fed)]


def _fed(source: Source, names: CourseTerm, manifest: Manifest | None, run: Run) -> bool:
    """Whether the source fed the current version. Where that does not say, any that could have did."""
    if manifest and manifest.sources:
        return source.id in manifest.sources
    return not run.by_hand and source.declares(*names)


def _has_sources(manifest: Manifest | None) -> bool:
    return bool(manifest and manifest.sources)


def _named(run: Run, results: list[SourceResult]) -> list[tuple[Source, Ingested, list[str | None]]]:
    """The sources that were read, with the run's own course and term where no source names any."""
    read = [(each.source, each.result) for each in results if isinstance(each.result, Ingested)]
    held = [(steps.course, steps.term) for _, ingested in read for steps in ingested.terms]
    held += [(course, term) for _, ingested in read for course, term, _ in ingested.refused]
    given = []
    for position, field in enumerate(("course", "term")):
        is_named = any(getattr(source.settings, field) for source in run.sources)
        is_named |= any(names[position] != DEFAULT_NAME for names in held)
        given.append(None if is_named else getattr(run.settings, field))
    return [(source, ingested, given) for source, ingested in read]
