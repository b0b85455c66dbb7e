"""The stages before the search for one call from Python: no Prefect, no cache, and nothing left on disk."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from prereqflow import db
from prereqflow.matrices import Matrices, MatrixCounts, build_matrices, read_matrices
from prereqflow.matrices.size import check_size
from prereqflow.methods.cohort import Cohort
from prereqflow.methods.published.fits import Fits
from prereqflow.progress import Stages
from prereqflow.results import discovery
from prereqflow.settings.call import CallSettings
from prereqflow.sources.frames import Data, course_steps


def prepare(
    responses: Data, q_matrix: Data | None, call: CallSettings
) -> tuple[Cohort, Fits, Matrices, float | None]:
    """What `discovery.search` takes, so that several searches can share it, and a transcript's pass mark."""
    stages = Stages()
    with _database(responses, q_matrix, call) as (database, counts, pass_mark):
        check_size(counts, call.checks)
        matrices = read_matrices(database)
    stages.done(
        "read", f"{counts.students:,} students x {counts.exercises:,} exercises x {counts.skills:,} skills"
    )
    cohort = discovery.cohort_of(matrices)
    fits = discovery.fit(cohort, call.recipe())
    stages.done("fit", "LGLVM")
    return cohort, fits, matrices, pass_mark


def read_by_student(responses: Data, q_matrix: Data | None, call: CallSettings) -> tuple[Matrices, pd.Series]:
    """Every response, and the students' own ids in the order of their numbers."""
    call = call.model_copy(update={"matrix": call.matrix.model_copy(update={"pool_rare_exercises": False})})
    with _database(responses, q_matrix, call, by_student=True) as (database, *_):
        matrices, students = matrices_by_student(database)
    if isinstance(responses, pd.DataFrame) and pd.api.types.is_integer_dtype(responses.get("student")):
        numbers = {str(number): number for number in responses["student"].unique()}
        students = students.map(lambda student: numbers.get(student, student))
    return matrices, students


def matrices_by_student(database: Path) -> tuple[Matrices, pd.Series]:
    matrices = read_matrices(database)
    with db.connect(database, read_only=True) as connection:
        query = "select student from students semi join scores using (student_id) order by student_id"
        return matrices, connection.execute(query).df()["student"]


@contextmanager
def _database(
    responses: Data, q_matrix: Data | None, call: CallSettings, *, by_student: bool = False
) -> Iterator[tuple[Path, MatrixCounts, float | None]]:
    """The matrices, in a folder that only its owner can read and that does not outlast the call.

    An answer `by_student` needs every response, and one term, since merging terms renames their students.
    """
    with tempfile.TemporaryDirectory(prefix="prereqflow-") as scratch:
        steps, notes = course_steps(responses, q_matrix, call, Path(scratch), one_term=by_student)
        limits = None if by_student else call.checks
        counts = build_matrices(
            steps.path, call.matrix, Path(scratch) / "matrices.duckdb", keep_all=by_student, limits=limits
        )
        for warning in (*notes, *counts.warnings):
            warnings.warn(warning, stacklevel=5)  # The line that called the public function.
        yield Path(scratch) / "matrices.duckdb", counts, steps.pass_mark
