"""`prereqflow compare`: KC models or Q-matrices, ranked by their fit on held-out students."""

import argparse
import sys
import warnings
from pathlib import Path

from prereqflow.errors import UsageError
from prereqflow.methods.decide import thresholds
from prereqflow.text import format_table, printable, quoted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", type=Path, metavar="LOG", help="a file, folder or glob to read")
    parser.add_argument(
        "models", nargs="+", metavar="MODEL", help="a Q-matrix file, or the name of a KC model of the log"
    )
    parser.add_argument("--own", action="store_true", help="compare the log's own tags too")
    parser.add_argument("--course", metavar="C", help="where the log has several")
    parser.add_argument("--term", metavar="T", help="default: all terms together")
    parser.add_argument("--json", action="store_true", help="print the table as JSON")


def run(args: argparse.Namespace) -> None:
    from prereqflow.api import compare

    models = ({"the log's own": None} if args.own else {}) | {model: model for model in args.models}
    if len(models) < 2:
        raise UsageError("name two different models, or one and --own for the log's own tags")
    with warnings.catch_warnings(record=True) as notes:
        ranked = compare(args.log, models, course=args.course, term=args.term)
    for note in notes:
        print(printable(f"warning: {note.message}"), file=sys.stderr)
    if args.json:
        print(ranked.to_json(orient="records", indent=2))
        return
    rows = [(model, skills, *map("{:.4f}".format, rest)) for model, skills, *rest in ranked.to_numpy()]
    print(format_table(list(ranked), rows), end="\n\n")
    best, *others = ranked.to_dict("records")
    close = [quoted(x["model"]) for x in others if x["difference"] <= thresholds.MODELS_APART * x["error"]]
    doubt = f", but this log cannot tell it from {' or '.join(close)}" if close else ""
    print(printable(f"{quoted(best['model'])} predicts held-out students best{doubt}."))
