import numpy as np
import pandas as pd
import pytest

from prereqflow.errors import DataError
from prereqflow.matrices import build_matrices, from_frames, read_matrices
from prereqflow.settings.matrix import MatrixSettings
from tests.ingest.logs import run

RESPONSES = pd.DataFrame({"student": ["planted", "bob"], "exercise": ["P", "P"], "score": [0, 1]})
Q_MATRIX = pd.DataFrame({"exercise": ["P"], "skill": ["a"]})


@pytest.mark.parametrize("has_times", [False, True])
def test_frames_give_the_matrices_of_the_same_data_in_files(tmp_path, has_times):
    rng = np.random.default_rng(0)
    responses = pd.DataFrame(
        {
            "student": rng.integers(1, 30, 400),
            "exercise": pd.Categorical(rng.integers(1, 20, 400)),
            "score": rng.choice([0, 1 / 3, 1, np.nan], 400),
        },
        index=np.zeros(400),
    )
    if has_times:
        responses["time"] = pd.date_range("2025-01-20", periods=400, freq="min")
    q_matrix = pd.DataFrame({"exercise": np.arange(30) % 18 + 1.0, "skill": rng.choice(list("abc"), 30)})
    responses.to_csv(tmp_path / "log.csv", index=False)
    q_matrix.astype({"exercise": int}).to_csv(tmp_path / "q.csv", index=False)

    [term] = run(tmp_path, tmp_path / "log.csv", q_matrix=tmp_path / "q.csv").terms
    expected_counts = build_matrices(term.path, MatrixSettings(), tmp_path / "term.duckdb")
    matrices, counts = from_frames(responses, q_matrix, MatrixSettings())
    assert (counts, counts.skills, matrices.teaching_order.empty) == (expected_counts, 3, not has_times)
    for name, expected in vars(read_matrices(tmp_path / "term.duckdb")).items():
        pd.testing.assert_frame_equal(getattr(matrices, name), expected, check_exact=True)


@pytest.mark.parametrize(
    ("responses", "q_matrix", "message"),
    [
        (
            RESPONSES.rename(columns={"score": "Scores"}),
            Q_MATRIX,
            r"no column score \(the nearest is 'Scores'\)",
        ),
        (RESPONSES, Q_MATRIX[["exercise"]], "q_matrix has no column skill"),
        (RESPONSES.assign(score=[0, 7]), Q_MATRIX, "outside 0 to 1"),
        (RESPONSES.assign(score=[0, np.inf]), Q_MATRIX, "outside 0 to 1"),
        (RESPONSES.assign(score=["planted", 1]), Q_MATRIX, "not numbers"),
        (RESPONSES.assign(student=["planted", None]), Q_MATRIX, "no student"),
        (RESPONSES, Q_MATRIX.assign(exercise="Q"), "no exercise of responses is in q_matrix"),
        (RESPONSES.to_numpy(), Q_MATRIX, "must be a pandas DataFrame"),
    ],
)
def test_a_bad_frame_is_refused_by_its_fault(responses, q_matrix, message):
    with pytest.raises(DataError, match=message) as caught:
        from_frames(responses, q_matrix, MatrixSettings())
    assert "planted" not in str(caught.value)


@pytest.mark.parametrize(("name", "shape"), [("frcsub", (536, 20, 8)), ("ecpe", (2922, 28, 3))])
def test_the_defaults_drop_nothing_from_a_complete_test(public_data, name, shape):
    frames = [pd.read_csv(public_data / name / file) for file in ("responses.csv", "q_matrix.csv")]
    matrices, counts = from_frames(*frames, MatrixSettings())
    assert (counts.students, counts.exercises, counts.skills, counts.density) == (*shape, 1)
    assert set(matrices.q_matrix.itertuples(index=False)) == set(frames[1].itertuples(index=False))
