"""A reader of the published folder tries to learn how one added student did."""

import json
from dataclasses import make_dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from prereqflow.digests import file_digest
from prereqflow.results.cell_keys import CellRecords, mix
from prereqflow.results.graph import Graph
from prereqflow.results.privacy import blur_graph
from prereqflow.store.published import find
from tests.pipeline.blurring import exact_and_published, matrices_of
from tests.pipeline.logs import STUDENT, files_holding, manifest, responses, write_log
from tests.pipeline.nights import night, whole_night
from tests.published import invented_graph

COHORT, ADDED = 60, 80
LOG = responses(COHORT + ADDED)
BASE = LOG.head(18 * COHORT)
NEWCOMERS = [rows for _, rows in LOG.tail(18 * ADDED).groupby("student")]
TOTALS = np.array([rows.groupby("skill")["score"].sum() for rows in NEWCOMERS])


@pytest.fixture(scope="module")
def versions():
    """The cohort's graph, then one for each student added to it: exact, rounded and as published."""
    logs = (pd.concat([BASE, newcomer]) for newcomer in [BASE.head(0), *NEWCOMERS])
    exact, published = zip(*map(exact_and_published, logs), strict=True)
    rounded = [replace(graph, skills=graph.skills.round(2), pairs=graph.pairs.round(2)) for graph in exact]
    return {"exact": exact, "rounded": rounded, "published": published}


def read(graphs, table):
    return pd.concat([getattr(graph, table) for graph in graphs], ignore_index=True)


def by_subtraction(graphs):
    """The share of totals that `mean_score x responses` gives exactly."""
    skills = read(graphs, "skills")
    sums = (skills["mean_score"] * skills["responses"]).to_numpy().reshape(ADDED + 1, -1)
    return ((sums[1:] - sums[0]).round().clip(0, 6) == TOTALS).mean()


def by_learning(graphs):
    """The variance of totals that every number together explains, given all other newcomers' true results."""
    columns = []
    for name in ("skills", "pairs"):
        table = read(graphs, name).select_dtypes("number")
        columns.append(table.to_numpy(float, na_value=0).reshape(ADDED + 1, -1)[1:])
    x, y = np.hstack(columns), TOTALS - TOTALS.mean(axis=0)
    x = (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-9)
    scores = []
    for penalty in (1, 10, 100, 1000):
        hat = x @ np.linalg.solve(x.T @ x + penalty * np.eye(x.shape[1]), x.T) + 1 / ADDED
        left_out = (y - hat @ y) / (1 - hat.diagonal())[:, None]
        scores.append(1 - (left_out**2).sum() / (y**2).sum())
    return max(scores)


def test_subtraction_does_no_better_than_a_guess(versions):
    commonest = np.mean([np.bincount(skill).max() / ADDED for skill in TOTALS.T])

    assert by_subtraction(versions["exact"]) == 1
    assert by_subtraction(versions["published"]) < commonest


def test_all_figures_together_tell_next_to_nothing_where_rounded_ones_would(versions):
    assert by_learning(versions["exact"]) > 0.95
    assert by_learning(versions["rounded"]) > 0.6
    assert by_learning(versions["published"]) < 0.2


def test_the_noise_is_below_the_sampling_error_and_follows_the_data_alone(versions):
    exact, published = (read(versions[name], "skills") for name in ("exact", "published"))
    sampling_error = BASE.groupby(["skill", "student"])["score"].mean().groupby("skill").sem().mean()
    shuffled = BASE.sample(frac=1, random_state=0)

    assert (published["mean_score"] - exact["mean_score"]).std() < sampling_error
    assert exact_and_published(shuffled)[1].skills.equals(versions["published"][0].skills)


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


def counts_of(version):
    return pd.json_normalize(
        json.loads(Path("published", version, "manifest.json").read_bytes())["counts"]
    ).iloc[0]


def test_retries_do_not_count_the_mistakes_of_a_newcomer_or_of_a_term_of_one():
    """Two colleges differ only in how many of one student's answers were wrong."""
    seen = []
    for mistakes in (7, 9):
        one = NEWCOMERS[0].assign(score=np.arange(18) >= mistakes).astype({"score": int})
        log = pd.concat([BASE.assign(term="fall"), one.assign(term="spring")]).assign(course=f"c{mistakes}")
        tries = pd.concat([log, log[log["score"] == 0].assign(score=1)], ignore_index=True)
        whole_night(write_log(f"{mistakes}.csv", tries.assign(position=tries.index)), method="eps")
        course, term = counts_of(f"courses/c{mistakes}/v0001"), counts_of(f"graphs/c{mistakes}/fall/v0001")
        assert (course["students"], term["students"]) == (COHORT + 1, COHORT)
        assert course["steps"] == pytest.approx(len(tries), rel=0.05)
        seen += [course[name] - term[name] - 18 for name in ("rows", "rows_used", "steps")]

    assert {beyond % 50 for beyond in seen} == {0}


