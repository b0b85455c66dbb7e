"""Guards against a bad night. They judge a draft by the published versions.

Where the steps behind the current one are kept, changed scores are counted rather than estimated.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from prereqflow import db
from prereqflow.errors import DataError
from prereqflow.locations import Location
from prereqflow.results.graph import Evidence, Graph
from prereqflow.results.lookup import Paths
from prereqflow.results.manifest import Check, Counts, Manifest
from prereqflow.sources import TermSteps
from prereqflow.store.current import Pointer
from prereqflow.store.draft import Draft
from prereqflow.store.versions import lineage, version_at

_SIZES = ("students", "responses", "skills")
# Checks of expectations/log.json. They only warn, unless an earlier version shows that they once held.
_SCORES_FOLLOW_STUDENTS = "scores follow students"
_DOUBLES = {
    "students appear once": "nearly all students have a double",
    "steps appear once": "nearly every step is there twice with the same score, as if doubled",
}
# What counts as a change in bulk: a share of the right or the wrong answers, and more than a few students'.
_CHANGED_IN_ALL, _CHANGED_IN_A_SKILL, _FEW_STUDENTS = 0.1, 0.5, 3
# The same in published mean scores: a shift, beyond this many standard deviations of their noise.
_SHIFT_IN_ALL, _SHIFT_IN_A_SKILL = (0.04, 2.5), (0.15, 4.0)
_NOISE = 2.5 * 2**0.5  # of the difference of two means, times their students
_RELIABLE = 0.5
_ALL = ""  # no skill has an empty name


class HeldBack(DataError):
    """A new graph whose data do not look like a later state of the current one's."""


@dataclass(frozen=True)
class Steps:
    data_digest: str  # of the version that `before` is behind
    before: TermSteps
    now: TermSteps


@dataclass(frozen=True)
class Guards:
    out: Location
    max_drop: float
    accept: bool
    sources_read: frozenset[str] = frozenset()  # tonight, whichever course terms they held
    steps: Steps | None = None
    # Of a course's graph:
    set_aside: frozenset[str] = frozenset()  # terms that someone has retired or rolled back
    terms_are_guarded: bool = False  # each term's scores have been judged already
    advice: str = "If the export is right, run this course term again with --accept"

    def review(self, draft: Draft, pointer: Pointer) -> Draft:
        findings = list(self._findings(draft, pointer))
        if findings and not self.accept:
            raise HeldBack(f"{'; '.join(findings)}. Version {pointer.version} stays current. {self.advice}")
        return draft.noting(accepted=findings)

    def _findings(self, draft: Draft, pointer: Pointer) -> Iterator[str]:
        if not (earlier := self._since_last_accepted(pointer)):
            return
        yield from self._falls(draft, earlier)
        if (last := earlier[0]).data_digest == draft.data_digest:
            return
        if not draft.terms and (set(last.sources) & self.sources_read) - set(draft.sources):
            yield f"a source that fed version {last.version} has no rows for this course term"
        yield from (finding for name, finding in _DOUBLES.items() if _newly_failed(name, draft, last))
        versions = (
            (manifest, version_at(self.out, *pointer.names, manifest.version)) for manifest in earlier
        )
        if sound := next(((m, version.graph()) for m, version in versions if not version.faults()), None):
            yield from self._other_scores(draft, *sound)

    def _falls(self, draft: Draft, earlier: list[Manifest]) -> Iterator[str]:
        """A term that someone took out of a course lowers the bar by its own size, and no further."""

        def bar(manifest: Manifest, name: str) -> int:
            share = _share_staying(manifest, self.set_aside - {fit.term for fit in draft.terms})
            # Only its students are on record.
            return round(getattr(manifest.counts, name) * (share if name == "students" else share == 1))

        for name in _SIZES:
            before, version = max((bar(manifest, name), manifest.version) for manifest in earlier)
            if (now := getattr(draft.counts, name)) < (1 - self.max_drop) * before:
                yield f"{name} fell from {before:,} to {now:,} since version {version}"

    def _other_scores(self, draft: Draft, last: Manifest, graph: Graph) -> Iterator[str]:
        kept = edges_kept(graph, draft.graph)
        was_telling = len(kept) or graph.skills["reliability"].mean() >= _RELIABLE
        if was_telling and _newly_failed(_SCORES_FOLLOW_STUDENTS, draft, last):
            yield "scores no longer follow students, as if the column were shuffled"
        # Other settings give other scores and edges by design.
        if not _same_settings(last.settings, draft.settings):
            return
        if changed := self._changed_scores(draft, last, graph):
            where = f", in {changed[0]}" if len(changed) == 1 and changed != [_ALL] else ""
            yield f"the scores behind version {last.version} have changed in bulk{where}"
        if len(kept) >= 2 and not kept.any():
            yield f"all {len(kept)} strong edges of version {last.version} are gone"

    def _changed_scores(self, draft: Draft, last: Manifest, graph: Graph) -> list[str]:
        """The skills whose published scores have changed or, if no one skill stands out, _ALL."""
        if self.terms_are_guarded or {fit.term for fit in last.terms} != {fit.term for fit in draft.terms}:
            return []
        # On a scale that is taken from the scores, each new one may move all the others.
        is_relative = any(isinstance(r.get("score_scale"), str) for r in draft.settings.get("reading", ()))
        if self.steps and self.steps.data_digest == last.data_digest and not is_relative:
            rows = _compare(self.steps)
            # Or else their ids or times have changed too.
            if 2 * (rows[0][1] or 0) > self.steps.before.steps:
                return _changed_steps(rows)
        return _shifted_means(graph.skills, draft.graph.skills, last.counts, draft.counts)

    def _since_last_accepted(self, pointer: Pointer) -> list[Manifest]:
        """The versions that set the bar, newest first. To accept one is to start again from it."""
        manifests = lineage(self.out, *pointer.names, pointer.version)
        for count, (later, before) in enumerate(pairwise(manifests), 1):
            # Format 1 does not record --accept, but nothing else let so steep a fall through.
            fell = any(self._fell(name, before.counts, later.counts) for name in _SIZES)
            if later.accepted or (later.format_version == 1 and fell):
                return manifests[:count]
        return manifests

    def _fell(self, name: str, before: Counts, now: Counts) -> bool:
        return getattr(now, name) < (1 - self.max_drop) * getattr(before, name)


