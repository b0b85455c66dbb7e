"""What failed checks mean for a course term: it stops, or it waits for more data."""

from pathlib import Path

from prereqflow.errors import DataError, TooLittleData
from prereqflow.pipeline.drafts import count_rows
from prereqflow.pipeline.job import Job
from prereqflow.pipeline.outcome import Outcome, Status
from prereqflow.pipeline.outputs import load_checks, load_counts
from prereqflow.results.manifest import Check
from prereqflow.text import count


def describe(check: Check) -> str:
    found = "" if check.observed is None else f" (found {round(check.observed, 3):,.10g})"
    return f'The check "{check.name}" failed{found}. {check.advice}'.strip()


def stopping_error(job: Job, matrices: Path, checks: list[Check]) -> DataError | None:
    failed = [check for check in checks if check.stops]
    if not failed:
        return None
    if broken := [check for check in failed if not check.too_little_data]:
        return DataError("\n".join(describe(check) for check in broken))
    # Once there are no steps, every later count is zero and says nothing more.
    causes = [check for check in failed if check.suite == "steps"] or failed
    return TooLittleData("\n".join([*_what_remains(job, matrices), *map(describe, causes)]))


def outcome_of_checks(job: Job, matrices: Path, checks: Path) -> Outcome | None:
    """None if the matrices are fit for a search. Otherwise raises, unless the course term may wait."""
    error = stopping_error(job, matrices, load_checks(checks))
    waiting = waiting_outcome(job, matrices, checks)
    if error and not waiting:
        raise error
    return waiting


def waiting_outcome(job: Job, matrices: Path, checks: Path) -> Outcome | None:
    """The outcome of a course term that has only just begun and is still too thin."""
    if job.may_wait and isinstance(stopping_error(job, matrices, load_checks(checks)), TooLittleData):
        detail = f"too little data so far: {_shape(vars(load_counts(matrices)))}"
        return Outcome(job.course, job.term, Status.WAITING, detail, is_thin=True)
    return None


def _what_remains(job: Job, matrices: Path) -> list[str]:
    counts, rows = load_counts(matrices), count_rows(job, matrices)
    lines = [f"too little data: {_shape(vars(counts))} remain"]
    if counts.steps:
        lines.append(f"Before the minimum counts there were {_shape(counts.before)}.")
    if rows.rows_left_out:
        lines.append(f"Of {rows.rows:,} rows, these are left out:")
        lines += [f"  {number:>9,}  {reason}" for reason, number in rows.rows_left_out.items()]
    return lines + counts.warnings


def _shape(counts: dict[str, int]) -> str:
    students, exercises, skills = (
        count(counts[f"{noun}s"], noun) for noun in ("student", "exercise", "skill")
    )
    return f"{students}, {exercises} and {skills}"
