"""What `readiness` and `mastery` share: a table about students, in a file for its owner alone."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from prereqflow.cli.options import add_published_options, published_folder
from prereqflow.cli.show import format_title
from prereqflow.errors import UsageError
from prereqflow.render.tables import to_csv
from prereqflow.render.terminal import find_skill
from prereqflow.results.lookup import Lookup
from prereqflow.store import published
from prereqflow.text import count, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", type=Path, metavar="LOG", help="the students' work so far")
    parser.add_argument("--to", type=Path, required=True, metavar="FILE", help="a .csv or .parquet file")
    parser.add_argument("--skill", action="append", help="only this skill; may be repeated")
    add_published_options(parser)
    parser.add_argument("--q-matrix", type=Path, metavar="FILE", help="the skills of each exercise")
    parser.add_argument("--log-term", metavar="T", help="read only this term of the log")


def write_students(args: argparse.Namespace, table: Callable[..., pd.DataFrame], whose: str) -> None:
    out, target = published_folder(args), args.to.resolve()
    _check_target(target, out, [args.log, args.q_matrix])
    version = published.find(out, args.course, args.term, None)
    manifest, graph = version.manifest(), version.graph()
    lookup = Lookup.of(graph)
    skills = [find_skill(typed, lookup, manifest.counts.skills_left_out) for typed in args.skill or ()]
    # The log is read as the graph's own was, so that skills and exercises get the same names.
    # Where it had several sources, the choices that they all share hold.
    first, *others = manifest.settings.get("reading") or [{}]
    settings = {key: value for key, value in first.items() if all(x.get(key) == value for x in others)}
    settings["matrix"] = manifest.settings.get("matrix", {})
    rows = table(graph, args.log, args.q_matrix, course=manifest.course, term=args.log_term, **settings)
    rows = rows[rows["skill"].isin(skills)] if skills else rows
    _write_privately(pa.Table.from_pandas(rows, preserve_index=False), target)
    students = count(rows["student"].nunique(), "student")
    print(format_title(manifest))
    print(printable(f"{count(len(rows), 'row')} on {students} {whose}: {args.to}"))


def _check_target(target: Path, out: object, inputs: list[Path | None]) -> None:
    if target.suffix.lower() not in (".csv", ".parquet"):
        raise UsageError("--to needs a file that ends in .csv or .parquet")
    if not target.parent.is_dir():
        raise UsageError(f"the folder {target.parent} does not exist")
    if any(path and path.resolve() == target for path in inputs):
        raise UsageError(f"{target} is an input; choose another file")
    for folder in target.parents:
        is_ours = isinstance(out, Path) and folder == out.resolve()
        if is_ours or all((folder / name).is_file() for name in ("catalog.sql", "current.parquet")):
            raise UsageError(
                f"{folder} is a published folder, and this file names students; choose another place"
            )


def _write_privately(table: pa.Table, target: Path) -> None:
    """The file is made for its owner alone, and replaces any older one together with its permissions."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".students-") as folder:
        partial = Path(folder) / target.name
        partial.touch(0o600)
        if target.suffix.lower() == ".csv":
            partial.write_text(to_csv(table), encoding="utf-8-sig")
        else:
            parquet.write_table(table, partial)
        partial.replace(target)
