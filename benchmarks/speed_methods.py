"""The speed of the methods, beside semopy. Every timing starts from the same frames."""

import multiprocessing
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.real_logs import PUBLIC_DATA
from benchmarks.speed_large import read_frames, search, write_cohort
from benchmarks.timing import Row, Timing, time_call
from prereqflow.methods.cohort import make_cohort
from prereqflow.methods.published.csps import search_csps, skill_covariance
from prereqflow.methods.published.lglvm import fit_lglvm
from prereqflow.settings.methods import SearchSettings

# semopy is stopped here; the ratio is then a lower bound.
_CITS_SECONDS = 60


def rows(scratch: Path, quick: bool) -> Iterator[Row]:
    yield _frcsub()

    usual = write_cohort(scratch / "usual")
    time_call(search, usual)  # Numba compiles once an install.
    ours, theirs = (
        time_call(search, usual, repeats=3),
        time_call(cits_for, usual, _CITS_SECONDS / (10 if quick else 1)),
    )
    ratio = f"{'' if theirs.value else 'over '}{theirs.seconds / ours.seconds:.0f}x faster"
    beside = "CITS: semopy, then PC" + ("" if theirs.value else ", stopped unfinished")
    yield Row(
        "Default method, 438 x 185 x 12", ours, beside, theirs, ratio, "faster", ours.seconds < theirs.seconds
    )

    more = time_call(search, write_cohort(scratch / "more", students=4380), repeats=2)
    growth = more.seconds / ours.seconds
    yield Row(
        "Default method, 4,380 students",
        more,
        "438 students",
        ours,
        f"{growth:.1f}x the time",
        "at most 12x",
        growth <= 12,
    )


def _frcsub() -> Row:
    work, target = "LGLVM and CSPS on FrcSub", "10x faster, likelihood no lower"
    if not (PUBLIC_DATA / "frcsub").is_dir():
        return Row(work, Timing(0, 0), "semopy", None, "not run: set PUBLIC_DATA", target, False)
    ours, theirs = (time_call(warm, name, PUBLIC_DATA / "frcsub") for name in ("csps", "semopy"))
    (our_time, our_fit), (their_time, their_fit) = ours.value, theirs.value
    result = f"{their_time / our_time:.1f}x faster; log-likelihood {our_fit:.1f} beside {their_fit:.1f}"
    met = their_time / our_time >= 10 and our_fit >= their_fit - 0.01
    return Row(
        work,
        Timing(our_time, ours.peak_mb),
        "semopy, the same model",
        Timing(their_time, theirs.peak_mb),
        result,
        target,
        met,
    )


def cits_for(folder: str, seconds: str) -> bool:
    """Whether CITS finished in the time."""
    from benchmarks.peers.cits import cits

    process = multiprocessing.get_context("fork").Process(target=cits, args=read_frames(folder))
    process.start()
    process.join(float(seconds))
    process.kill()
    process.join()
    return process.exitcode == 0


def warm(name: str, folder: str) -> tuple[float, float]:
    """The best of five fits, and the log-likelihood. They are so short that loading code would swamp one."""
    from benchmarks.peers.cits import semopy_fit

    frames, seconds = read_frames(folder), []
    for _ in range(5):
        start = time.perf_counter()
        log_likelihood = {"csps": _csps, "semopy": semopy_fit}[name](*frames)
        seconds.append(time.perf_counter() - start)
    return min(seconds), log_likelihood


def _csps(responses: pd.DataFrame, q_matrix: pd.DataFrame) -> float:
    cohort = make_cohort(responses, q_matrix)
    fit = fit_lglvm(cohort)
    covariance = skill_covariance(fit.loadings, fit.noise, cohort.n_skills)
    search_csps(covariance, cohort.n_students, SearchSettings().csps.alpha)
    return float(fit.log_likelihood[-1])
