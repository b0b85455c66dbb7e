"""Print the accuracy tables as Markdown."""

import argparse
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.accuracy import (
    cohorts,
    confidence,
    exercises,
    families,
    logs,
    maps,
    ordered,
    peers,
    prediction,
    public,
    terms,
)
from benchmarks.accuracy.contestants import CONTESTANTS
from benchmarks.accuracy.plan import Plan
from benchmarks.real_logs import PUBLIC_DATA

SECTIONS = {
    "real": ordered.real,
    "replays": ordered.replays,
    "errors": ordered.errors,
    "maps": maps.maps,
    "mistagged": exercises.mistagged,
    "tags": exercises.real_tags,
    "prediction": prediction.prediction,
    "families": families.families,
    "confidence": confidence.confidence,
    "unrelated": cohorts.unrelated,
    "peers": peers.peers,
    "large": families.large,
    "public": public.public,
    "log": logs.raw_log,
    "stability": cohorts.stability,
    "students": cohorts.students,
    "terms": terms.terms,
}
# Lower seeds are for development, so that the published figures come from courses no method was tuned on.
FIRST_HELD_OUT_SEED = 1000


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (default: all)"
    )
    parser.add_argument("--seeds", type=int, default=5, help="courses a family (default: 5)")
    parser.add_argument("--first-seed", type=int, default=FIRST_HELD_OUT_SEED, help="develop below 1000")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes (default: one a core)")
    parser.add_argument("--data", type=Path, default=PUBLIC_DATA, help="the folder of public data sets")
    parser.add_argument(
        "--methods", nargs="+", choices=CONTESTANTS, default=CONTESTANTS, help="for peers and public"
    )
    parser.add_argument("--limit", type=float, default=600, help="their CPU seconds an input (default: 600)")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)}; choose from {', '.join(SECTIONS)}")
    if min(args.seeds, args.jobs, args.limit) < 1:
        parser.error("--seeds, --jobs and --limit must be 1 or more")

    with ProcessPoolExecutor(args.jobs, initializer=threadpool_limits, initargs=(1,)) as pool:
        seeds = range(args.first_seed, args.first_seed + args.seeds)
        plan = Plan(seeds, args.data, pool, [x for x in CONTESTANTS if x in args.methods], args.limit)
        for name in args.sections or SECTIONS:
            start = time.monotonic()
            for block in SECTIONS[name](plan):
                print(block, end="\n\n", flush=True)
            print(f"{name}: {time.monotonic() - start:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
