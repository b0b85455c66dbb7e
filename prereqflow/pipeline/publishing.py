"""From a course term's checked graph to its outcome."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from prereqflow.pipeline.checks import validate_change
from prereqflow.pipeline.drafts import make_draft
from prereqflow.pipeline.guards import HeldBack
from prereqflow.pipeline.job import Job
from prereqflow.pipeline.outcome import Outcome, Status
from prereqflow.pipeline.outputs import load_checks
from prereqflow.pipeline.stopping import stopping_error
from prereqflow.results.changes import compare_graphs, describe_changes
from prereqflow.results.graph import Graph
from prereqflow.results.lookup import records
from prereqflow.results.map_words import compare_maps, summarise_map
from prereqflow.store.current import derive_pointer
from prereqflow.store.draft import Draft
from prereqflow.store.publish import publish
from prereqflow.store.versions import version_at


@dataclass(frozen=True)
class Candidate:
    draft: Draft
    in_force: Graph | None

    def changes(self) -> pd.DataFrame:
        if self.in_force is None:
            return self.draft.graph.edges.assign(change="added", reason="first version")
        return compare_graphs(self.in_force, self.draft.graph)


def make_candidate(job: Job, matrices: Path, searched: Path, checked: list[Path]) -> Candidate:
    """The draft with all its checks. Those against the version in force cannot be cached."""
    draft = make_draft(
        job, matrices, searched, [check for folder in checked for check in load_checks(folder)]
    )
    pointer = derive_pointer(job.out, job.course, job.term, None)
    if pointer is None or (version := version_at(job.out, *pointer.names, pointer.version)).faults():
        return Candidate(draft, None)
    in_force = version.graph()
    if version.manifest().identity != draft.identity:
        draft = draft.noting(checks=draft.checks + validate_change(job, in_force, draft.graph))
    return Candidate(draft, in_force)


def publish_draft(job: Job, matrices: Path, candidate: Candidate) -> Outcome:
    """Raises when a critical check failed, or the guards hold the draft back."""
    draft = candidate.draft
    if error := stopping_error(job, matrices, draft.checks):
        raise error
    if job.dry_run:
        return _preview(job, candidate)
    publication = publish(job.out, draft, job.guards.review, relist=False)
    if not publication.is_new:
        return Outcome.unchanged(publication.pointer)
    return Outcome(job.course, job.term, Status.PUBLISHED, _detail(draft), publication.pointer.version)


def _detail(draft: Draft) -> str:
    found = f"edges: {len(draft.graph.edges)}" if len(draft.graph.edges) else draft.graph.finding
    changed = ", ".join(fit.term for fit in draft.terms if fit.differs)
    return f"{found}; terms that differ: {changed}" if changed else found


def _preview(job: Job, candidate: Candidate) -> Outcome:
    """What a run would do. A graph that the guards would hold back is shown all the same."""
    draft, old, pointer = (
        candidate.draft,
        candidate.in_force,
        derive_pointer(job.out, job.course, job.term, None),
    )
    outcome = Outcome(job.course, job.term, Status.WOULD_PUBLISH, _detail(draft))
    lines = [f"Held-out fit: {_held_out_fit(draft.graph)}", *filter(None, [summarise_map(draft.graph)])]
    if pointer and old:
        if version_at(job.out, *pointer.names, pointer.version).manifest().identity == draft.identity:
            return replace(Outcome.unchanged(pointer), preview="\n".join(lines))
        lines.append(f"Version {pointer.version} has: {_held_out_fit(old)}")
        lines += compare_maps(old, draft.graph, pointer.version)
        lines += describe_changes(old, draft.graph, candidate.changes())
        try:
            job.guards.review(draft, pointer)
        except HeldBack as error:
            outcome = Outcome.failure(job.course, job.term, error)
    else:
        lines += [
            f"  {e['prerequisite']} -> {e['skill']} ({e['evidence']})" for e in records(draft.graph.edges)
        ]
    return replace(outcome, preview="\n".join(lines))


def _held_out_fit(graph: Graph) -> str:
    check = graph.check
    if not check:
        return f"none; {graph.method} is not checked on held-out students"
    fit = f"{check['result']}; {check['edges_held']} of {check['edges']} edges hold"
    if check.get("log_loss") is None:
        return fit
    loss = f"log loss {check['log_loss']:.2g} on {check['first_attempts']:,} first attempts"
    return f"{fit}; {loss}, {check['improvement']:+.1%} against ability alone"
