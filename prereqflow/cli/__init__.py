"""The `prereqflow` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from prereqflow.errors import PrereqflowError
from prereqflow.text import printable

COMMANDS = {
    "demo": "simulate a course, run it, and print its graph",
    "run": "build and publish the graph of each course term",
    "inspect": "show what a log holds",
    "init": "write a settings file from a look at your data",
    "propose": "draft a map of prerequisites with a language model",
    "serve": "run the nightly schedule on a Prefect server",
    "show": "print a graph, or why one pair is or is not an edge",
    "advise": "say what to trust, reorder, shore up and retag",
    "readiness": "write each student's chance on the skills ahead to a private file",
    "compare": "rank KC models or Q-matrices by their fit on held-out students",
    "mastery": "write each student's chance on the skills begun to a private file",
    "history": "list the versions of a course term and what changed",
    "diff": "compare two versions or terms",
    "rollback": "make an earlier version the current one",
    "retire": "take a course term out of the runs and the catalog",
    "verify": "check the published files against their checksums",
    "query": "run SQL against the published catalog",
    "dbt": "print a dbt sources.yml for the destination's tables",
    "export": "write a graph as GraphML, DOT, Mermaid, SVG or CSV",
    "evaluate": "score a graph against a reference",
    "simulate": "write a simulated log and its true graph",
}


def main(argv: Sequence[str] | None = None) -> int:
    # Prefect and pandas load many objects. Collecting them, as they load and again at exit, would take a
    # third of a run that has nothing to do.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # Numerical work uses one thread. OpenBLAS would start one a core as it loads, and each spins a while.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Under cron's locale, a name that cannot be encoded must not fail a run that has published.
        sys.stdout.reconfigure(errors="backslashreplace")
    args = parse_arguments(sys.argv[1:] if argv is None else argv)
    try:
        return args.run(args) or 0
    except PrereqflowError as error:
        print("error:", printable(str(error), keep="\n"), file=sys.stderr)
        return error.exit_code
    except BrokenPipeError:
        # The reader, such as `head`, has gone. Python flushes again at exit, which must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        print(f"error: {error}", file=sys.stderr)
        return PrereqflowError.exit_code
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="prereqflow",
        description="Versioned skill prerequisite graphs from tutor logs.",
        epilog="Exit codes: 0 done, 1 failed run, 2 bad usage, 3 bad data.",
    )
    parser.add_argument("--version", action="version", version=f"prereqflow {version('prereqflow')}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        # Only the chosen command is imported, which keeps `--help` and the reading commands quick.
        if name in words[:1]:
            module = import_module(f"prereqflow.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(words)
