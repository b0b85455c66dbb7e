"""`prereqflow evaluate`: a published graph, or a file of edges, scored against a reference."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from prereqflow.cli.options import add_published_options, published_folder
from prereqflow.errors import DataError, UsageError
from prereqflow.results.evaluate import Scores, evaluate, evaluate_graph
from prereqflow.sources import read_edges
from prereqflow.sources.map_matching import ENDS, MatchedMap, match_map
from prereqflow.store import published
from prereqflow.text import count, format_table, printable, quoted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reference", type=Path, metavar="REFERENCE", help="a map, such as a table of links")
    parser.add_argument("--edges", type=Path, metavar="FILE", help="score this map, not a published graph")
    add_published_options(parser)
    parser.add_argument("--version", type=int, metavar="N", help="default: the current one")
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")


def run(args: argparse.Namespace) -> None:
    reference = read_edges(args.reference)
    if args.edges is None:
        graph = published.find(published_folder(args), args.course, args.term, args.version).graph()
        skills = set(graph.skills["skill"])
        matched = match_map(reference, skills)
        _report(matched, skills, args.reference)
        scores = evaluate_graph(graph, _every_link(matched))
    elif any(choice is not None for choice in (args.out, args.course, args.term, args.version)):
        raise UsageError("--edges names the graph to score; leave out --out, --course, --term and --version")
    else:
        edges = read_edges(args.edges)
        scores = evaluate(edges, _every_link(match_map(reference, {*edges["prerequisite"], *edges["skill"]})))
    print(json.dumps(asdict(scores), indent=2) if args.json else _format_scores(scores))


def _every_link(matched: MatchedMap) -> pd.DataFrame:
    """A link to a skill that the graph lacks counts as missed."""
    return pd.DataFrame(matched.links + matched.left_out, columns=list(ENDS))


def _report(matched: MatchedMap, skills: set[str], path: Path) -> None:
    if matched.unknown and skills.isdisjoint(_every_link(matched).to_numpy().flat):
        example = f"it has {quoted(matched.unknown[0])}, and the graph has {quoted(min(skills))}"
        raise DataError(printable(f"{path} names none of the graph's skills: {example}"))
    missed = ["Links to unknown names count as missed."] if matched.unknown else []
    for message in matched.messages + missed:
        print(printable(f"warning: {message}"), file=sys.stderr)


def _format_scores(scores: Scores) -> str:
    figures = {
        "adjacencies (TDAR, TPAR, F1-AR)": (scores.tdar, scores.tpar, scores.f1_ar),
        "directed edges (TDOR, TPOR, F1-OR)": (scores.tdor, scores.tpor, scores.f1_or),
        "up to transitive closure": (scores.closure_precision, scores.closure_recall, None),
    }
    rows = [[name, *(x if x is None else f"{x:.2f}" for x in values)] for name, values in figures.items()]
    title = f"The graph has {count(scores.edges, 'edge')} and the reference {scores.reference_edges:,}."
    return f"{title}\n\n{format_table(['', 'precision', 'recall', 'F1'], rows)}"
