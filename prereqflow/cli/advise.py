"""`prereqflow advise`: a curriculum lead's questions, each with its answer and its evidence."""

import argparse
import json
from dataclasses import asdict

from prereqflow.cli.options import add_published_options, published_folder
from prereqflow.cli.show import format_title
from prereqflow.render.terminal import format_advice
from prereqflow.results.advice import Advice, advise
from prereqflow.results.answers import Answer, Listing
from prereqflow.results.lookup import Lookup
from prereqflow.results.past import Past, TermSkills
from prereqflow.store import published
from prereqflow.store.last_terms import last_terms
from prereqflow.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_published_options(parser)
    parser.add_argument("--version", type=int, metavar="N", help="default: the current one")
    parser.add_argument("--full", action="store_true", help="list every row, not the first ten")
    parser.add_argument("--json", action="store_true", help="print JSON, with every row")


def run(args: argparse.Namespace) -> None:
    out = published_folder(args)
    version = published.find(out, args.course, args.term, args.version)
    manifest, graph = version.manifest(), version.graph()
    course, term = manifest.names
    past = Past(
        manifest.replaces,
        version.table("changes") if manifest.replaces else None,
        last_terms(out, course, TermSkills(term, graph.skills), manifest.term_start),
    )
    advice = advise(graph, Lookup.of(graph), past)
    if args.json:
        print(json.dumps([asdict(answer) for answer in (_to_do(advice), *advice.answers)], indent=2))
        return
    print(
        format_title(manifest),
        format_advice(advice, None) if args.full else format_advice(advice),
        sep="\n\n",
    )
    if graph.warnings:
        print("", *(printable(f"Warning: {warning}") for warning in graph.warnings), sep="\n")


def _to_do(advice: Advice) -> Answer:
    to_do = advice.opening.to_do
    columns = {"action": "Action", "why": "Why", "evidence": "Evidence"}
    said = " ".join([advice.opening.doubt, *(x.action for x in to_do)]).strip()
    return Answer(
        "to_do",
        "What should I do?",
        said,
        [Listing("To do", columns, list(map(asdict, to_do)))] if to_do else [],
    )
