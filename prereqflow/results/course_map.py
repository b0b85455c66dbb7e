"""The course's own map, judged link by link from a graph's published figures."""

from dataclasses import dataclass, field
from math import prod, sqrt

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa

from prereqflow.methods.decide import thresholds
from prereqflow.methods.decide.mixture import confirm_links
from prereqflow.names import nearest_skill
from prereqflow.results.graph import SCHEMAS, Evidence, Graph, LinkStatus, Verdict
from prereqflow.results.lookup import Link, Lookup, Paths, Row, is_learned, is_well_founded
from prereqflow.text import percent, quoted

_UNTESTED = {
    Verdict.INDISTINGUISHABLE: "The data cannot tell these two skills apart.",
    Verdict.FORBIDDEN: "The settings forbid an edge between these skills.",
}
_Judgement = tuple[LinkStatus, str | None, str]  # status, evidence, reason


@dataclass(frozen=True)
class CourseMap:
    """A map in the spelling of one log's skills."""

    links: list[Link] = field(default_factory=list)
    acyclic: list[Link] = field(default_factory=list)  # those of `links` that lie on no cycle
    left_out: list[Link] = field(default_factory=list)  # with an unknown end, or from a skill to itself
    messages: list[str] = field(default_factory=list)


def judge_map(graph: Graph, course_map: CourseMap) -> pd.DataFrame:
    """A row for each link, and for each edge that the map lacks."""
    lookup = Lookup.of(graph)
    rows = {link: _figures(lookup, *link) for link in course_map.links}
    measured = [row for row in rows.values() if row["carry_over"] is not None]
    chances, confirmed = confirm_links(
        *np.array([[x["carry_over"], x["error"], x["forwards"]] for x in measured]).reshape(-1, 3).T
    )
    for row, chance, is_confirmed in zip(measured, chances.round(2), confirmed, strict=True):
        row |= {"confidence": chance, "carries_over": is_confirmed}

    paths = {
        Evidence.STRONG: lookup.paths(lambda edge: is_learned(edge) and edge["evidence"] == Evidence.STRONG),
        Evidence.SUGGESTIVE: lookup.paths(
            lambda edge: is_learned(edge) and edge["evidence"] != Evidence.SUPPORTED
        ),
        Evidence.SUPPORTED: lookup.paths(is_learned),
    }
    every = lookup.paths()
    for (a, b), row in rows.items():
        judged = _by_edges(lookup, paths, row, a, b) or _not_by_the_data(lookup, every, row, a, b)
        row["status"], row["evidence"], row["reason"] = judged or _by_pair(lookup, row, a, b)
        if row["confidence"] is None and row["evidence"]:
            row["confidence"] = lookup.pair(a, b)["confidence"]
    for a, b in course_map.left_out:
        reasons = (
            f"{quoted(x)} is not in the graph.{nearest_skill(x, lookup.skills)}"
            for x in (a, b)
            if x not in lookup.skills
        )
        reason = next(reasons, "The map joins this skill to itself.")
        rows[a, b] = {"status": LinkStatus.NOT_TESTABLE, "reason": reason}
    if course_map.links:
        _follow(lookup, course_map, rows)
    listed = [
        {"followed": False} | row | {"prerequisite": a, "skill": b} for (a, b), row in sorted(rows.items())
    ]
    return pa.Table.from_pylist(listed, SCHEMAS["course_map"]).to_pandas()


def _figures(lookup: Lookup, a: str, b: str) -> Row:
    pair = lookup.pair(a, b)
    size, error, first = pair["carry_over"], pair["carry_over_error"], pair["a_first_share"]
    row = {"carry_over": None, "confidence": None, "error": error, "students": pair["students_shared"]}
    row |= {"met_backwards": None if first is None else round(1 - first, 4)}
    row |= {"forwards": first is not None and first >= thresholds.CLEAR_ORDER}
    if size is not None and error is not None:
        low, high = np.clip(
            [size - thresholds.INTERVAL * error, size + thresholds.INTERVAL * error], -1, 1
        ).round(3)
        row |= {"carry_over": size, "low": low, "high": high, "students": pair["students_in_order"]}
    return row


def _by_edges(lookup: Lookup, paths: dict[Evidence, Paths], row: Row, a: str, b: str) -> _Judgement | None:
    """A gate shows its direction, and so can speak against the map. Carry-over cannot."""
    if lookup.edges.get((a, b), {}).get("evidence") == Evidence.REQUIRED:
        return _untested("The settings require this edge, so the data was not asked.")
    for grade, among in paths.items():
        if (path := among.between(a, b)) and (
            grade != Evidence.SUPPORTED or row["forwards"] or _is_shown(lookup, path)
        ):
            return LinkStatus.CONFIRMED, grade, f"The log alone gives this link{_how(path, grade)}"
        if (path := among.between(b, a)) and _is_shown(lookup, path):
            if grade == Evidence.SUGGESTIVE and (doubt := _thinly_measured(lookup, path)):
                return doubt
            return LinkStatus.CONTRADICTED, grade, f"Scores give the opposite order{_how(path, grade)}"
    return None


