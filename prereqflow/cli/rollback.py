"""`prereqflow rollback`."""

import argparse

from prereqflow.cli.options import add_published_options, published_folder
from prereqflow.store.publish import roll_back
from prereqflow.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_published_options(parser)
    parser.add_argument(
        "--to", type=int, metavar="N", help="the version (default: the one before the current)"
    )


def run(args: argparse.Namespace) -> None:
    pointer = roll_back(published_folder(args), args.course, args.term, args.to)
    print(printable(f"{pointer.course} / {pointer.term}: version {pointer.version} is current."))
    if pointer.rolled_back_from:
        print(f"It stays so while the data and settings are those of version {pointer.rolled_back_from}.")
