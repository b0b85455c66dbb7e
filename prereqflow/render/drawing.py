"""The graph as SVG, for the report and for export."""

from collections.abc import Iterable
from typing import NamedTuple

import networkx as nx

from prereqflow.render.layout import LINE_HEIGHT, lay_out
from prereqflow.render.templating import render
from prereqflow.results.explain import grade_meaning
from prereqflow.results.graph import Evidence, LinkStatus
from prereqflow.results.lookup import Link, Lookup
from prereqflow.results.map_words import STATUS_MEANINGS
from prereqflow.results.shown_links import shown_links


class Stroke(NamedTuple):
    colour: str
    dashes: str = "none"
    width: float = 2


# By verdict. The map's differ in more than colour.
STROKES: dict[str, Stroke] = {
    LinkStatus.CONFIRMED: Stroke("#17804a", width=3),
    LinkStatus.CONTRADICTED: Stroke("#c22a2a", "12 5 2 5", 3),
    LinkStatus.NO_SIGN: Stroke("#a8731a", "4 5"),
    LinkStatus.NOT_TESTABLE: Stroke("#8994a3", width=1.1),
    LinkStatus.MISSING: Stroke("#b0359a", "14 5"),
    Evidence.STRONG: Stroke("#27415f"),
    Evidence.SUPPORTED: Stroke("#2f6fc0"),
    Evidence.SUGGESTIVE: Stroke("#66788f", "7 5"),
    Evidence.REQUIRED: Stroke("#8a4fb0", "0.1 5"),
}


def draw_svg(lookup: Lookup) -> str:
    """A drawing that stands alone. Skills are numbered as in `lookup`, and links as in `shown_links`."""
    links, dag = shown_links(lookup), nx.DiGraph(list(lookup.edges))
    dag.add_nodes_from(lookup.skills)
    _add_acyclic(dag, links)
    backward = [link for link in links if not dag.has_edge(*link)]
    # A map takes the route's place: both together cannot be read.
    route = set() if lookup.course_map else _add_acyclic(dag, lookup.route)
    return render(
        "drawing.svg",
        lookup=lookup,
        links=links,
        strokes=STROKES,
        layout=lay_out(list(lookup.skills), list(dag.edges), backward),
        route={link: number for number, link in enumerate(lookup.route) if link in route},
        numbers={skill: number for number, skill in enumerate(lookup.skills)},
        line_height=LINE_HEIGHT,
    )


def drawing_key(lookup: Lookup) -> dict[str, tuple[Stroke, str]]:
    """The line and the meaning of each verdict that is drawn."""
    drawn = {link.verdict for link in shown_links(lookup).values()}
    return {
        verdict: (stroke, STATUS_MEANINGS.get(verdict) or grade_meaning(verdict, lookup.method))
        for verdict, stroke in STROKES.items()
        if verdict in drawn
    }


def _add_acyclic(dag: nx.DiGraph, links: Iterable[Link]) -> set[Link]:
    """Add the links that are new and close no cycle, and give them."""
    added = set()
    for a, b in links:
        if not dag.has_edge(a, b) and not nx.has_path(dag, b, a):
            dag.add_edge(a, b)
            added.add((a, b))
    return added
