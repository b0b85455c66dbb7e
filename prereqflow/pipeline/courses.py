"""Each course's graph over all its terms. It is planned after the terms, from those that are sound."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial

from prereqflow.digests import value_digest
from prereqflow.errors import DataError, PrereqflowError
from prereqflow.pipeline.job import Job
from prereqflow.pipeline.kept import Origin, Part
from prereqflow.pipeline.outcome import Outcome, Status
from prereqflow.pipeline.plan import Plan, guards_of, known_outcome, make_job, part_of
from prereqflow.pipeline.run import Run
from prereqflow.results.manifest import ALL_TERMS, Manifest, TermFit
from prereqflow.sources import Input
from prereqflow.store.current import Pointer, derive_pointers
from prereqflow.store.decisions import Hold
from prereqflow.store.draft import Draft
from prereqflow.store.publish import publish
from prereqflow.store.versions import version_at

_SET_ASIDE = (Hold.RETIRED, Hold.ROLLED_BACK)
_ACCEPT = "If the exports are right, run this course again with --accept"


def plan_courses(run: Run, terms: Plan, outcomes: list[Outcome]) -> Plan:
    """`outcomes` are those of all the run's course terms."""
    pointers, ended = defaultdict[str, dict[str, Pointer]](dict), defaultdict[str, dict[str, Outcome]](dict)
    for (course, term), pointer in derive_pointers(run.settings.out).items():
        pointers[course][term] = pointer
    for outcome in outcomes:
        ended[outcome.course][outcome.term] = outcome
    known = defaultdict[str, set[str]](set)
    for course, term in [*terms.feeds, *((p.steps.course, p.steps.term) for p in run.kept.thin_parts())]:
        known[course].add(term)
    plan = Plan([], [])
    # A course whose terms are all archived has no outcomes, and its graph still follows a term's retiring.
    idle = {course for course in pointers if run.wants(course, ALL_TERMS) and not run.by_hand}
    for course in sorted(ended.keys() | {c for c in idle if _is_behind(run, c, pointers[c])}):
        try:
            result = _plan(run, terms, course, known[course], pointers[course], ended[course])
        except PrereqflowError as error:
            result = Outcome.failure(course, ALL_TERMS, error)
        if isinstance(result, Job):
            plan.jobs.append(result)
        elif result:
            plan.outcomes.append(result)
    return plan


def _manifest(run: Run, pointer: Pointer | None) -> Manifest | None:
    if pointer is None:
        return None
    return version_at(run.settings.out, *pointer.names, pointer.version).manifest_if_readable()


def _is_behind(run: Run, course: str, pointers: dict[str, Pointer]) -> bool:
    """Whether the course's graph still has a term that was dropped."""
    shown = {term for term, pointer in pointers.items() if term and pointer.hold not in _SET_ASIDE}
    manifest = _manifest(run, pointers.get(ALL_TERMS))
    pooled = {fit.term for fit in manifest.terms} if manifest else set()
    dropped = {t for t in pooled - shown if t in pointers or run.kept.was_dropped(course, t)}
    return bool(shown and dropped)


def _plan(
    run: Run,
    terms: Plan,
    course: str,
    names: set[str],
    pointers: dict[str, Pointer],
    ended: dict[str, Outcome],
) -> Job | Outcome | None:
    own, forget = pointers.get(ALL_TERMS), partial(run.private.forget_terms, {(course, ALL_TERMS)})
    manifest = _manifest(run, own)
    pooled = {fit.term for fit in manifest.terms} if manifest else set()
    holds = {term: pointer.hold for term, pointer in pointers.items() if term}
    found = {
        term: _part(run, terms, course, term, pointers.get(term), ended.get(term))
        for term in sorted(names | holds.keys() | pooled)
    }
    if own and own.hold:
        forget()
        return Outcome.unchanged(own)
    shown = [pointers[term] for term, hold in holds.items() if hold is not Hold.RETIRED]
    # The course's graph was accepted without a term that is older than it and not in it.
    expected = pooled | {p.term for p in shown if not own or p.published_at > own.published_at}
    # The same rows under two names are one term's worth of evidence.
    parts = sorted(filter(None, found.values()), key=_by_date)

    def is_lost(term: str) -> bool:
        if found[term] or holds.get(term) in _SET_ASIDE or run.kept.was_dropped(course, term):
            return False
        version = _manifest(run, pointers.get(term))
        return not (version and any(part.is_behind(version.data_digest) for part in parts))

    lost = sorted(filter(is_lost, expected))
    parts = sorted({part.steps.digest: part for part in reversed(parts)}.values(), key=_by_date)
    if len(shown) == 1 and {part.steps.term for part in parts} | set(lost) <= {shown[0].term}:
        forget()
        if not run.dry_run:
            _copy_term(run, shown[0], manifest)
        return None
    # To accept the course's graph would accept these too.
    troubled = ", ".join(t for t, o in sorted(ended.items()) if o.exit_code and not o.is_thin)
    if lost and (troubled or not run.accept):
        forget()
        return _cannot_advance(course, lost, troubled)
    if not (parts[1:] or (parts and shown)):
        forget()
        return None
    if not parts[1:] and not run.dry_run and (only := pointers.get(parts[0].steps.term)):
        forget()
        _copy_term(run, only, manifest)
        return None
    guards = replace(
        guards_of(run),
        set_aside=frozenset(term for term, hold in holds.items() if hold in _SET_ASIDE),
        terms_are_guarded=not any(part.is_thin for part in parts),
        advice=f"See to {troubled} first" if troubled else _ACCEPT,
    )
    job = make_job(run, _pooled(parts), guards, may_wait=own is None, alone=False, parts=parts)
    return known_outcome(job, own, manifest) or job


