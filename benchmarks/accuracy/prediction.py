"""Foretelling held-out students' answers: first attempts on a new skill, and every next answer."""

import os
import subprocess
import time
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
from prereqflow.matrices import Matrices
from prereqflow.methods.students.prediction import first_attempts, questions_on, students_of
from prereqflow.results.graph import Graph, empty_table
from prereqflow.results.prediction import Predictor

_LOGS = {
    "Junyi": ("junyi", None),
    "ASSISTments": ("assist09", None),
    "ASSISTments, 500 students": ("assist09", 500),
    "Statics": ("statics", None),
}
_FIRST, _NEXT = "first attempts", "every next answer"
# They are left out of a longer log, for their time.
_MOST_FOR_LOGISTIC, _MOST_FOR_BKT = 500_000, 50_000


def prediction(plan: Plan) -> Iterator[str]:
    if not (logs := [log for log, (folder, _) in _LOGS.items() if (plan.data / folder).is_dir()]):
        yield ABSENT
        return
    results = plan.run(_trial, [plan.data], logs, plan.seeds[:1])
    yield table(
        "A quarter of the students, from a fit to the others. CPU seconds are to fit and predict:",
        ["Log", "Answers", "Number", "Predictor", "AUC", "Log loss", "Seconds"],
        (
            [x.log, x.task, x.answers, x.predictor, f"{x.auc:.4f}", f"{x.loss:.4f}", x.seconds]
            for x in results.itertuples()
        ),
    )
    if "BASELINE_PYTHON" not in os.environ:
        yield "For other tools, set BASELINE_PYTHON to a Python as in benchmarks/baselines.py."


def _trial(data: Path, name: str, seed: int) -> list[Record]:
    """Every tool gets one skill an exercise, so none can learn an answer from another row of it."""
    folder, sampled = _LOGS[name]
    responses, q_matrix = read_log(data / folder, sampled, seed)
    q_matrix = q_matrix.sort_values("skill").drop_duplicates("exercise")
    rng, students = np.random.default_rng(seed), responses["student"].unique()
    is_held_out = responses["student"].isin(rng.choice(students, len(students) // 4, replace=False))
    prereqflow.discover(read_log(data / folder, 100)[0], q_matrix)  # So that loading code is not timed.

    start = time.process_time()
    graph = prereqflow.discover(responses[~is_held_out], q_matrix)
    ours = _predict(graph, responses[is_held_out], q_matrix)
    seconds = time.process_time() - start
    plain = replace(
        graph, transitions=empty_table("transitions"), diagnostics={"form": graph.diagnostics["form"]}
    )
    tools = {
        "prereqflow": {task: rows.assign(seconds=seconds) for task, rows in ours.items()},
        "its student model alone": _predict(plain, responses[is_held_out], q_matrix),
    }
    if python := os.environ.get("BASELINE_PYTHON"):
        log = responses.assign(held_out=is_held_out).merge(q_matrix)
        if "BASELINE_SCRIPT" in os.environ:
            tools["BASELINE_SCRIPT"] = {_FIRST: _baseline(python, "script", log)}
        if len(log) <= _MOST_FOR_LOGISTIC:
            tools["logistic regression"] = {_NEXT: _baseline(python, "logistic", log)}
        if len(log) <= _MOST_FOR_BKT:
            tools["pyBKT"] = dict.fromkeys(ours, _baseline(python, "bkt", log))
    return [
        {"log": name, "task": task, "predictor": tool, **_scores(answers, chances[task])}
        for task, answers in ours.items()
        for tool, chances in tools.items()
        if task in chances
    ]


def _predict(graph: Graph, log: pd.DataFrame, q_matrix: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """What `readiness` would have said before each new skill, and each answer given its exercise."""
    log, q_matrix = (frame.astype({"exercise": str}) for frame in (log, q_matrix))
    predictor = Predictor.of(graph, Matrices(log, q_matrix, log))
    work = predictor.work
    opening, skill = first_attempts(predictor.course, work)
    tasks = {
        _FIRST: (opening, predictor.usual_exercise(skill, first=True)),
        _NEXT: (np.arange(len(work.score)), work.exercise),
    }
    position = work.position - 1 + log["position"].min()
    answers = pd.DataFrame(
        {"student": predictor.students[students_of(work)], "position": position, "score": work.score}
    )
    return {
        task: answers.iloc[rows].assign(
            chance=predictor.chances(questions_on(work, rows, exercise), first=task == _FIRST)
        )
        for task, (rows, exercise) in tasks.items()
    }


def _baseline(python: str, name: str, log: pd.DataFrame) -> pd.DataFrame:
    with TemporaryDirectory() as scratch:
        given, got = Path(scratch, "in.csv"), Path(scratch, "out.csv")
        log.to_csv(given, index=False)
        subprocess.run(
            [python, "-IB", Path(__file__).parents[1] / "baselines.py", name, given, got], check=True
        )
        return pd.read_csv(got)


def _scores(answers: pd.DataFrame, chances: pd.DataFrame) -> Record:
    rows = answers.drop(columns="chance").merge(
        chances.drop(columns="score", errors="ignore"), validate="1:1"
    )
    score, right = rows["score"], rows["score"] >= 0.5
    chance = rows["chance"].fillna(score.mean()).clip(0.01, 0.99)
    return {
        "answers": len(rows),
        "auc": mannwhitneyu(chance[right], chance[~right]).statistic / (right.sum() * (~right).sum()),
        "loss": -np.mean(xlogy(score, chance) + xlogy(1 - score, 1 - chance)),
        "seconds": rows["seconds"].iloc[0] if "seconds" in rows else np.nan,
    }
