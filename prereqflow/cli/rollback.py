"""`prereqflow rollback`."""

import argparse

from prereqflow.cli.options import add_published_options, published_folder
from prereqflow.pipeline.ending import deliver_decision
from prereqflow.store.publish import roll_back, set_hold
from prereqflow.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_published_options(parser)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--to", type=int, metavar="N", help="the version (default: the one before the current)"
    )
    choice.add_argument("--lift", action="store_true", help="let runs publish the course term again")


def run(args: argparse.Namespace) -> None:
    place = published_folder(args), args.course, args.term
    pointer = set_hold(*place, None) if args.lift else roll_back(*place, args.to)
    print(printable(f"{pointer.title}: version {pointer.version} is current."))
    if pointer.term:
        print("The course's graph over all terms follows at the next run.")
    print(
        "It stays so until `prereqflow rollback --lift`." if pointer.hold else "The next run may replace it."
    )
    if delivered := deliver_decision(args.config, args.out):
        print(printable(delivered))