def edges_kept(old: Graph, new: Graph) -> pd.Series:
    """For each strong edge of the old graph, whether the new one has it, at any grade or by a path."""
    paths = Paths(zip(new.edges["prerequisite"], new.edges["skill"], strict=True))
    strong = old.edges[old.edges["evidence"].isin([Evidence.STRONG, Evidence.SUPPORTED])]
    return pd.Series(map(bool, map(paths.between, strong["prerequisite"], strong["skill"])), dtype=bool)


def _share_staying(manifest: Manifest, leaving: frozenset[str]) -> float:
    """Of a course's students."""
    gone = sum(fit.students or 0 for fit in manifest.terms if fit.term in leaving)
    return 1 - gone / max(sum(fit.students or 0 for fit in manifest.terms), 1)


def _compare(steps: Steps) -> list[Any]:
    before, now = steps.before.path, steps.now.path
    with db.workspace(now.with_suffix(".guards"), reads=[before, now]) as connection:
        query = db.query("checks/changed", before=db.scan([before]), now=db.scan([now]))
        return connection.execute(query).fetchall()


def _changed_steps(rows: list[Any]) -> list[str]:
    changed = [
        (tags or _ALL).replace("\t", " and ")
        for tags, _, students, share in rows
        if students > _FEW_STUDENTS and share > (_CHANGED_IN_ALL if tags is None else _CHANGED_IN_A_SKILL)
    ]
    return [skill for skill in changed if skill != _ALL] or changed


def _shifted_means(old: pd.DataFrame, new: pd.DataFrame, before: Counts, now: Counts) -> list[str]:
    """New responses can lower a mean at most as if all were wrong, and raise it as if all were right."""
    both = old.merge(new, on="skill", suffixes=("_old", "")).dropna(subset=["mean_score", "mean_score_old"])
    if both.empty:
        return []
    was, shift = both["mean_score_old"], both["mean_score"] - both["mean_score_old"]
    new_share = 1 - both["responses_old"] / both["responses"]
    explained = np.where(new_share > 0, new_share * np.where(shift < 0, was, 1 - was), -new_share)
    # A response that is given again may go half way to a score half a point off. All may be of one skill.
    given_again = max(0, now.steps * before.responses / before.steps - now.responses)
    explained += (given_again / both["responses"]).clip(upper=1) / 4
    noise = _NOISE / both[["students", "students_old"]].min(axis=1)

    def excess(deviations: float) -> pd.Series:
        return (shift.abs() - explained - deviations * noise).clip(lower=0)

    skills = both["skill"][excess(_SHIFT_IN_A_SKILL[1]) > _SHIFT_IN_A_SKILL[0]]
    in_all = np.average(excess(_SHIFT_IN_ALL[1]), weights=both["responses_old"]) > _SHIFT_IN_ALL[0]
    return list(skills) or ([_ALL] if in_all else [])


def _same_settings(old: object, new: object) -> bool:
    """A key that only one release knows is no difference."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_same_settings(old[key], new[key]) for key in old.keys() & new.keys())
    return old == new


def _newly_failed(name: str, draft: Draft, last: Manifest) -> bool:
    def failed(checks: list[Check]) -> bool:
        return any(check.name == name and not check.passed for check in checks)

    return failed(draft.checks) and not failed(last.checks)
