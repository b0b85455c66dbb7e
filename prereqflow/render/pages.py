"""`report.html`: a single file that needs no other."""

from base64 import b64encode
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from prereqflow.render.drawing import draw_svg, drawing_key
from prereqflow.render.templating import render
from prereqflow.results.advice import advise
from prereqflow.results.changes import Cause, compare_graphs, compare_skills, summarise_changes
from prereqflow.results.explain import (
    CARRY_OVER,
    WEAK,
    doubt_of,
    edge_flags,
    explain_link,
)
from prereqflow.results.graph import Finding, Graph, LinkStatus, Verdict
from prereqflow.results.lookup import Lookup, records
from prereqflow.results.manifest import Manifest
from prereqflow.results.map_words import STATUS_MEANINGS, carry_over_range
from prereqflow.results.past import Past, TermSkills
from prereqflow.results.reteach import curves_by_skill
from prereqflow.results.shown_links import shown_links
from prereqflow.text import chance, count, percent, printable

# With fewer students a term misses many edges, and its report points to the course's graph.
_THIN_TERM = 300
_NO_FIGURE = -128


def render_report(
    graph: Graph,
    manifest: Manifest,
    *,
    previous: tuple[int, Graph] | None,
    terms: tuple[TermSkills, TermSkills] | None,
) -> str:
    """The report of one version. `previous` is the number and graph of the version that it replaces."""
    if previous is None:
        return _render(graph, manifest.course, manifest, Past(terms=terms), None)
    number, old = previous
    changes = compare_graphs(old, graph)
    shown = {
        "summary": summarise_changes(changes),
        "rows": [row | {"real": row["cause"] == Cause.REAL} for row in records(changes)],
        "skills": compare_skills(old, graph),
        "since": number,
    }
    return _render(graph, manifest.course, manifest, Past(number, changes, terms), shown)


def render_loose_report(graph: Graph, title: str) -> str:
    """The report of a graph apart from any published folder."""
    return _render(graph, title, None, Past(), None)


def _render(
    graph: Graph, title: str, manifest: Manifest | None, past: Past, changes: dict[str, Any] | None
) -> str:
    lookup, mapped = Lookup.of(graph), records(graph.course_map)
    alike = graph.pairs[graph.pairs["verdict"] == Verdict.INDISTINGUISHABLE]
    place = _place(graph, manifest) if manifest else {}
    return render(
        "report.html",
        title=title,
        manifest=manifest,
        root=place.get("root"),
        graph=graph,
        lookup=lookup,
        advice=advise(graph, lookup, past),
        drawing=Markup(draw_svg(lookup)),
        key=drawing_key(lookup),
        links=shown_links(lookup),
        status_meanings=STATUS_MEANINGS,
        carry_over=CARRY_OVER,
        carry_over_range=carry_over_range,
        edge_flags=edge_flags,
        changes=changes,
        course_map={status: [row for row in mapped if row["status"] == status] for status in LinkStatus}
        if mapped
        else None,
        thin_skills=[skill for skill in lookup.skills.values() if not skill["well_measured"]],
        alike=list(zip(alike["skill_a"], alike["skill_b"], strict=True)),
        verdicts=Counter(graph.pairs["verdict"].value_counts(sort=False).to_dict()),
        data={
            "skills": _skills(graph, lookup),
            "edges": _edges(lookup, doubt_of(graph, "the log's edges")),
            "route": _route(lookup),
            "heat": _heat_map(graph, lookup),
            "place": place,
        },
    )


def _place(graph: Graph, manifest: Manifest) -> dict[str, Any]:
    is_thin = graph.finding == Finding.TOO_THIN or manifest.counts.students < _THIN_TERM
    root = "../" * (3 if manifest.is_course_graph else 4)
    return manifest.model_dump(include={"course", "term", "version"}) | {"root": root, "isThin": is_thin}


def _skills(graph: Graph, lookup: Lookup) -> list[dict[str, Any]]:
    described, curves = [], curves_by_skill(graph)
    for name, skill in lookup.skills.items():
        facts = [f"It is tagged on {count(skill['exercises'], 'exercise')}."]
        if skill["students"] is not None:
            facts.append(f"{count(skill['students'], 'student')} worked on it.")
        if skill["weak_share"] is not None:
            facts.append(f"About {percent(skill['weak_share'])} of them are weak in it. {WEAK}")
        elif skill["mastery_rate"] is not None:
            facts.append(f"About {percent(skill['mastery_rate'])} of students have it.")
        cautions = [] if skill["well_measured"] else ["Thinly measured: edges may be missing."]
        curve = [
            [point[x] for x in ("opportunity", "students", "error_rate", "fitted")]
            for point in curves.get(name, [])
        ]
        described.append(
            {
                "name": printable(name),
                "facts": " ".join(facts),
                "cautions": cautions,
                "curve": curve,
                "flag": skill["flag"],
            }
        )
    return described


def _edges(lookup: Lookup, doubt: str) -> list[dict[str, Any]]:
    numbers = {skill: number for number, skill in enumerate(lookup.skills)}
    described = []
    for (a, b), shown in shown_links(lookup).items():
        why, edge = explain_link(lookup, a, b), shown.edge or {}
        described.append(
            {
                "from": numbers[a],
                "to": numbers[b],
                "verdict": shown.verdict,
                "doubt": doubt if edge else "",
                "isMapped": shown.mapped is not None,
                "isLead": shown.is_lead,
                "confidence": chance(shown.confidence),
                "meaning": printable(why.meaning),
                "confidenceMeaning": why.confidence,
                "halves": why.halves and [edge["score_if_weak"], edge["score_if_strong"]],
                "otherMethods": printable(why.other_methods),
                "facts": [printable(fact) for fact in why.facts],
                "cautions": [printable(caution) for caution in why.cautions],
            }
        )
    return described


def _route(lookup: Lookup) -> list[dict[str, Any]]:
    """A link of the map keeps the map's verdict."""
    numbers = {skill: number for number, skill in enumerate(lookup.skills)}
    return [
        {
            "from": numbers[a],
            "to": numbers[b],
            "verdict": lookup.course_map.get((a, b), {}).get("status", link["verdict"]),
        }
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