def _cannot_advance(course: str, lost: list[str], troubled: str) -> Outcome:
    names = ", ".join(lost)
    if troubled:
        return Outcome.failure(
            course, ALL_TERMS, DataError(f"no sound rows of {names}; see to {troubled} first")
        )
    detail = (
        f"the rows of {names} are in neither a source nor the private folder. Run their export again; "
        "or, to go on without them, `prereqflow retire` them or run this course with --accept"
    )
    return Outcome.failure(course, ALL_TERMS, DataError(detail))


def _by_date(part: Part) -> tuple[date, str]:
    return part.steps.start or date.max, part.steps.term


def _part(
    run: Run, terms: Plan, course: str, term: str, pointer: Pointer | None, outcome: Outcome | None
) -> Part | None:
    """A term's steps, if they are those of its current version or their only fault is to be too few.

    They are kept for later runs, unless this is a dry one.
    """
    if pointer and pointer.hold is Hold.RETIRED:
        return None
    keep: Callable[[Part], Part] = (lambda part: part) if run.dry_run else run.kept.keep
    tonight = terms.parts.get((course, term))
    if tonight is None and (feeds := terms.feeds.get((course, term))):
        tonight = part_of(run, feeds)
    if tonight and outcome and outcome.status is Status.WOULD_PUBLISH:
        return tonight
    if tonight and outcome and outcome.is_thin and not pointer:
        return keep(replace(tonight, is_thin=True))
    manifest = _manifest(run, pointer)
    digest = manifest.data_digest if manifest else None
    if tonight and tonight.steps.digest == digest:
        return keep(tonight)
    if (kept := run.kept.find(course, term, digest)) is None:
        if tonight and not run.dry_run:
            run.kept.delete(course, term)  # Those of a version that was rolled back.
        return None
    if run.dry_run:
        return kept
    if tonight is None:
        read = {source.id for source in terms.sources_read if source.declares(course, term)}
        if kept.is_thin and not run.by_hand and read.issuperset(kept.origin.sources):
            run.kept.drop(course, term)  # It has no version, so it cannot be reported as missing.
            return None
        return keep(kept)
    remaining = run.kept.without_removed(kept, tonight.steps)
    # Students that a bad export lacks must not be taken out of the course's graph.
    is_settled = (pointer and pointer.hold) or not outcome
    return remaining if remaining and (is_settled or not remaining.published_as) else None


def _pooled(parts: list[Part]) -> Part:
    """What the parts add up to. The first stage joins their files, so an unchanged course costs nothing."""
    every, origins = [part.steps for part in parts], [part.origin for part in parts]
    reading = {value_digest(choices): choices for origin in origins for choices in origin.reading}
    inputs = Counter[tuple[str, str, str]]()
    for item in (item for steps in every for item in steps.inputs):
        inputs[item.name, item.format, item.sha256] += item.rows
    steps = replace(
        every[0],
        term=ALL_TERMS,
        digest=value_digest([(steps.term, steps.digest) for steps in every]),
        inputs=[Input(*key, rows) for key, rows in sorted(inputs.items())],
        rows=sum(steps.rows for steps in every),
        rows_left_out=dict(sum((Counter(steps.rows_left_out) for steps in every), Counter[str]())),
        end=max((steps.end for steps in every if steps.end), default=None),
    )
    sources = sorted({source for origin in origins for source in origin.sources})
    return Part(steps, Origin(sources, [reading[key] for key in sorted(reading)], {}))


def _copy_term(run: Run, term: Pointer, in_force: Manifest | None) -> None:
    """The graph of a course with one term is that term's, and needs no search."""
    version = version_at(run.settings.out, *term.names, term.version)
    if version.faults():
        return
    manifest = version.manifest()
    terms = [TermFit(term=term.term, students=manifest.counts.students)]
    if in_force and in_force.identity == value_digest(manifest.identity, term.term):
        return
    same = ("data_digest", "settings", "inputs", "counts", "checks", "sources", "term_start", "term_end")
    draft = Draft(
        course=term.course,
        term=ALL_TERMS,
        graph=version.graph(),
        terms=terms,
        copy_of=value_digest(manifest.identity, term.term),
        **{name: getattr(manifest, name) for name in same},
    )
    publish(run.settings.out, draft, relist=False)
