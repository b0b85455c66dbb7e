"""The speed of whole commands: reruns, many course terms, and the commands that only read."""

import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.timing import Row, Timing, time_command
from prereqflow.simulate import simulate, simulate_log
from tests.servers import BIN, prefect_server

PREREQFLOW = BIN / "prereqflow"
EMPTY_FLOW = [sys.executable, "-c", "from prefect import flow\n@flow\ndef empty(): pass\nempty()"]


def rows(scratch: Path, quick: bool) -> Iterator[Row]:
    temporary = {
        "PREFECT_HOME": str(scratch / "temporary"),
        "PREFECT_API_URL": "",
        "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "DO_NOT_TRACK": "1",
        # The logs are written just before they are read, and waiting for them would flatter the ratios.
        "PREREQFLOW_EXECUTION__SETTLE_SECONDS": "0",
    }
    log = simulate_log(scratch / "simulated", seed=1000).log
    out = ["--out", scratch / "published"]
    run = [PREREQFLOW, "run", log, *out, "--work", scratch / "work"]
    time_command(run, temporary)
    (scratch / "running").mkdir()
    yield _rerun("temporary", run, temporary)
    with prefect_server(scratch / "running") as url:
        running = temporary | {"PREFECT_API_URL": url}
        yield _rerun("running", run, running)
        yield _one_of_many(scratch, 10 if quick else 100, running)

    imports = time_command([sys.executable, "-c", "import duckdb, pandas"], repeats=5)
    for words in (["--help"], ["show", *out], ["query", "from edges", *out], ["inspect", log]):
        ours = time_command([PREREQFLOW, *words], repeats=5)
        yield _within(f"`{words[0]}`", ours, "`import duckdb, pandas`", imports, 2)


def _within(work: str, ours: Timing, beside: str, theirs: Timing, most: float) -> Row:
    ratio = ours.seconds / theirs.seconds
    return Row(work, ours, beside, theirs, f"{ratio:.2f}x", f"within {most}x", ratio <= most)


def _rerun(server: str, run: list[object], env: dict[str, str]) -> Row:
    ours, empty = time_command(run, env, repeats=3), time_command(EMPTY_FLOW, env, repeats=3)
    return _within(f"Rerun, nothing changed, {server} server", ours, "an empty Prefect flow", empty, 1.5)


def _one_of_many(scratch: Path, terms: int, env: dict[str, str]) -> Row:
    """One course term of the paper's size changes. The others are smaller, to keep the set-up short."""
    folders = {"many": scratch / "many", "alone": scratch / "alone"}
    for folder in folders.values():
        (folder / "logs").mkdir(parents=True)
        (folder / "prereqflow.toml").write_text('[[sources]]\npaths = ["logs"]\n')
    for number in range(1, terms):
        course = _course(number, students=150, exercises=40, skills=4, density=0.5)
        course.to_csv(folders["many"] / f"logs/{number}.csv", index=False)
    timings: dict[str, list[Timing]] = {name: [] for name in folders}
    for night in range(3):
        for name, folder in folders.items():
            _course(0, sample=night).to_csv(folder / "logs/0.csv", index=False)
            timings[name].append(
                time_command([PREREQFLOW, "run", "--config", folder / "prereqflow.toml"], env)
            )
    many, alone = (min(nights[1:], key=lambda timing: timing.seconds) for nights in timings.values())
    if f"{terms - 1} unchanged" not in str(many.value):
        raise RuntimeError(f"expected one changed course term:\n{many.value}")
    return _within(f"{terms} course terms, one changed", many, "that one alone", alone, 2)


def _course(number: int, **shape: float) -> pd.DataFrame:
    simulation = simulate("all-or-nothing", seed=1000 + number, **shape)
    return simulation.responses.merge(simulation.q_matrix).assign(course=f"course-{number}", term="fall")
