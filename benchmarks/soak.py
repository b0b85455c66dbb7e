"""Kill runs at random moments while another process queries: `python -m benchmarks.soak`.

Each round changes the log, starts `prereqflow run`, and kills it with SIGKILL. Half the kills fall anywhere
in the run, and half within the publishing step, which is otherwise too short to hit. After each kill, a new
run must publish that round's data as exactly one more version.
"""

import argparse
import hashlib
import json
import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path

import duckdb

from prereqflow.cli import main as command
from prereqflow.cli.prefect_server import import_prefect
from tests.pipeline.logs import in_force, manifest, responses, versions, write_log
from tests.servers import prefect_server

# The quickest method, since the faults under test lie around the search and not in it.
RUN = ["run", "log.csv", "--method", "eps"]
STUDENTS = 150
_MOST_SECONDS = 300  # for one run, past which it is taken to hang
_SLOW_IMPORTS = [
    "great_expectations",
    "prereqflow.flows.nightly",
    "prereqflow.pipeline.stages",
    "prereqflow.store.version_files",
    "scipy.cluster.hierarchy",
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, prefect_server(Path(scratch)) as url:
        os.chdir(scratch)
        os.environ.update(PREFECT_HOME=scratch, PREFECT_API_URL=url, PREREQFLOW_EXECUTION__SETTLE_SECONDS="0")
        # Killed runs cannot free their semaphores, and Python would say so at exit.
        os.environ["PYTHONWARNINGS"] = "ignore:resource_tracker"
        return soak(args.kills, random.Random(args.seed))


def soak(kills: int, rng: random.Random) -> int:
    # Runs fork from a process that has done the slow imports, so a kill lands in work rather than in them.
    import_prefect(quiet=True)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_SLOW_IMPORTS)
    for rounds in range(2):
        write_log("log.csv", responses(STUDENTS + kills * 10).head(18 * (STUDENTS + rounds)))
        start = time.monotonic()
        finish(context.Process(target=run))
    duration, moments = time.monotonic() - start, Counter[str]()
    reads = context.Value("q", 0)
    reader = context.Process(target=read_forever, args=(reads,), daemon=True)
    reader.start()

    while moments.total() < kills:
        rounds += 1
        write_log("log.csv", responses(STUDENTS + kills * 10).head(18 * (STUDENTS + rounds)))
        victim = context.Process(target=run)
        victim.start()
        if moments.total() % 2:
            while victim.is_alive() and not Path("published/.staging").exists():
                time.sleep(0.002)
            time.sleep(rng.expovariate(1 / 0.03))
        else:
            time.sleep(rng.uniform(0, duration))
        victim.kill()
        victim.join()
        if victim.exitcode:
            moments[when := moment(rounds + 1)] += 1
            print(f"kill {moments.total()} of {kills}: {when}", file=sys.stderr, flush=True)
        finish(context.Process(target=run))
        newest = versions()[-1]
        state = (len(versions()), *in_force().values(), manifest(newest)["counts"]["students"])
        expected = (rounds + 1, rounds + 1, STUDENTS + rounds)
        if state != expected or not reader.is_alive():
            break

    whole = reader.is_alive() and state == expected
    reader.kill()
    if not whole:
        print(f"FAILED in round {rounds}: a partial read, or wrong versions, current or students: {state}")
        return 1
    print(f"{kills} kills: " + ", ".join(f"{count} {when}" for when, count in moments.most_common()))
    print(f"{reads.value:,} reads, each of whole versions; every next run finished the job")
    return command(["verify"])


def moment(version: int) -> str:
    if version in in_force().values():
        return "after publishing"
    if len(versions()) == version:
        return "between the rename and current.parquet"
    return "while writing the version" if Path("published/.staging").exists() else "before publishing"


def run() -> None:
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()) as errors:
        code = command(RUN)
    sys.exit(errors.getvalue() if code else 0)


def finish(process: multiprocessing.process.BaseProcess) -> None:
    process.start()
    process.join(_MOST_SECONDS)
    if process.exitcode != 0:
        process.kill()
        raise RuntimeError(f"a run that was left alone {'failed' if process.exitcode else 'hung'}")


def read_forever(reads: "Synchronized[int]") -> None:
    """Query as an analyst would, and end at the first sight of anything partial."""
    connection = duckdb.connect(config={"threads": 1, "enable_external_file_cache": False})
    while True:
        [(current,)] = connection.sql("select version from 'published/current.parquet'").fetchall()
        skills = "select version, count(*) from 'published/graphs/*/*/*/skills.parquet' group by all"
        seen = dict(connection.sql(skills).fetchall())
        assert current in seen
        assert seen == dict.fromkeys(range(1, len(seen) + 1), 3)
        folder = Path(f"published/graphs/default/default/v{len(seen):04d}")
        for name, checksum in json.loads((folder / "manifest.json").read_text())["files"].items():
            assert hashlib.sha256((folder / name).read_bytes()).hexdigest() == checksum
        reads.value += 1
        time.sleep(0.05)


if __name__ == "__main__":
    sys.exit(main())
