"""`prereqflow run`."""

import argparse
import sys
from collections import Counter
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, get_args

from prereqflow.cli.compiling import compiling_ahead
from prereqflow.cli.options import add_published_options
from prereqflow.cli.prefect_server import prefect_server, temporary_home
from prereqflow.locations import Location, location
from prereqflow.progress import show_progress
from prereqflow.settings.load import find_config
from prereqflow.settings.methods import DEFAULT_METHOD, METHOD_NAMES
from prereqflow.settings.reading import DateOrder
from prereqflow.text import format_table, printable

if TYPE_CHECKING:
    from prereqflow.pipeline.outcome import Outcome

_FLAGS = (
    "out",
    "work",
    "method",
    "kc_model",
    "q_matrix",
    "reference",
    "skills_from",
    "transcript",
    "score_scale",
    "date_order",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", nargs="*", type=Path, metavar="LOG", help="files, folders or globs to read")
    add_published_options(parser, all_terms=False)
    parser.add_argument("--work", type=Path, metavar="DIR", help="the private folder (default: .prereqflow)")
    parser.add_argument(
        "--method",
        type=str.lower,
        choices=METHOD_NAMES,
        help=f"the structure search (default: {DEFAULT_METHOD})",
    )
    parser.add_argument("--kc-model", metavar="NAME", help="the KC model, where a log has several")
    parser.add_argument("--q-matrix", type=Path, metavar="FILE", help="the skills of each exercise")
    parser.add_argument("--reference", type=Path, metavar="FILE", help="the course's own map, to be tested")
    parser.add_argument("--skills-from", metavar="WHAT", help="or a skill for each exercise, unit or file")
    parser.add_argument(
        "--transcript", action="store_true", default=None, help="read student, course, term, grade as one log"
    )
    parser.add_argument("--score-scale", metavar="SCALE", help="the top score, or range, or above-mean")
    parser.add_argument("--date-order", choices=get_args(DateOrder), help="how to read 01/02/26")
    parser.add_argument("--refresh", action="store_true", help="recompute every stage")
    parser.add_argument("--dry-run", action="store_true", help="show what would change, and publish nothing")
    parser.add_argument("--accept", action="store_true", help="publish a graph that the guards hold back")
    parser.add_argument(
        "--scheduled", action="store_true", help="for cron: wait for logs under 5 minutes old"
    )


def run(args: argparse.Namespace) -> int:
    given = {name: value for name in _FLAGS if (value := getattr(args, name)) is not None}
    flags = {
        name: str(location(value) if isinstance(value, Path) else value) for name, value in given.items()
    }
    out, outcomes = run_flow(
        find_config(args.config),
        args.logs,
        flags,
        args.course,
        args.term,
        refresh=args.refresh,
        accept=args.accept,
        scheduled=args.scheduled,
        dry_run=args.dry_run,
    )
    return report(out, outcomes, as_table=not args.logs or len(outcomes) > 1)


def run_flow(
    config: Path | None,
    logs: list[Path],
    flags: dict[str, str],
    course: str | None,
    term: str | None,
    **switches: Any,
) -> tuple[Location, list["Outcome"]]:
    """The published folder and how each course term ended."""
    from prereqflow.cli.quiet_records import save_record, send_records
    from prereqflow.pipeline.faults import private_faults
    from prereqflow.pipeline.outcome import RunFailed
    from prereqflow.pipeline.quiet import quiet_night
    from prereqflow.pipeline.reading import forget_fingerprints
    from prereqflow.pipeline.run import prepare_run
    from prereqflow.store import storage

    show_progress()
    logs = [Path(str(location(log))) for log in logs]
    # Checked here too, so that a mistake is reported before the seconds that Prefect takes to start.
    prepared = prepare_run(config, logs, {**flags, "course": course, "term": term}, **switches)
    storage.names(prepared.settings.out)  # And so is a bucket that cannot be reached.
    prepared.private.create()
    faults = partial(private_faults, "running Prefect", prepared.settings.work / "prefect-error.log")
    with faults():
        home = temporary_home()
    # A server that is running costs a quiet night little, and its automations must see every run.
    if home and (outcomes := quiet_night(prepared)) is not None:
        with faults():
            save_record(home, prepared, outcomes)
        forget_fingerprints()
        return prepared.settings.out, outcomes
    with compiling_ahead(prepared.settings.method), faults(), prefect_server(_load_ahead):
        from prereqflow.flows.nightly import nightly

        if home:
            send_records(home, nightly)
        try:
            ended = nightly(config=config, course=course, term=term, logs=logs, flags=flags, **switches)
            outcomes = cast("list[Outcome]", ended)  # Only a deployment's run can be cancelled.
        except RunFailed as failure:
            outcomes = failure.outcomes
        finally:
            forget_fingerprints()
    return prepared.settings.out, outcomes


def _load_ahead() -> None:
    """What building a course term would otherwise stop to load."""
    from prereqflow.pipeline.validation import batch_definition

    for module in ("flows.nightly", "pipeline.stages", "methods.decide.claims", "store.version_files"):
        import_module(f"prereqflow.{module}")
    batch_definition()


def report(out: Location, outcomes: list["Outcome"], *, as_table: bool) -> int:
    """Print the results and the errors, and give the exit code."""
    from prereqflow.pipeline.outcome import RunFailed

    failed = [outcome for outcome in outcomes if outcome.exit_code]
    previews = [outcome for outcome in outcomes if outcome.preview]
    terms = [outcome for outcome in outcomes if outcome.term]
    if len(terms) == 1 and terms[0].version is not None and not previews:
        _print_version(out, terms[0])
        for course in outcomes[1:]:
            print(printable(f"{course.title}: {course.status} {course.detail and f'({course.detail})'}"))
    elif as_table or previews or not failed:
        _print_table(out, outcomes)
    for outcome in previews:
        print(printable(f"\n{outcome.title}\n{outcome.preview}", keep="\n"))
    places: dict[str, list[str]] = {}
    for outcome in failed:
        places.setdefault(outcome.detail, []).append(outcome.title)
    for detail, names in places.items():
        place = f"{names[0]}{f' and {len(names) - 1} more' if names[1:] else ''}: " if as_table else ""
        print("error:", printable(place + detail, keep="\n"), file=sys.stderr)
    return RunFailed(outcomes).exit_code if failed else 0


def _print_version(out: Location, outcome: "Outcome") -> None:
    from prereqflow.cli.show import format_graph
    from prereqflow.pipeline.outcome import Status
    from prereqflow.store.published import find

    version = find(out, outcome.course, outcome.term, outcome.version)
    note = f" ({outcome.detail})" if outcome.status is Status.UNCHANGED and outcome.detail else ""
    print(printable(f"{outcome.title}, version {outcome.version}: {outcome.status}{note}"))
    print(format_graph(version.graph()))
    print(f"\nFiles:  {shown_path(version.folder)}\nReport: {shown_path(version.folder / 'report.html')}")


def _print_table(out: Location, outcomes: list["Outcome"]) -> None:
    rows = [
        [o.course, o.term or "all terms", o.status, str(o.version or ""), o.detail.partition("\n")[0]]
        for o in outcomes
    ]
    print(format_table(["course", "term", "status", "version", "detail"], rows))
    print("\n" + ", ".join(f"{n} {status}" for status, n in Counter(o.status for o in outcomes).items()))
    if any(outcome.version for outcome in outcomes):
        print(f"Reports: {shown_path(out / 'index.html')}")


def shown_path(path: Location) -> Location:
    return (
        path.relative_to(Path.cwd()) if isinstance(path, Path) and path.is_relative_to(Path.cwd()) else path
    )
