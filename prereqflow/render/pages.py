"""`report.html`: a single file that needs no other."""

from base64 import b64encode
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from prereqflow.render.drawing import draw_svg
from prereqflow.render.templating import render
from prereqflow.results.advice import advise, why_empty
from prereqflow.results.changes import Cause, compare_graphs, compare_skills, summarise_changes
from prereqflow.results.explain import (
    edge_flags,
    explain_pair,
    grade_meaning,
    summarise,
    summarise_route,
)
from prereqflow.results.graph import Evidence, Finding, Graph, LinkStatus, Verdict
from prereqflow.results.lookup import Lookup, records
from prereqflow.results.manifest import Manifest
from prereqflow.results.map_words import summarise_map
from prereqflow.text import chance, count, percent, printable

# With fewer students a term misses many edges, and its report points to the course's graph.
_THIN_TERM = 300
_NO_FIGURE = -128


def render_report(graph: Graph, manifest: Manifest, *, previous: tuple[int, Graph] | None) -> str:
    """The report of one version. `previous` is the number and graph of the version that it replaces."""
    changes = _changes(graph, *previous) if previous else None
    return _render(graph, manifest.course, manifest, changes)


def render_loose_report(graph: Graph, title: str) -> str:
    """The report of a graph apart from any published folder."""
    return _render(graph, title, None, None)


def _render(graph: Graph, title: str, manifest: Manifest | None, changes: dict[str, Any] | None) -> str:
    lookup, mapped = Lookup.of(graph), records(graph.course_map)
    grades = Counter(graph.edges["evidence"])
    alike = graph.pairs[graph.pairs["verdict"] == Verdict.INDISTINGUISHABLE]
    place = _place(graph, manifest) if manifest else {}
    return render(
        "report.html",
        title=title,
        manifest=manifest,
        root=place.get("root"),
        graph=graph,
        lookup=lookup,
        summary=summarise(graph),
        map_summary=summarise_map(graph),
        empty=why_empty(graph, lookup),
        route=summarise_route(graph),
        answers=advise(graph, lookup),
        drawing=Markup(draw_svg(lookup)),
        grades={grade: grade_meaning(grade, graph.method) for grade in Evidence if grades[grade]},
        edge_flags=edge_flags,
        changes=changes,
        course_map={status: [row for row in mapped if row["status"] == status] for status in LinkStatus}
        if mapped
        else None,
        thin_skills=[skill for skill in lookup.skills.values() if not skill["well_measured"]],
        alike=list(zip(alike["skill_a"], alike["skill_b"], strict=True)),
        verdicts=Counter(graph.pairs["verdict"].value_counts(sort=False).to_dict()),
        data={
            "skills": _skills(lookup),
            "edges": _edges(lookup),
            "route": _route(lookup),
            "heat": _heat_map(graph, lookup),
            "place": place,
        },
    )


def _place(graph: Graph, manifest: Manifest) -> dict[str, Any]:
    is_thin = graph.finding == Finding.TOO_THIN or manifest.counts.students < _THIN_TERM
    root = "../" * (3 if manifest.is_course_graph else 4)
    return manifest.model_dump(include={"course", "term", "version"}) | {"root": root, "isThin": is_thin}


def _changes(graph: Graph, number: int, old: Graph) -> dict[str, Any]:
    changes = compare_graphs(old, graph)
    return {
        "since": number,
        "summary": summarise_changes(changes),
        "rows": [row | {"real": row["cause"] == Cause.REAL} for row in records(changes)],
        "skills": compare_skills(old, graph),
    }


def _skills(lookup: Lookup) -> list[dict[str, Any]]:
    described = []
    for name, skill in lookup.skills.items():
        facts = [f"It is tagged on {count(skill['exercises'], 'exercise')}."]
        if skill["students"] is not None:
            facts.append(f"{count(skill['students'], 'student')} worked on it.")
        if skill["weak_share"] is not None:
            facts.append(f"About {percent(skill['weak_share'])} of them are weak in it.")
        elif skill["mastery_rate"] is not None:
            facts.append(f"About {percent(skill['mastery_rate'])} of students have it.")
        cautions = [] if skill["well_measured"] else ["Too thinly measured to judge: edges may be missing."]
        described.append({"name": printable(name), "facts": " ".join(facts), "cautions": cautions})
    return described


def _edges(lookup: Lookup) -> list[dict[str, Any]]:
    numbers = {skill: number for number, skill in enumerate(lookup.skills)}
    described = []
    for (a, b), edge in lookup.edges.items():
        why = explain_pair(lookup, a, b)
        described.append(
            {
                "from": numbers[a],
                "to": numbers[b],
                "evidence": edge["evidence"],
                "confidence": chance(edge["confidence"]),
                "meaning": why.meaning,
                "confidenceMeaning": why.confidence,
                "halves": why.halves and [edge["score_if_weak"], edge["score_if_strong"]],
                "otherMethods": printable(why.other_methods),
                "facts": [printable(fact) for fact in why.facts],
                "cautions": [printable(caution) for caution in why.cautions],
            }
        )
    return described


def _route(lookup: Lookup) -> list[dict[str, Any]]:
    numbers = {skill: number for number, skill in enumerate(lookup.skills)}
    return [
        {"from": numbers[a], "to": numbers[b], "verdict": link["verdict"]}
        for (a, b), link in lookup.route.items()
    ]


def _heat_map(graph: Graph, lookup: Lookup) -> dict[str, Any]:
    """The skills, ordered so that alike ones are neighbours, and a triangle of their pairs in that order.

    The triangle lies below the diagonal, row by row, as a byte a pair.
    """
    from scipy.cluster import hierarchy  # Slow to import, and most commands draw no report.

    size, places = len(lookup.skills), np.maximum(lookup.pairs.places, lookup.pairs.places.T)
    correlations = graph.pairs["correlation"].to_numpy(float, na_value=np.nan)
    order = np.arange(size)
    if size > 2:
        distances = np.clip(1 - np.nan_to_num(correlations[places[np.triu_indices(size, 1)]]), 0, 2)
        order = hierarchy.leaves_list(hierarchy.linkage(distances, "average"))
    triangle = places[np.ix_(order, order)][np.tril_indices(size, -1)]
    verdicts, names = pd.factorize(graph.pairs["verdict"])
    hundredths = np.nan_to_num((100 * correlations).round(), nan=_NO_FIGURE)
    return {
        "order": order.tolist(),
        "noFigure": _NO_FIGURE,
        "hundredths": b64encode(hundredths[triangle].astype(np.int8).tobytes()).decode(),
        "verdictNames": list(names),
        "verdicts": (verdicts[triangle] + ord("0")).astype(np.uint8).tobytes().decode(),
    }