def _not_by_the_data(lookup: Lookup, every: Paths, row: Row, a: str, b: str) -> _Judgement | None:
    """Where only an edge that was not learned orders the two."""
    path = [] if row["carry_over"] is not None else every.between(a, b) or every.between(b, a) or []
    edges = [lookup.edges[link] for link in nx.utils.pairwise(path)]
    if any(edge["evidence"] == Evidence.REQUIRED for edge in edges):
        return _untested("These skills are ordered by an edge that the settings require, not by the data.")
    if any(edge["q_matrix_artifact"] for edge in edges):
        return _untested("CSPS orders these skills through shared exercises, whatever students know.")
    return None


def _is_shown(lookup: Lookup, path: list[str]) -> bool:
    return all(lookup.edges[link]["direction_from"] != "order" for link in nx.utils.pairwise(path))


def _by_pair(lookup: Lookup, row: Row, a: str, b: str) -> _Judgement:
    """A missing edge contradicts nothing. Many students who have `b` without `a` do."""
    pair = lookup.pair(a, b)
    if pair["verdict"] in _UNTESTED:
        return _untested(_UNTESTED[pair["verdict"]])
    is_measured = pair["verdict"] != Verdict.TOO_LITTLE_DATA and not _thinly_measured(lookup, [a, b])
    if is_measured and _often_without(lookup, a, b):
        share = percent(pair["b_without_a"])
        return (
            LinkStatus.CONTRADICTED,
            None,
            f"Of the students who have {quoted(b)}, {share} lack {quoted(a)}.",
        )
    if row.get("carries_over"):
        return (
            LinkStatus.CONFIRMED,
            Evidence.SUPPORTED,
            "Students who did badly on the first went on to do badly on the second.",
        )
    if row["carry_over"] is None:
        if pair["a_first_share"] is not None:
            return _untested("Too few students finished one of these skills and then began the other.")
        if pair["verdict"] == Verdict.TOO_LITTLE_DATA:
            return _untested("There is too little data on these two skills together.")
        return _thinly_measured(lookup, [a, b]) or _untested(
            "The data neither supports this link nor rules it out."
        )
    if thresholds.shows_none(row["carry_over"], row["error"]):
        return (
            LinkStatus.NO_SIGN,
            None,
            "Enough students took both, and little carried over. It may still matter.",
        )
    if not row["forwards"]:
        return _untested(f"{percent(row['met_backwards'])} of students met the two the other way round.")
    return _untested("More students are needed to tell whether anything carries over.")


def _follow(lookup: Lookup, course_map: CourseMap, rows: dict[Link, Row]) -> None:
    """Mark the links that advice follows, and add the edges that the map lacks. None closes a cycle."""
    followed = nx.DiGraph(
        [link for link, edge in lookup.edges.items() if edge["evidence"] == Evidence.REQUIRED]
    )
    followed.add_nodes_from(lookup.skills)
    for a, b in course_map.acyclic:
        if rows[a, b]["status"] != LinkStatus.CONTRADICTED and not nx.has_path(followed, b, a):
            followed.add_edge(a, b)
            rows[a, b]["followed"] = True
    whole, mapped = nx.compose(followed, nx.DiGraph(course_map.links)), Paths(course_map.links)
    for (a, b), edge in sorted(lookup.edges.items(), key=lambda item: -(item[1]["confidence"] or 0)):
        if is_learned(edge) and not mapped.between(a, b) and not nx.has_path(whole, b, a):
            whole.add_edge(a, b)
            rows[a, b] = _figures(lookup, a, b) | {
                "status": LinkStatus.MISSING,
                "evidence": edge["evidence"],
                "reason": "The log gives this edge, and the map does not order these skills.",
                "confidence": edge["confidence"],
                "followed": is_well_founded(edge),
            }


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


def _untested(reason: str) -> _Judgement:
    return LinkStatus.NOT_TESTABLE, None, reason


def _how(path: list[str], grade: Evidence) -> str:
    through = f", through {' and '.join(map(quoted, path[1:-1]))}" if len(path) > 2 else ""
    return f"{through}, on {'only ' if grade == Evidence.SUGGESTIVE else ''}{grade} evidence."
