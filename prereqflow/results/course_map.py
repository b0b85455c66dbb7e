"""The course's own map of prerequisites, held against a graph."""

from dataclasses import dataclass
from enum import StrEnum
from math import prod, sqrt

import pandas as pd
import pyarrow as pa

from prereqflow.methods.decide import thresholds
from prereqflow.names import match_skill, nearest_skill
from prereqflow.results.graph import Evidence, Graph, Verdict
from prereqflow.results.lookup import Lookup, Paths, is_learned, is_well_founded
from prereqflow.text import percent, quoted


class Status(StrEnum):
    CONFIRMED = "confirmed"
    CONTRADICTED = "contradicted"
    NOT_TESTABLE = "not testable"
    MISSING = "missing from the map"


COURSE_MAP_SCHEMA = pa.schema(
    pa.field(name, pa.string(), metadata={"comment": comment})
    for name, comment in {
        "prerequisite": "The skill that comes first.",
        "skill": "The skill that needs it.",
        "status": "confirmed, contradicted, not testable, or missing from the map.",
        "evidence": "The weakest grade among the edges behind the status. Null where no edge is behind it.",
        "reason": "Why, in a sentence.",
    }.items()
)

_UNTESTED = {
    Verdict.TOO_LITTLE_DATA: "There is too little data on these two skills together.",
    Verdict.INDISTINGUISHABLE: "The data cannot tell these two skills apart.",
    Verdict.FORBIDDEN: "The settings forbid an edge between these skills.",
}

_Judgement = tuple[Status, str | None, str]  # status, evidence, reason


@dataclass(frozen=True)
class _Support:
    """A graph's paths, by what they rest on."""

    strong: Paths
    supported: Paths  # or strong
    learned: Paths
    required_too: Paths
    every: Paths


def compare_map(graph: Graph, reference: pd.DataFrame) -> pd.DataFrame:
    """Judge each edge of `reference` (`prerequisite`, `skill`), then list the graph's edges that it lacks."""
    rows: list[tuple[str | None, ...]] = []
    if len(reference):
        lookup = Lookup.of(graph)
        typed = list(zip(reference["prerequisite"], reference["skill"], strict=True))
        names = {name: match_skill(name, lookup.skills) or name for link in typed for name in link}
        links = sorted({(names[a], names[b]) for a, b in typed})
        support = _Support(
            strong=lookup.paths(lambda edge: is_learned(edge) and edge["evidence"] == Evidence.STRONG),
            supported=lookup.paths(is_well_founded),
            learned=lookup.paths(is_learned),
            required_too=lookup.paths(lambda edge: not edge["q_matrix_artifact"]),
            every=lookup.paths(),
        )
        rows += [(a, b, *_judge(lookup, support, a, b)) for a, b in links]
        rows += _missing(lookup, Paths(links))
    columns = {name: [row[index] for row in rows] for index, name in enumerate(COURSE_MAP_SCHEMA.names)}
    table = pa.table(columns, schema=COURSE_MAP_SCHEMA)
    return table.sort_by([("prerequisite", "ascending"), ("skill", "ascending")]).to_pandas()


def _judge(lookup: Lookup, support: _Support, a: str, b: str) -> _Judgement:
    for name in (a, b):
        if name not in lookup.skills:
            return _untested(f"{quoted(name)} is not in the graph.{nearest_skill(name, lookup.skills)}")
    if a == b:
        return _untested("The map joins this skill to itself.")
    if lookup.edges.get((a, b), {}).get("evidence") == Evidence.REQUIRED:
        return _untested("The settings require this edge, so the data was not asked.")
    grades = {
        Evidence.STRONG: support.strong,
        Evidence.SUPPORTED: support.supported,
        Evidence.SUGGESTIVE: support.learned,
    }
    for grade, paths in grades.items():
        if path := paths.between(a, b):
            return Status.CONFIRMED, grade, f"The data gives this order{_how(path, grade)}"
        if path := paths.between(b, a):
            if grade == Evidence.SUPPORTED:
                return _untested("Scores link these skills, but students met them the other way round.")
            if grade == Evidence.SUGGESTIVE and (doubt := _thinly_measured(lookup, path)):
                return doubt
            return Status.CONTRADICTED, grade, f"The data gives the opposite order{_how(path, grade)}"
    if support.required_too.between(a, b) or support.required_too.between(b, a):
        return _untested("These skills are ordered by an edge that the settings require, not by the data.")
    if support.every.between(a, b) or support.every.between(b, a):
        return _untested("CSPS orders these skills through shared exercises, whatever students know.")
    return _judge_unlinked(lookup, a, b)


def _judge_unlinked(lookup: Lookup, a: str, b: str) -> _Judgement:
    """A missing edge contradicts nothing. Many students who have `b` without `a` do."""
    pair = lookup.pair(a, b)
    if pair["verdict"] in _UNTESTED:
        return _untested(_UNTESTED[pair["verdict"]])
    if doubt := _thinly_measured(lookup, [a, b]):
        return doubt
    if _often_without(lookup, a, b):
        share = percent(pair["b_without_a"])
        return Status.CONTRADICTED, None, f"Of the students who have {quoted(b)}, {share} lack {quoted(a)}."
    if pair["verdict"] == Verdict.RELATED:
        return _untested("The skills go together, but the data does not settle which comes first.")
    return _untested("The data neither supports this edge nor rules it out.")


def _thinly_measured(lookup: Lookup, names: list[str]) -> _Judgement | None:
    thin = [name for name in names if not lookup.skills[name]["well_measured"]]
    return _untested(f"{quoted(thin[0])} is too thinly measured to judge.") if thin else None


def _often_without(lookup: Lookup, a: str, b: str) -> bool:
    pair, first, second = lookup.pair(a, b), lookup.skills[a], lookup.skills[b]
    share, confidence, relative_lack = pair["b_without_a"], pair["confidence"], lookup.relative_lack(a, b)
    # Mastery is estimated, not seen, so a student who has `b` counts for less than one observation.
    students = (pair["students_shared"], second["mastery_rate"], first["reliability"], second["reliability"])
    if relative_lack is None or None in (confidence, *students):
        return False
    spread = sqrt(thresholds.TOLERATED_WITHOUT * (1 - thresholds.TOLERATED_WITHOUT))
    return (
        confidence <= thresholds.FALSE_DISCOVERIES
        and (share - thresholds.TOLERATED_WITHOUT) * sqrt(prod(students)) > thresholds.CONTRADICTING * spread
        and relative_lack >= thresholds.MOST_RELATIVE_LACK
    )


def _missing(lookup: Lookup, mapped: Paths) -> list[tuple[str | None, ...]]:
    """The edges from the data that no path in the map covers."""
    rows: list[tuple[str | None, ...]] = []
    for (a, b), edge in lookup.edges.items():
        if is_learned(edge) and not mapped.between(a, b):
            reason = "has the opposite order" if mapped.between(b, a) else "does not order these skills"
            rows.append((a, b, Status.MISSING, edge["evidence"], f"The map {reason}."))
    return rows


def _untested(reason: str) -> _Judgement:
    return Status.NOT_TESTABLE, None, reason


def _how(path: list[str], grade: Evidence) -> str:
    through = f", through {' and '.join(map(quoted, path[1:-1]))}" if len(path) > 2 else ""
    return f"{through}, on {'only ' if grade == Evidence.SUGGESTIVE else ''}{grade} evidence."
