"""From a raw KDD Cup log to the matrices: beside a bare read and a pandas script, in many files, at scale."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import duckdb
import pandas as pd

from benchmarks.timing import Row, Timing, time_call
from prereqflow.matrices import build_matrices, read_matrices
from prereqflow.settings.matrix import MatrixSettings
from prereqflow.settings.source import SourceSettings
from prereqflow.simulate import simulate_log
from prereqflow.sources import ingest

# With this course a student has about as many rows as one in Algebra 2005-2006.
_COURSE = {"exercises": 3_000, "skills": 100}
_ROWS_A_STUDENT = 1_300


def rows(scratch: Path, quick: bool) -> Iterator[Row]:
    scale = 10 if quick else 1
    log = _simulate(scratch / "algebra", 800_000 // scale)
    ours, bare, script = (time_call(work, log, repeats=3) for work in (to_matrices, bare_read, pandas_script))
    work = f"Raw log to matrices, {ours.value:,} rows"
    slower, faster = ours.seconds / bare.seconds, script.seconds / ours.seconds
    yield Row(work, ours, "DuckDB read_csv", bare, f"{slower:.1f}x the time", "at most 2x", slower <= 2)
    yield Row(work, ours, "a pandas script", script, f"{faster:.1f}x faster", "at least 3x", faster >= 3)

    yield _in_many_files(log, ours)
    short = _simulate(scratch / "short", 40_000)
    yield _in_many_files(short, time_call(to_matrices, short, repeats=3))

    yield _growth("Raw log to matrices", to_matrices, _simulate, scratch / "large", scale)
    yield _growth("1,000 skills to frames", to_frames, _ordered_log, scratch / "large", scale)


def _in_many_files(log: Path, whole: Timing) -> Row:
    split = time_call(to_matrices, _split(log, 400), repeats=3)
    work, cost = f"Raw log to matrices, {whole.value:,} rows in 400 files", split.seconds / whole.seconds
    return Row(work, split, "one file", whole, f"{cost:.1f}x the time", "at most 1.5x", cost <= 1.5)


def _growth(
    name: str, work: Callable[[str], int], write: Callable[[Path, int], Path], folder: Path, scale: int
) -> Row:
    timings = []
    for size in (2_000_000, 20_000_000):
        timings.append(time_call(work, write(folder, size // scale)))
        shutil.rmtree(folder)
    small, large = timings
    growth = large.seconds / small.seconds
    return Row(
        f"{name}, {large.value:,} rows",
        large,
        f"{small.value:,} rows",
        small,
        f"{growth:.1f}x the time",
        "at most 12x, under 4 GB",
        growth <= 12 and large.peak_mb < 4_000,
    )


def _ordered_log(folder: Path, size: int) -> Path:
    """Each student gives 500 responses, one an hour, along a stretch of 5,000 exercises."""
    folder.mkdir()
    responses = f"""
        with work as (select range as n, n // 500 as s, n % 500 as turn from range({size}))
        select
            s as student, (hash(s) % 5000 + turn * 2 // 3 + hash(n) % 3) % 5000 as exercise,
            exercise // 5 as skill, (hash(n) % 10 < 7)::integer as score,
            timestamp '2025-01-01' + to_seconds(turn * 3600 + s % 3600) as time
        from work
    """
    duckdb.sql(responses).write_csv(str(folder / "log.csv"))
    return folder / "log.csv"


def _simulate(folder: Path, size: int) -> Path:
    return simulate_log(folder, seed=0, students=size // _ROWS_A_STUDENT, **_COURSE).log


def _split(log: Path, files: int) -> Path:
    header, *lines = log.read_text().splitlines(keepends=True)
    folder, size = log.with_name("split"), len(lines) // files + 1
    folder.mkdir()
    for number, start in enumerate(range(0, len(lines), size)):
        (folder / f"{number}.txt").write_text("".join([header, *lines[start : start + size]]))
    return folder


def to_matrices(log: str) -> int:
    with tempfile.TemporaryDirectory(dir=Path(log).parent) as work:
        [term] = ingest(SourceSettings(paths=[log]), Path(work) / "source").terms
        build_matrices(term.path, MatrixSettings(), Path(work) / "term.duckdb")
    return term.rows


def to_frames(log: str) -> int:
    """As far as the methods' input, with the responses put in order."""
    with tempfile.TemporaryDirectory(dir=Path(log).parent) as work:
        [term] = ingest(SourceSettings(paths=[log]), Path(work) / "source").terms
        build_matrices(term.path, MatrixSettings(), Path(work) / "term.duckdb")
        return len(read_matrices(Path(work) / "term.duckdb").ordered)


def bare_read(log: str) -> None:
    duckdb.connect().execute("create table log as select * from read_csv(?)", [log])


def pandas_script(log: str) -> int:
    """What an analyst would write for the same three tables, with no checks and no cache."""
    names = {"Anon Student Id": "student", "KC(Default)": "skills", "Correct First Attempt": "score"}
    steps = pd.read_csv(log, sep="\t", parse_dates=["First Transaction Time"]).rename(columns=names)
    steps = steps.dropna(subset=["skills", "score"]).drop_duplicates(steps.columns.drop("Row"))
    steps["exercise"] = steps["Problem Hierarchy"] + " / " + steps["Problem Name"] + " " + steps["skills"]
    responses = steps.groupby(["student", "exercise"], as_index=False)["score"].mean()
    responses = responses[responses.groupby("exercise")["student"].transform("size") >= 10]

    tagged = steps.assign(skill=steps["skills"].str.split("~~")).explode("skill")
    q_matrix = tagged[["exercise", "skill"]].drop_duplicates()
    met = tagged.groupby(["student", "skill"], as_index=False).agg(time=("First Transaction Time", "min"))
    pairs = met.merge(met, on="student").query("skill_x < skill_y and time_x != time_y")
    order = (
        (pairs["time_x"] < pairs["time_y"])
        .groupby([pairs["skill_x"], pairs["skill_y"]])
        .agg(["size", "mean"])
    )
    return len(responses) + len(q_matrix) + len(order)
