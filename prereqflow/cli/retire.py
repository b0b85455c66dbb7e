"""`prereqflow retire`."""

import argparse
from pathlib import Path

from prereqflow.cli.options import add_published_options, published_folder
from prereqflow.locations import location
from prereqflow.pipeline.ending import deliver_decision
from prereqflow.pipeline.kept import KeptSteps
from prereqflow.pipeline.private_folder import PrivateFolder
from prereqflow.results.manifest import title_of
from prereqflow.settings.load import is_trial, load_settings
from prereqflow.store.decisions import Hold
from prereqflow.store.publish import set_hold
from prereqflow.store.versions import version_numbers
from prereqflow.text import printable

_RESULTS = {
    Hold.RETIRED: "has left the runs and the catalog. Its versions stay.",
    Hold.ARCHIVED: "has left the runs. Its graph stays current, and its rows stay in the private folder.",
    None: "is back in the runs and the catalog.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_published_options(parser)
    parser.add_argument("--work", type=Path, metavar="DIR", help="the private folder (default: .prereqflow)")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--keep", action="store_true", help="keep its graph current, as for a finished term")
    choice.add_argument("--undo", action="store_true", help="bring it back")


def run(args: argparse.Namespace) -> None:
    hold = None if args.undo else Hold.ARCHIVED if args.keep else Hold.RETIRED
    out, settings = published_folder(args), load_settings(args.config, {"work": args.work})
    kept = KeptSteps(PrivateFolder(settings.work), location(out), is_trial(args.config, args.out))
    # A term with too few students for a version of its own is only in its course's graph.
    thin = [
        (part.steps.course, part.steps.term)
        for part in kept.thin_parts()
        if args.course in (None, part.steps.course) and args.term == part.steps.term
    ]
    if hold is Hold.RETIRED and len(thin) == 1 and not version_numbers(out, *thin[0]):
        kept.drop(*thin[0])
        print(
            printable(
                f"{title_of(*thin[0])} leaves its course's graph at the next run that does not read it."
            )
        )
        return
    pointer = set_hold(out, args.course, args.term, hold)
    print(printable(f"{pointer.title} {_RESULTS[hold]}"))
    if delivered := deliver_decision(args.config, args.out):
        print(printable(delivered))
