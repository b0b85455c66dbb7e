"""Many skills: a large tutor's log from file to report, and what the columns of CSPS and EPS cost a run."""

import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

import prereqflow
from benchmarks.graphs import prepare
from benchmarks.real_logs import PUBLIC_DATA, read_log
from benchmarks.speed_ingest import bare_read
from benchmarks.timing import Row, Timing, time_call, time_command
from benchmarks.tutor_log import write_tutor_log
from prereqflow.methods.cohort.skill_scores import skill_scores
from prereqflow.methods.published.csps import search_csps, skill_covariance
from prereqflow.methods.published.eps import search_eps
from prereqflow.methods.published.lglvm import fit_lglvm
from prereqflow.results.evaluate import evaluate_graph
from prereqflow.settings.methods import SearchSettings
from prereqflow.simulate import simulate
from tests.servers import BIN

_COURSES = {
    "438 x 185 x 12": {},
    "150 x 40 x 4": {"students": 150, "exercises": 40, "skills": 4, "density": 0.5},
}


def rows(scratch: Path, quick: bool) -> Iterator[Row]:
    for name in [*_COURSES, *(["junyi"] if (PUBLIC_DATA / "junyi").is_dir() and not quick else [])]:
        timing = time_call(comparison_cost, name)
        theirs, ours = (Timing(cpu, timing.peak_mb, cpu=cpu) for cpu in timing.value)
        share = ours.cpu / theirs.cpu
        yield Row(
            f"CSPS and EPS unasked, {name}", ours, "`discover`", theirs, f"{share:.1%}", "5%", share <= 0.05
        )
    yield _tutor(scratch, *((100, 2_000_000) if quick else (1_000, 20_000_000)))


def _tutor(scratch: Path, skills: int, responses: int) -> Row:
    log, out = scratch / "tutor.csv", scratch / "published"
    planted = write_tutor_log(log, seed=1000, skills=skills, responses=responses)
    env = {
        "PREFECT_HOME": str(scratch / "prefect"),
        "PREFECT_API_URL": "",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "DO_NOT_TRACK": "1",
    }
    bare = time_call(bare_read, log, repeats=2)
    ours = time_command([BIN / "prereqflow", "run", log, "--out", out, "--work", scratch / "work"], env)
    f1 = evaluate_graph(prereqflow.open(out).graph(), planted).f1_or
    clock, cpu = ours.seconds / bare.seconds, ours.cpu / bare.cpu
    return Row(
        f"Raw log to report, {skills:,} skills and {responses:,} ordered responses",
        ours,
        "DuckDB read_csv",
        bare,
        f"{clock:.0f}x the time, {cpu:.0f}x the CPU; directed F1 {f1:.2f}",
        "within 30x, under 6 GB",
        max(clock, cpu) <= 30 and ours.peak_mb < 6_000,
    )


def comparison_cost(name: str) -> list[float]:
    """The CPU time of `discover`, and of the work in it that only fills `pairs.csps` and `pairs.eps`."""
    frames: tuple[pd.DataFrame, ...] = (
        simulate(seed=1000, **_COURSES[name])[:2] if name in _COURSES else read_log(PUBLIC_DATA / name)
    )
    cohort, fits, _ = prepare(*frames)
    scores, settings = skill_scores(cohort), SearchSettings()

    def columns() -> None:
        search_eps(scores, settings.eps.slip, settings.eps.guess)
        if fits.independent:
            fit = fit_lglvm(cohort)
            covariance = skill_covariance(fit.loadings, fit.noise, cohort.n_skills)
            search_csps(covariance, cohort.n_students, settings.csps.alpha)

    def cpu(work: Callable[[], object]) -> float:
        return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=2))

    with threadpool_limits(1):  # as in `discover`
        return [cpu(lambda: prereqflow.discover(*frames)), cpu(columns)]
