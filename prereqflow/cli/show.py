"""`prereqflow show`: a graph, one of its skills, or why one pair is or is not an edge."""

import argparse

from prereqflow.cli.options import add_published_options, published_folder
from prereqflow.errors import UsageError
from prereqflow.render.terminal import find_skill, format_pair, shortened
from prereqflow.results.explain import (
    doubt_of,
    edge_flags,
    grade_meaning,
    summarise_all,
    summarise_route,
)
from prereqflow.results.graph import Evidence, Graph, LinkStatus
from prereqflow.results.lookup import Lookup, Paths, Row, records
from prereqflow.results.manifest import Manifest, title_of
from prereqflow.results.map_words import carry_over_range, summarise_map
from prereqflow.results.shown_links import shown_links
from prereqflow.store import published
from prereqflow.text import chance, format_table, percent, printable, quoted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("skill", nargs="?", metavar="SKILL", help="show only this skill's edges")
    parser.add_argument("other", nargs="?", metavar="OTHER", help="explain the pair of SKILL and this skill")
    add_published_options(parser)
    parser.add_argument("--version", type=int, metavar="N", help="default: the current one")
    parser.add_argument("--map", action="store_true", help="compare with the course's own map instead")
    parser.add_argument("--route", action="store_true", help="list the route that students took instead")


def run(args: argparse.Namespace) -> None:
    if args.map + args.route + (args.skill is not None) > 1:
        raise UsageError("--map and --route each show the whole course; give one, and leave out the skill")
    version = published.find(published_folder(args), args.course, args.term, args.version)
    manifest, graph = version.manifest(), version.graph()
    if args.map:
        body = _format_map(graph)
    elif args.route:
        body = _format_route(records(graph.route))
    elif args.skill is None:
        body = f"{format_graph(graph)}\n\nReport: {printable(str(version.folder / 'report.html'))}"
    else:
        lookup = Lookup.of(graph)
        names = [
            find_skill(typed, lookup, manifest.counts.skills_left_out)
            for typed in (args.skill, args.other)
            if typed is not None
        ]
        body = _format_skill(lookup, *names) if len(names) == 1 else format_pair(lookup, *names)
        body = "\n".join(filter(None, [doubt_of(graph, "the log's edges"), body]))
    print(f"{format_title(manifest)}\n{body}")


def format_title(manifest: Manifest) -> str:
    return printable(
        f"{title_of(manifest.course, manifest.term)}, version {manifest.version} ({manifest.method})"
    )


def format_graph(graph: Graph) -> str:
    """A graph as text for the terminal: what was found, the edges, and what to be wary of."""
    edges = records(graph.edges)
    blocks = ["\n".join(filter(None, (*summarise_all(graph), summarise_route(graph))))]
    if edges:
        grades = [grade for grade in Evidence if any(edge["evidence"] == grade for edge in edges)]
        blocks.append(_format_edges(edges))
        blocks.append("\n".join(f"{grade}: {grade_meaning(grade, graph.method)}" for grade in grades))
    skills = records(graph.skills)
    linked = {edge[end] for edge in edges for end in ("prerequisite", "skill")}
    lists = {
        "Without an edge": [quoted(row["skill"]) for row in skills if row["skill"] not in linked],
        "Too thinly measured to judge": [quoted(row["skill"]) for row in skills if not row["well_measured"]],
    }
    notes = [f"{heading}: {shortened(names)}" for heading, names in lists.items() if names]
    notes += [f"Warning: {warning}" for warning in graph.warnings]
    if notes:
        blocks.append("\n".join(map(printable, notes)))
    return "\n\n".join(blocks)


def _format_edges(edges: list[Row]) -> str:
    """A table of edges, the best supported first, without the columns that none of them fills."""
    edges = sorted(edges, key=lambda edge: list(Evidence).index(edge["evidence"]))
    columns = {
        "prerequisite": [edge["prerequisite"] for edge in edges],
        "": ["->"] * len(edges),
        "skill": [edge["skill"] for edge in edges],
        "evidence": [edge["evidence"] for edge in edges],
        "confidence": [chance(edge["confidence"]) for edge in edges],
        "note": [", ".join(edge_flags(edge)) for edge in edges],
    }
    filled = {name: cells for name, cells in columns.items() if any(cells)}
    return format_table(list(filled), zip(*filled.values(), strict=True))


def _format_skill(lookup: Lookup, name: str) -> str:
    links = shown_links(lookup)
    paths = Paths(link for link, shown in links.items() if shown.verdict != LinkStatus.CONTRADICTED)
    lines = [quoted(name)]
    if not lookup.skills[name]["well_measured"]:
        lines.append("Caution: it is too thinly measured to judge.")
    for heading, depths in {
        "Its prerequisites": paths.before(name),
        "What it unlocks": paths.after(name),
    }.items():
        lines += ["", f"{heading}:" if depths else f"{heading}: none known"]
        for other in sorted(depths, key=lambda other: (depths[other], other)):
            link = links.get((other, name) if heading == "Its prerequisites" else (name, other))
            lines.append(f"  {other} ({link.verdict if link else 'indirectly'})")
    return "\n".join(map(printable, lines))


def _format_map(graph: Graph) -> str:
    if graph.course_map.empty:
        raise UsageError("this version has no map; run with --reference, or give the course a `reference`")
    rows = sorted(
        [
            *(row[column] for column in ("status", "prerequisite", "skill")),
            carry_over_range(row),
            percent(row["met_backwards"]),
            row["reason"],
        ]
        for row in records(graph.course_map)
    )
    header = ["status", "prerequisite", "skill", "carry-over", "met backwards", "reason"]
    return f"{summarise_map(graph)}\n\n{format_table(header, rows)}"


def _format_route(links: list[Row]) -> str:
    if not links:
        raise UsageError("this version has no route; that needs a log with a time or a position")
    rows = (
        [
            x["before"],
            "->",
            x["skill"],
            percent(x["share"]),
            x["verdict"],
            f"{x['students_needed']:,.0f}" if x["students_needed"] else "",
        ]
        for x in links
    )
    return format_table(["before", "", "skill", "share", "verdict", "students needed"], rows)
