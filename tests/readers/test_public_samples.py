"""Real exports, which may not be redistributed. docs/inputs.md says where they come from."""

import os
from pathlib import Path

import pytest

from prereqflow import db
from prereqflow.errors import DataError
from prereqflow.readers.stage import stage_file
from prereqflow.readers.survey import survey_file
from prereqflow.settings.reading import ReadSettings

SAMPLES = Path(os.environ.get("PUBLIC_SAMPLES", ""))
pytestmark = pytest.mark.skipif(not SAMPLES.name, reason="set PUBLIC_SAMPLES to the folder of real exports")

# Rows, students, graded steps and correct first attempts, from an independent line-by-line read.
COUNTS = {
    "algebra_2005_2006_master.txt": (3967, 575, 3967, 3123),
    "algebra_2005_2006_test.txt": (3967, 575, 0, 0),
    "ct.csv": (18220, 11, 18220, 13602),
    "as.csv": (10791, 902),
    "EDMSummerSchool.txt": (6778, 59, 5104, 3836),
    "transaction_test_2.txt": (820, 2, 446, 372),
    "student_step_test_2.txt": (446, 2, 446, 372),
    "ds2846_tx_test.txt": (2612, 16, 1865, 1458),
    "transaction_test.txt": (361, 3, 235, 178),
    "ds96_tx_export_example.txt": (1873, 7),
    "ds96_tx_export_example.csv": (1873, 7),
    "ds96_student_step_export.txt": (951, 7, 951, 660),
    "ds96_reordered.txt": (951, 7, 951, 660),
    "memtestdata.txt": (2043, 19, 2043, 1634),
}


@pytest.mark.parametrize(("name", "counts"), COUNTS.items())
def test_counts(name, counts):
    found = survey_file(SAMPLES / name, ReadSettings())

    assert (found.rows, found.students, found.steps, found.correct_first_attempts)[: len(counts)] == counts
    assert found.rows_left_out == {}


def test_lost_line_ends_are_refused():
    with pytest.raises(DataError, match="line ends were lost"):
        survey_file(SAMPLES / "ds96_line_ends_lost.txt", ReadSettings())


def test_a_kc_model_export_tags_every_step_of_its_log():
    export = SAMPLES / "ds76_kcm_2025_0722_175015_multi_skill_lasso.txt"

    found = survey_file(
        SAMPLES / "EDMSummerSchool.txt", ReadSettings(q_matrix=export, kc_model="Lasso Model")
    )

    assert found.tagged_steps == found.steps == 5104


@pytest.mark.parametrize(
    ("names", "kc_model", "columns"),
    [
        (("transaction_test_2.txt", "student_step_test_2.txt"), "stem_readiness-1_0", "*"),
        # The spreadsheet cut the times to minutes.
        (("ds96_tx_export_example.txt", "ds96_tx_export_example.csv"), "Default", "* exclude (time)"),
        (("ds96_student_step_export.txt", "ds96_reordered.txt"), "Default", "* exclude (time)"),
    ],
)
def test_two_exports_give_the_same_steps(tmp_path, names, kc_model, columns):
    steps = []
    for name in names:
        [log] = stage_file(SAMPLES / name, ReadSettings(kc_model=kc_model), tmp_path)
        with db.connect() as connection:
            connection.read_parquet(str(log.path)).create_view("staged")
            rolled_up = db.query("steps/roll_up", grain=log.grain)
            steps.append(connection.sql(f"select {columns} from ({rolled_up}) order by all").fetchall())

    assert steps[0] == steps[1]
