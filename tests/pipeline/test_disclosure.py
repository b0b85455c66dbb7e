"""A reader of the published folder tries to learn how one added student did."""

import json
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import prereqflow
from prereqflow.digests import file_digest
from prereqflow.results import discovery, privacy
from prereqflow.store import version_files
from tests.pipeline.logs import STUDENT, files_holding, manifest, responses, write_log
from tests.pipeline.nights import night
from tests.published import publish_graph

COHORT, ADDED = 60, 80
LOG = responses(COHORT + ADDED)
BASE = LOG.head(18 * COHORT)
NEWCOMERS = [rows for _, rows in LOG.tail(18 * ADDED).groupby("student")]
TOTALS = np.array([rows.groupby("skill")["score"].sum() for rows in NEWCOMERS])


def discover(log):
    return prereqflow.discover(log.drop(columns="skill"), log[["exercise", "skill"]], "eps")


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Version 1 is the cohort, and each later one adds one student to that, in three ways."""
    root, exact = tmp_path_factory.mktemp("disclosure"), []

    def keep_exact(graph, matrices):
        exact.append(graph)
        return privacy.blur_graph(graph, matrices)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(discovery, "blur_graph", keep_exact)
        patch.setattr(version_files, "render_report", lambda *_, **__: "")  # It shows the tables' figures.
        for number, newcomer in enumerate([BASE.head(0), *NEWCOMERS]):
            published = discover(pd.concat([BASE, newcomer]))
            rounded = replace(exact[-1], skills=exact[-1].skills.round(2), pairs=exact[-1].pairs.round(2))
            for name, graph in {"exact": exact[-1], "rounded": rounded, "published": published}.items():
                publish_graph(root / name, graph, data=str(number))
    return root


def read(out, table):
    return duckdb.sql(f"from '{out}/graphs/*/*/*/{table}.parquet' order by all").df()


def by_subtraction(out):
    """The share of totals that `mean_score x responses` gives exactly."""
    skills = read(out, "skills")
    sums = (skills["mean_score"] * skills["responses"]).to_numpy().reshape(ADDED + 1, -1)
    return ((sums[1:] - sums[0]).round().clip(0, 6) == TOTALS).mean()


def by_learning(out):
    """The variance of totals that every number together explains, given all other newcomers' true results."""
    columns = []
    for name in ("skills", "pairs"):
        table = read(out, name).select_dtypes("number").drop(columns="version")
        columns.append(table.to_numpy(float, na_value=0).reshape(ADDED + 1, -1)[1:])
    x, y = np.hstack(columns), TOTALS - TOTALS.mean(axis=0)
    x = (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-9)
    scores = []
    for penalty in (1, 10, 100, 1000):
        hat = x @ np.linalg.solve(x.T @ x + penalty * np.eye(x.shape[1]), x.T) + 1 / ADDED
        left_out = (y - hat @ y) / (1 - hat.diagonal())[:, None]
        scores.append(1 - (left_out**2).sum() / (y**2).sum())
    return max(scores)


def test_subtraction_does_no_better_than_a_guess(folders):
    commonest = np.mean([np.bincount(skill).max() / ADDED for skill in TOTALS.T])

    assert by_subtraction(folders / "exact") == 1
    assert by_subtraction(folders / "published") < commonest


def test_all_figures_together_tell_next_to_nothing_where_rounded_ones_would(folders):
    assert by_learning(folders / "exact") > 0.95
    assert by_learning(folders / "rounded") > 0.6
    assert by_learning(folders / "published") < 0.2


def test_the_noise_is_below_the_sampling_error_and_follows_the_data_alone(folders):
    exact, published = (read(folders / name, "skills") for name in ("exact", "published"))
    sampling_error = BASE.groupby(["skill", "student"])["score"].mean().groupby("skill").sem().mean()
    shuffled = BASE.sample(frac=1, random_state=0)

    assert (published["mean_score"] - exact["mean_score"]).std() < sampling_error
    assert discover(shuffled).skills["mean_score"].tolist() == published["mean_score"].head(3).tolist()


def test_the_manifest_names_no_file_and_holds_no_figure_of_one_student():
    # As DataShop exports it: a wrong answer is followed by a second try, so rows count mistakes.
    tries = pd.concat([LOG.assign(attempt=1), LOG[LOG["score"] == 0].assign(attempt=2, score=1)])
    columns = {
        "student": "Anon Student Id",
        "exercise": "Problem Name",
        "skill": "KC (Default)",
        "attempt": "Attempt At Step",
    }
    tries = tries.assign(Outcome=tries["score"].map({0: "INCORRECT", 1: "CORRECT"}), **{"Step Name": "s"})
    files = [rows.drop(columns="score").rename(columns=columns) for _, rows in tries.groupby("student")]
    retries, published = [], []
    for students in range(30, 35):
        for number, rows in enumerate(files[:students]):
            write_log(f"logs/{STUDENT}{number}.csv", rows)
        version = night("logs", method="eps")["default"].version
        published.append(manifest(f"default/default/v{version:04d}"))
        retries.append(sum(len(rows) - 18 for rows in files[:students]))

    last = published[-1]
    assert files_holding(STUDENT, "published") == []
    assert [path for path in Path("logs").iterdir() if file_digest(path) in json.dumps(published)] == []
    assert [(item["files"], item["rows"]) for item in last["inputs"]] == [(34, last["counts"]["rows"])]
    shown = [sum(each["counts"]["rows_left_out"].values()) for each in published]
    assert shown != retries and shown == pytest.approx(retries, abs=300)
    assert last["counts"]["rows"] == last["counts"]["rows_used"] + shown[-1]
    assert {check["suite"] for check in last["checks"] if check["observed"] is not None} == {"size"}
    likelihood = last["diagnostics"]["correlated_fit"]["log_likelihood"]
    assert likelihood == float(f"{likelihood:.2g}")