def test_a_skill_that_everyone_gets_right_looks_the_same_when_one_more_student_errs():
    shown = []
    for last in (1, 0):
        log = pd.concat([BASE, NEWCOMERS[0]], ignore_index=True).assign(course=f"c{last}")
        log.loc[log["skill"] == "powers", "score"] = 1
        log.loc[len(log) - 1, "score"] = last
        night(write_log(f"{last}.csv", log.assign(position=log.index)), method="eps")
        version = find(Path("published"), f"c{last}", "default")
        tables = [version.table(name) for name in ("skills", "exercises", "pairs")]
        shown.append([version.manifest().counts, *(table.isna().to_dict() for table in tables)])

    assert shown[0] == shown[1]
    assert tables[0].set_index("skill")["ease"].isna().to_dict() == {
        "add": False,
        "multiply": False,
        "powers": True,
    }


def blurred_means(log):
    exact = log.groupby("exercise", as_index=False).agg(
        students=("score", "size"), mean_score=("score", "mean")
    )
    return blur_graph(replace(invented_graph([]), exercises=exact), CellRecords(matrices_of(log))).exercises[
        "mean_score"
    ]


def test_the_average_of_many_exercises_does_not_give_a_newcomer_s_overall_score():
    rng, exercises = np.random.default_rng(0), [f"e{number}" for number in range(400)]
    log = pd.DataFrame(
        [(f"a{s}", e, "add") for s in range(50) for e in exercises], columns=["student", "exercise", "skill"]
    )
    log = log.assign(score=1.0 * (rng.random(len(log)) < 0.5)).sample(frac=0.8, random_state=0)
    abilities, before, changes = rng.random(40), blurred_means(log), []
    for number, ability in enumerate(abilities):
        rows = {
            "student": f"late{number}",
            "exercise": exercises,
            "skill": "add",
            "score": 1.0 * (rng.random(400) < ability),
        }
        changes.append((blurred_means(pd.concat([log, pd.DataFrame(rows)])) - before).mean())

    assert np.corrcoef(abilities, changes)[0, 1] < 0.55


def test_a_point_of_a_curve_keeps_its_noise_while_students_go_on_past_it():
    log = BASE.assign(
        position=BASE.groupby("student").cumcount(),
        opportunity=BASE.groupby(["student", "skill"]).cumcount() + 1,
    )
    with_curves = make_dataclass("WithCurves", [("curves", pd.DataFrame, None)], bases=(Graph,), frozen=True)

    def curves(rows):
        points = rows.groupby(["skill", "opportunity"], as_index=False).agg(error_rate=("score", "mean"))
        graph = with_curves(**vars(invented_graph([])) | {"curves": points})
        return blur_graph(graph, CellRecords(matrices_of(rows))).curves["error_rate"], points["error_rate"]

    (before, _), (after, exact) = curves(log[:-1]), curves(log)

    assert (before != after).tolist() == [False] * 17 + [True]
    assert 0.02 < (after - exact).std() < 0.07


def test_a_standard_error_takes_in_the_noise_of_its_estimate():
    rng, skills = np.random.default_rng(0), [f"k{number:02d}" for number in range(60)]
    log = pd.DataFrame(
        [(s, k, k) for s in range(150) for k in skills], columns=["student", "exercise", "skill"]
    )
    graph = invented_graph([], skills)
    nothing = {
        "carry_over": rng.normal(0, 0.1, len(graph.pairs)),
        "carry_over_error": 0.1,
        "students_in_order": 150,
    }
    graph = replace(graph, pairs=graph.pairs.assign(**nothing))

    pairs = blur_graph(graph, CellRecords(matrices_of(log.assign(score=rng.random(len(log)))))).pairs

    assert (pairs["carry_over"] / pairs["carry_over_error"]).std() == pytest.approx(1, abs=0.06)


def test_a_key_does_not_depend_on_the_other_rows_that_are_hashed_with_it():
    values, rows = np.random.default_rng(0).random(100_000), [0, 40_000, 99_999]
    assert mix("name", values)[rows].tolist() == [mix("name", values[row])[0] for row in rows]
    assert len(mix("name", values[:0])) == 0
