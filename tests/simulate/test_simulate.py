import networkx as nx
import numpy as np
import pandas as pd
import pytest

from prereqflow.cli import main
from prereqflow.errors import UsageError
from prereqflow.results.evaluate import edge_set
from prereqflow.simulate import FAMILIES, simulate, simulate_log


def skill_means(simulation):
    """Students by skills: the mean score on the exercises that have that skill alone."""
    alone = simulation.q_matrix.drop_duplicates("exercise", keep=False)
    return simulation.responses.merge(alone).pivot_table("score", "student", "skill")


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_has_the_papers_shape(family):
    responses, q_matrix, reference = simulate(family, seed=0)
    assert (responses["student"].nunique(), responses["exercise"].nunique()) == (438, 185)
    assert q_matrix["skill"].nunique() == 12
    assert len(responses) / (438 * 185) == pytest.approx(0.21, abs=0.01)
    assert responses["score"].between(0, 1).all()
    assert (responses["score"].nunique() > 2) == (family == "partial-credit")
    assert q_matrix["exercise"].value_counts().max() == (1 if family == "single-skill" else 3)
    graph = nx.DiGraph(edge_set(reference))
    assert nx.dag_longest_path_length(graph) == (3 if FAMILIES[family].prerequisites else 0)
    assert set(nx.transitive_reduction(graph).edges) == edge_set(reference)
    assert all(parents <= 2 for _, parents in graph.in_degree)


def test_a_seed_fixes_the_course_and_a_sample_the_cohort():
    first, again, other = simulate(seed=1), simulate(seed=1), simulate(seed=1, sample=1, students=50)
    assert first.responses.equals(again.responses)
    assert first.q_matrix.equals(other.q_matrix)
    assert first.reference.equals(other.reference)
    assert not first.responses.equals(simulate(seed=1, sample=1).responses)
    assert not first.reference.equals(simulate(seed=2).reference)


def test_a_skill_is_rarely_had_without_its_prerequisite():
    simulation = simulate("single-skill", seed=0, students=1000, density=1)
    has = skill_means(simulation) > 0.5
    for prerequisite, skill in edge_set(simulation.reference):
        assert has.loc[~has[prerequisite], skill].mean() < 0.07
        assert has.loc[has[prerequisite], skill].mean() > 0.3


@pytest.mark.parametrize(
    ("family", "least", "most"),
    [("independent", -0.1, 0.1), ("ability", 0.03, 0.3), ("one-trait", 0.25, 0.9), ("topics", 0.05, 0.6)],
)
def test_skills_are_as_correlated_as_the_family_says(family, least, most):
    correlations = skill_means(simulate(family, seed=0, students=2000, density=1)).corr().to_numpy()
    pairs = correlations[np.triu_indices_from(correlations, 1)]
    assert least < pairs.min() < pairs.max() < most


@pytest.mark.parametrize(("family", "drops_out"), [("ability", False), ("ability-dropout", True)])
def test_weak_students_reach_the_last_exercises_less_only_with_dropout(family, drops_out):
    responses = simulate(family, seed=0, students=2000).responses
    last = responses["exercise"].str[1:].astype(int) > 140
    early_score = responses[~last].groupby("student")["score"].mean()
    assert (early_score.corr(last.groupby(responses["student"]).mean()) > 0.15) == drops_out


def test_students_improve_along_a_syllabus():
    responses, q_matrix, _ = simulate(
        "syllabus-only", seed=0, students=2000, exercises=120, skills=2, density=0.5
    )
    first_skill = responses.merge(q_matrix.drop_duplicates("exercise", keep=False)).query(
        "skill == skill.iloc[-1]"
    )
    means = first_skill.groupby(first_skill["exercise"].str[1:].astype(int))["score"].mean()
    assert means.tail(8).mean() > means.head(8).mean() + 0.05


def test_the_log_has_the_features_of_a_real_one(tmp_path):
    written = simulate_log(tmp_path, seed=0)
    log = pd.read_csv(written.log, sep="\t", parse_dates=["Step Start Time"])
    assert log.shape[1] == 19
    assert log["Row"].tolist() == list(range(1, len(log) + 1))
    assert not log.duplicated(["Anon Student Id", "Problem Name", "Problem View", "Step Name"]).any()
    assert log.groupby("Anon Student Id")["Step Start Time"].is_monotonic_increasing.all()
    assert log["KC(Default)"].isna().mean() == pytest.approx(0.2, abs=0.05)
    assert (log["Problem View"] == 2).mean() == pytest.approx(0.09, abs=0.02)
    assert ((log["Incorrects"] + log["Hints"] == 0) == log["Correct First Attempt"]).all()

    cells = log.dropna(subset="KC(Default)").drop_duplicates(
        ["Anon Student Id", "Problem Name", "KC(Default)"]
    )
    assert len(cells.drop_duplicates(["Problem Name", "KC(Default)"])) == 185
    assert len(cells) / (438 * 185) == pytest.approx(0.21, abs=0.01)
    assert cells["Problem Name"].nunique() < 185 / 2
    assert set(pd.read_csv(written.reference)["skill"]) < set(cells["KC(Default)"].str.split("~~").explode())


def test_a_cohort_of_several_batches_is_one_log(tmp_path):
    log = pd.read_csv(
        simulate_log(tmp_path, seed=0, students=1100, exercises=2000, density=0.02).log, sep="\t"
    )
    assert log["Row"].tolist() == list(range(1, len(log) + 1))
    assert log["Anon Student Id"].nunique() > 1080


@pytest.mark.parametrize(
    "options",
    [
        {"family": "chain"},
        {"density": 21},
        {"students": 0},
        {"skills": 1},
        {"exercises": 5},
        {"seed": -1},
        {"sample": -1},
    ],
)
def test_impossible_options_are_refused_before_anything_is_written(tmp_path, options):
    with pytest.raises(UsageError):
        simulate_log(tmp_path / "new", **{"seed": 0} | options)
    assert not (tmp_path / "new").exists()


def test_a_cohort_that_attempts_nothing_is_a_log_of_no_rows(tmp_path):
    assert len(simulate_log(tmp_path, seed=0, students=1, density=1e-9).log.read_text().splitlines()) == 1


def test_the_command_keeps_a_file_that_is_already_there(tmp_path, capsys):
    (tmp_path / "reference.csv").write_text("my own map")
    command = ["simulate", str(tmp_path), "--family", "topics", "--students", "20"]
    assert main(command) == 2
    assert (tmp_path / "reference.csv").read_text() == "my own map"
    assert main([*command, "--overwrite"]) == 0
    assert "three correlated topics" in capsys.readouterr().out
    assert (tmp_path / "reference.csv").read_text() == "prerequisite,skill\n"
