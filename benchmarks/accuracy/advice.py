"""Foretelling first attempts on a new skill."""

import os
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import xlogy
from scipy.stats import mannwhitneyu

import prereqflow
from benchmarks.accuracy.plan import ABSENT, Plan, Record, table
from benchmarks.real_logs import read_log

_LOGS = {"junyi": "Junyi", "assist09": "ASSISTments"}
_TARGETS = 8_000
# pyBKT is slow, so it gets a sample of each skill. The mean first attempt of all students is its ceiling.
_BKT_STUDENTS, _BKT_RESPONSES = 100, 8


def readiness(plan: Plan) -> Iterator[str]:
    if not plan.data.is_dir():
        yield ABSENT
        return
    results = plan.run(_readiness_trial, [plan.data], _LOGS, plan.seeds[:1])
    yield table(
        "First attempts on a new skill, by a quarter of the students, from a graph of the others:",
        ["Log", "Attempts", "Predictor", "AUC", "Log loss"],
        (
            [_LOGS[x.log], x.attempts, x.predictor, f"{x.auc:.4f}", f"{x.loss:.4f}"]
            for x in results.itertuples()
        ),
    )
    if "PYBKT_PYTHON" not in os.environ:
        yield "For pyBKT, set PYBKT_PYTHON to the Python of an environment as in benchmarks/bkt.py."


def _readiness_trial(data: Path, log: str, seed: int) -> list[Record]:
    responses, q_matrix = read_log(data / log)
    rng, students = np.random.default_rng(seed), responses["student"].unique()
    is_held_out = responses["student"].isin(rng.choice(students, len(students) // 4, replace=False))
    searched = responses[~is_held_out]
    graph = prereqflow.discover(searched, q_matrix)
    targets, histories = _first_attempts(responses[is_held_out], q_matrix, set(graph.skills["skill"]), seed)

    no_edges = replace(graph, edges=graph.edges.head(0))
    no_form = {"form": graph.diagnostics["form"] | {"covariance": {"0": 0.0}}}
    variants = {
        "readiness": graph,
        "ability and form": no_edges,
        "ability alone": replace(no_edges, diagnostics=no_form),
    }
    for name, variant in variants.items():
        chances = prereqflow.readiness(variant, histories, q_matrix)
        targets = targets.merge(chances[["student", "skill", "chance"]].rename(columns={"chance": name}))
    predictors = {name: targets[name] for name in variants}
    if python := os.environ.get("PYBKT_PYTHON"):
        predictors["pyBKT"] = targets["skill"].map(_pybkt(python, searched.merge(q_matrix)))
    predictors["the skill's mean first attempt"] = targets["skill"].map(
        _firsts(searched, q_matrix).groupby("skill")["score"].mean()
    )
    return [
        {"log": log, "predictor": name, "attempts": len(targets), **_scores(targets["score"], chance)}
        for name, chance in predictors.items()
    ]


def _firsts(responses: pd.DataFrame, q_matrix: pd.DataFrame) -> pd.DataFrame:
    return (
        responses.merge(q_matrix).sort_values("position", kind="stable").drop_duplicates(["student", "skill"])
    )


def _first_attempts(
    responses: pd.DataFrame, q_matrix: pd.DataFrame, skills: set[str], seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A sample of first attempts that follow other work. Each becomes a student who did only that work."""
    firsts = _firsts(responses, q_matrix[q_matrix["skill"].isin(skills)])
    firsts = firsts[firsts["position"] > firsts.groupby("student")["position"].transform("min")]
    firsts = firsts.sample(min(_TARGETS, len(firsts)), random_state=seed).reset_index(drop=True)
    histories = (
        firsts[["student", "position"]]
        .reset_index()
        .merge(responses, on="student", suffixes=("_of_target", ""))
    )
    histories = histories[histories["position"] < histories["position_of_target"]]
    return (
        firsts.assign(student=firsts.index),
        histories[["index", "exercise", "score", "position"]].rename(columns={"index": "student"}),
    )


def _pybkt(python: str, log: pd.DataFrame) -> pd.Series:
    # pyBKT takes a skill's name for a pattern, so it gets numbers.
    codes, names = pd.factorize(log["skill"])
    log = log.assign(skill_name=[f"k{code:04d}" for code in codes], correct=log["score"].round().astype(int))
    shuffled = pd.Series(pd.util.hash_array(log["student"].to_numpy()), log.index)
    log = log[shuffled.groupby(codes).rank(method="dense") <= _BKT_STUDENTS].sort_values(
        ["student", "position"]
    )
    log = log[log.groupby(["student", "skill"]).cumcount() < _BKT_RESPONSES]
    with TemporaryDirectory() as scratch:
        given, got = Path(scratch, "in.csv"), Path(scratch, "out.csv")
        log.assign(user_id=log["student"], order_id=range(len(log))).to_csv(given, index=False)
        subprocess.run([python, "-I", Path(__file__).parents[1] / "bkt.py", given, got], check=True)
        chances = pd.read_csv(got)
    return pd.Series(
        chances["correct_predictions"].to_numpy(), names[chances["skill_name"].str[1:].astype(int)]
    )


def _scores(score: pd.Series, chance: pd.Series) -> Record:
    chance, right = chance.fillna(score.mean()).clip(0.01, 0.99), score >= 0.5
    return {
        "auc": mannwhitneyu(chance[right], chance[~right]).statistic / (right.sum() * (~right).sum()),
        "loss": -np.mean(xlogy(score, chance) + xlogy(1 - score, 1 - chance)),
    }
