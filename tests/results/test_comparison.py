"""Ranking Q-matrices and KC models."""

import json

import pandas as pd
import pytest

import prereqflow
from prereqflow.cli import main
from prereqflow.errors import DataError, PrereqflowError, UsageError
from prereqflow.simulate import simulate
from prereqflow.simulate.mistag import mistag

RESPONSES, TRUE, _ = simulate("single-skill", seed=0, students=100, exercises=30, skills=4, density=0.8)
WRONG, _ = mistag(TRUE, 0.3, seed=0)


def test_the_true_tags_come_first_and_a_renaming_ties_with_them():
    renamed = TRUE.assign(skill="other " + TRUE["skill"])
    models = {"wrong": WRONG, "true": TRUE, "renamed": renamed, "one": TRUE.assign(skill="all")}
    ranked = prereqflow.compare(RESPONSES, models).set_index("model")
    assert list(ranked) == ["skills", "log_loss", "difference", "error"]
    assert set(ranked.index[:2]) == {"true", "renamed"}
    assert ranked["skills"].to_dict() == {"wrong": 4, "true": 4, "renamed": 4, "one": 1}
    assert ranked.loc[["true", "renamed"], ["difference", "error"]].to_numpy().max() < 1e-4
    worse = ranked.loc[["wrong", "one"]]
    assert (worse["difference"] > 3 * worse["error"]).all() and (worse["error"] > 0).all()


def test_a_model_gains_nothing_by_leaving_out_the_hardest_exercises():
    easy = RESPONSES.groupby("exercise")["score"].mean().nlargest(20).index
    with pytest.warns(UserWarning, match="not every model tags") as notes:
        ranked = prereqflow.compare(RESPONSES, {"all": TRUE, "easy": TRUE[TRUE["exercise"].isin(easy)]})
    assert f"{(~RESPONSES['exercise'].isin(easy)).sum():,} steps" in str(notes[-1].message)
    assert ranked["difference"].max() < 1e-4


def test_the_command_takes_kc_models_and_files(tmp_path, capsys):
    tags = {
        name: RESPONSES["exercise"].map(q.set_index("exercise")["skill"])
        for name, q in (("A", WRONG), ("B", TRUE))
    }
    columns = {
        "Anon Student Id": RESPONSES["student"],
        "Problem Name": "p" + RESPONSES["position"].floordiv(100).astype(str),
        "Step Name": RESPONSES["exercise"],
        "First Attempt": RESPONSES["score"].map({1: "correct", 0: "incorrect"}),
        **{f"KC ({name})": skills for name, skills in tags.items()},
    }
    pd.DataFrame(columns).to_csv(log := tmp_path / "steps.txt", sep="\t", index=False)
    assert main(["compare", str(log), "A", "B"]) == 0
    assert "“B” predicts held-out students best." in capsys.readouterr().out
    assert main(["compare", str(log), "A", "C"]) != 0
    assert "model “C”" in capsys.readouterr().err

    RESPONSES.assign(skill=tags["A"]).to_csv(log := tmp_path / "log.csv", index=False)
    TRUE.to_csv(q_matrix := tmp_path / "q.csv", index=False)
    assert main(["compare", str(log), str(q_matrix), "--own", "--json"]) == 0
    assert [row["model"] for row in json.loads(capsys.readouterr().out)] == [str(q_matrix), "the log's own"]


def test_what_cannot_be_compared_is_refused():
    with pytest.raises(UsageError, match="two or more"):
        prereqflow.compare(RESPONSES, {"true": TRUE})
    with pytest.raises(PrereqflowError, match=r"model “lost”.*nowhere\.csv"):
        prereqflow.compare(RESPONSES, {"true": TRUE, "lost": "nowhere.csv"})
    with pytest.raises(DataError, match="needs 10 students"):
        prereqflow.compare(RESPONSES.head(100), {"true": TRUE, "wrong": WRONG})
