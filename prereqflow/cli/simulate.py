"""`prereqflow simulate`: a raw log of a course whose true graph is known."""

import argparse
from pathlib import Path

from prereqflow.errors import UsageError
from prereqflow.simulate import DEFAULT_FAMILY, FAMILIES, simulate_log
from prereqflow.simulate.log import log_paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "\n\n".join(
        "\n".join(
            [title, *(f"  {name:20}{f.summary}" for name, f in FAMILIES.items() if f.prerequisites == has)]
        )
        for title, has in (("families with prerequisites:", True), ("families with none:", False))
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to write steps.txt and reference.csv")
    parser.add_argument(
        "--family", choices=FAMILIES, default=DEFAULT_FAMILY, metavar="NAME", help="default: %(default)s"
    )
    for name, default, meaning in (
        ("seed", 0, "fixes the course"),
        ("sample", 0, "draws another cohort of the same course"),
        ("students", 438, "the cohort's size"),
        ("exercises", 185, "each is the steps of a problem that share their skills"),
        ("skills", 12, "taught in four units"),
    ):
        parser.add_argument(
            f"--{name}", type=int, default=default, metavar="N", help=f"{meaning} (default: {default})"
        )
    parser.add_argument(
        "--density",
        type=float,
        default=0.21,
        metavar="SHARE",
        help="of exercises a student attempts (default: 0.21)",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the two files if they exist")


def run(args: argparse.Namespace) -> None:
    existing = [path for path in log_paths(args.folder) if path.exists()]
    if existing and not args.overwrite:
        raise UsageError(f"{existing[0]} exists; choose another folder, or give --overwrite")
    names = ("family", "seed", "sample", "students", "exercises", "skills", "density")
    written = simulate_log(args.folder, **{name: getattr(args, name) for name in names})
    print(f"Simulated {args.students:,} students and {args.skills} skills: {FAMILIES[args.family].summary}.")
    print(f"Log:        {written.log}\nTrue graph: {written.reference}")
