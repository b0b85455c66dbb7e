"""A simulated cohort as a raw step log in the format of the KDD Cup 2010."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from prereqflow.methods.cohort import Floats, Ints
from prereqflow.methods.cohort.episodes import changes
from prereqflow.progress import Progress
from prereqflow.simulate.course import Course, make_course
from prereqflow.simulate.families import DEFAULT_FAMILY
from prereqflow.simulate.students import Attempts, attempts, cohort_generator

_REPEATED = 0.1  # of problems, which a student then sees a second time
_REMEMBERED = 0.3  # of errors, which the first view's feedback prevents at the second
_UNTAGGED_CHANCE = 0.9
_FIRST_DAY = np.datetime64("2025-09-01T08:00:00")
_TERM_DAYS, _DAY = 100, 86_400
_PLAIN_TABS = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")


class SimulatedLog(NamedTuple):
    log: Path
    reference: Path


@dataclass(frozen=True)
class _Steps:
    """One entry a row of the log, in each student's order of work."""

    student: Ints
    problem: Ints
    view: Ints
    number: Ints  # within its view
    exercise: Ints  # -1 for an untagged step
    chance: Floats


def log_paths(folder: Path) -> SimulatedLog:
    return SimulatedLog(folder / "steps.txt", folder / "reference.csv")


def simulate_log(
    folder: Path,
    *,
    seed: int,
    family: str = DEFAULT_FAMILY,
    students: int = 438,
    exercises: int = 185,
    skills: int = 12,
    density: float = 0.21,
    sample: int = 0,
) -> SimulatedLog:
    """Write `steps.txt` and the true graph, `reference.csv`.

    An exercise is the steps of one problem that carry the same skills. A response takes about two rows.
    """
    course = make_course(family, seed, exercises, skills, multi_step=True)
    rng = cohort_generator(seed, sample, students, density)
    paths = log_paths(folder)
    folder.mkdir(parents=True, exist_ok=True)
    progress, rows = Progress("simulate"), 0
    with paths.log.open("wb") as stream:
        for index, batch in enumerate(attempts(course, rng, students, density)):
            table = _table(course, rng, _steps(course, rng, batch), first_row=rows + 1)
            if index == 0:
                stream.write(("\t".join(table.column_names) + "\n").encode())
            csv.write_csv(table, stream, _PLAIN_TABS)
            rows += len(table)
            progress.update(f"{rows:,} rows")
    course.reference().to_csv(paths.reference, index=False)
    return paths


def _steps(course: Course, rng: np.random.Generator, batch: Attempts) -> _Steps:
    """Each view of a problem is its exercises' parts and then one untagged step, the final answer."""
    problem = course.problem[batch.exercise]
    visit = np.cumsum(changes(batch.student) | changes(problem)) - 1
    closing = np.flatnonzero(np.roll(changes(visit), -1))
    tagged = np.repeat(np.arange(len(visit)), course.parts[batch.exercise])
    cell = np.concatenate([tagged, closing])
    untagged = np.arange(len(cell)) >= len(tagged)

    again = np.flatnonzero((rng.random(len(closing)) < _REPEATED)[visit[cell]])
    view = np.repeat([1, 2], [len(cell), len(again)])
    cell, untagged = np.concatenate([cell, cell[again]]), np.concatenate([untagged, untagged[again]])
    order = np.lexsort((cell, untagged, view, visit[cell]))
    cell, untagged, view = cell[order], untagged[order], view[order]

    chance = np.where(untagged, _UNTAGGED_CHANCE, batch.chance[cell])
    return _Steps(
        student=batch.student[cell],
        problem=problem[cell],
        view=view,
        number=_running_total(np.ones_like(cell), 2 * visit[cell] + view),
        exercise=np.where(untagged, -1, batch.exercise[cell]),
        chance=chance + (view - 1) * _REMEMBERED * (1 - chance),
    )


def _table(course: Course, rng: np.random.Generator, steps: _Steps, first_row: int) -> pa.Table:
    rows = len(steps.student)
    correct = rng.random(rows) < steps.chance
    hints = ~correct & (rng.random(rows) < 0.25)
    incorrects = ~correct * (rng.poisson(0.7, rows) + ~hints)
    thinking = rng.integers(3, 40, rows)
    duration = thinking + 12 * (incorrects + hints)
    day = steps.problem * _TERM_DAYS // len(course.popularity)
    end = day * _DAY + _running_total(duration, steps.student * _TERM_DAYS + day)
    unit = course.unit[np.searchsorted(course.problem, steps.problem)] + 1
    skills, opportunities = _tags(course, steps)
    return pa.table(
        {
            "Row": np.arange(rows) + first_row,
            "Anon Student Id": _labelled("Stu_", steps.student + 100_001),
            "Problem Hierarchy": _labelled("Unit ALGEBRA, Section ALGEBRA-", unit),
            "Problem Name": _labelled("EQ", steps.problem + 1),
            "Problem View": steps.view,
            "Step Name": _labelled("R", steps.number),
            "Step Start Time": _times(end - duration),
            "First Transaction Time": _times(end - duration + thinking),
            "Correct Transaction Time": (ended := _times(end)),
            "Step End Time": ended,
            "Step Duration (sec)": duration,
            "Correct Step Duration (sec)": pa.array(duration, mask=~correct),
            "Error Step Duration (sec)": pa.array(duration, mask=correct),
            "Correct First Attempt": correct.astype(int),
            "Incorrects": incorrects,
            "Hints": hints.astype(int),
            "Corrects": np.ones(rows, dtype=int),
            "KC(Default)": skills,
            "Opportunity(Default)": opportunities,
        }
    )


def _tags(course: Course, steps: _Steps) -> tuple[pa.Array, pa.Array]:
    """Each step's skills, and how often its student has now met each, joined by `~~`."""
    # The empty list comes last, where the exercise -1 of an untagged step finds it.
    by_exercise = pa.array([*(np.flatnonzero(needed).tolist() for needed in course.q), []])
    tags = by_exercise.take(steps.exercise % len(by_exercise))
    skill, student = tags.flatten().to_numpy(), steps.student[tags.value_parent_indices().to_numpy()]
    met = pd.Series(skill).groupby(student * len(course.skills) + skill).cumcount().to_numpy() + 1
    names, counts = pa.array(course.skills).take(skill), pa.array(met).cast(pa.string())
    skills, opportunities = (pa.ListArray.from_arrays(tags.offsets, values) for values in (names, counts))
    return pc.binary_join(skills, "~~"), pc.binary_join(opportunities, "~~")


def _running_total(values: Ints, group: Ints) -> Ints:
    return pd.Series(values).groupby(group).cumsum().to_numpy()


def _labelled(prefix: str, numbers: Ints) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def _times(seconds: Ints) -> pa.Array:
    return pc.binary_join_element_wise(pa.array(_FIRST_DAY + seconds).cast(pa.string()), ".0", "")
