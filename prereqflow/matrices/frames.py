"""The matrices as pandas frames, read from a course term's database."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from duckdb import DuckDBPyConnection

from prereqflow import db


@dataclass(frozen=True)
class Matrices:
    responses: pd.DataFrame  # student (a number, not the id), exercise (categorical), score
    q_matrix: pd.DataFrame  # exercise, skill
    ordered: pd.DataFrame  # student, exercise, score, position; empty where the log has no order
    # student, id_digest, joined; empty where `responses` holds the ids themselves
    students: pd.DataFrame = field(default_factory=pd.DataFrame)


def read_matrices(database: Path) -> Matrices:
    with db.workspace(database, database, read_only=True) as connection:
        # The queries put the large side of each join first. DuckDB misjudges it, and would hold it in memory.
        connection.execute("set disabled_optimizers = 'join_order,build_side_probe_side'")
        return _read(connection)


def _read(connection: DuckDBPyConnection) -> Matrices:
    exercises = connection.execute("select exercise from exercises order by exercise").df()["exercise"]

    def coded(responses: str) -> pd.DataFrame:
        frame = connection.execute(db.query("matrix/coded_responses", responses=responses)).df()
        return frame.assign(exercise=pd.Categorical.from_codes(frame["exercise"], exercises.rename(None)))

    q_matrix = connection.execute("select * from q_matrix order by all").df()
    students = connection.execute(db.query("matrix/student_keys")).df()
    return Matrices(coded("scores"), q_matrix, coded("ordered_responses"), students)
