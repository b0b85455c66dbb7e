"""Real logs and their replays, each figure beside the route, which reads no score."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy.contestants import score_default
from benchmarks.accuracy.plan import ABSENT, Plan, Record, table
from benchmarks.accuracy.public import read_test
from benchmarks.real_logs import read_log
from prereqflow import discover
from prereqflow.results.evaluate import evaluate
from prereqflow.results.explain import summarise_check
from prereqflow.simulate import Simulation, replay
from prereqflow.simulate.gradebook import gradebook

_SAMPLES = {5000: "median 30, none under half of it, 80%", 2000: "median 15, likewise"}
# The log, its students, what is planted, and the target.
REPLAYS = {
    "Junyi, nothing planted": ("junyi", 5000, {}, "at most 0.5 edges"),
    "ASSISTments, nothing planted": ("assist09", None, {}, "at most 0.5 edges"),
    "Junyi, shared topics": ("junyi", None, {"topics": 0.2}, "passes at most 10% of the time"),
    "Junyi, half the lead-ins planted": ("junyi", None, {"planted": 0.5}, "F1 0.85"),
    "ASSISTments, half the lead-ins planted": ("assist09", None, {"planted": 0.5}, ""),
}
_HARD = ("junyi-unordered", "assist09", "frcsub", "ecpe")


def real(plan: Plan) -> Iterator[str]:
    if not plan.data.is_dir():
        yield ABSENT
        return
    discover(*read_log(plan.data / "junyi", 3000))  # Numba compiles here, before anything is timed.
    seeds = plan.more_seeds(4)
    results = pd.concat(
        [plan.run(_junyi, [plan.data], *choice) for choice in (([0], [0]), (_SAMPLES, seeds))]
    )
    yield table(
        f"Junyi against its map, with {len(seeds)} samples of each size:",
        [
            "Students",
            "Edges, median",
            "Least",
            "Under half the median",
            "On the map",
            "Recall",
            "Backwards",
            "The route: on the map",
            "Recall",
            "Check passed",
            "CPU seconds",
            "Target",
        ],
        (
            [
                students or "all",
                x["edges"].median(),
                int(x["edges"].min()),
                int((2 * x["edges"] < x["edges"].median()).sum()),
                f"{x['true'].sum() / max(x['edges'].sum(), 1):.0%}",
                f"{x['closure_recall'].mean():.0%}",
                x["backwards"].mean(),
                *x[["route_precision", "route_recall"]].mean().map("{:.0%}".format),
                f"{(x['check'] == 'passed').mean():.0%}",
                x["seconds"].mean(),
                _SAMPLES.get(students, ""),
            ]
            for students, x in results.groupby("students", sort=False)
        ),
    )
    yield f"On all of Junyi: {results['said'].iloc[0]}"
    plan.scored.append(results.assign(source="Junyi's map"))
    hard = plan.run(_hard, [plan.data], _HARD)
    yield table(
        "Other public data:",
        ["Data", "Links in the reference", "Edges", "On it", "Strong", "Finding"],
        hard[["data", "reference_edges", "edges", "true", "strong", "finding"]].to_numpy(),
    )


def replays(plan: Plan) -> Iterator[str]:
    if not plan.data.is_dir():
        yield ABSENT
        return
    planted = [name for name, (*_, planting, _) in REPLAYS.items() if "planted" in planting]
    others, seeds = [name for name in REPLAYS if name not in planted], plan.some_seeds(one_in=2)
    results = pd.concat(
        [
            plan.run(_replay, [plan.data], *choice)
            for choice in ((others, plan.more_seeds(2)), (planted, seeds))
        ]
    )
    plan.scored.append(
        results.assign(
            source=np.where(results["replay"].str.contains("topics"), "topic replays", "other replays")
        )
    )
    yield table(
        f"Replays, mean of {len(seeds)} seeds where edges are planted, else of {2 * len(plan.seeds)}:",
        ["Replay", "Edges", "True", "Strong", "Directed F1", "The route's F1", "Check passed", "Target"],
        (
            [
                name,
                *x[["edges", "true", "strong", "f1_or", "route_f1"]].mean(),
                f"{(x['check'] == 'passed').mean():.0%}",
                REPLAYS[name][-1],
            ]
            for name, x in results.groupby("replay", sort=False)
        ),
    )


def errors(plan: Plan) -> Iterator[str]:
    names = ["Marks", *(("Junyi, 2,000 students", "ASSISTments") if plan.data.is_dir() else ())]
    results = plan.run(_null_pairs, [plan.data], names, plan.seeds[:3])
    yield table(
        "Carry-over over its error, with nothing planted (target: 0.85 to 1.15; under 0.3%; at most 1):",
        ["Log", "Pairs", "Mean", "Deviation", "Past 3.5", "Largest value"],
        (
            [
                name,
                len(x),
                x["z"].mean(),
                x["z"].std(),
                f"{(x['z'].abs() > 3.5).mean():.2%}",
                x["size"].abs().max(),
            ]
            for name, x in results.groupby("name", sort=False)
        ),
    )


def _null_pairs(data: Path, name: str, seed: int) -> list[Record]:
    if name == "Marks":
        log = gradebook(seed=seed, marks=1 + seed % 3)
    else:
        log = replay(
            *(read_log(data / "assist09") if name == "ASSISTments" else read_log(data / "junyi", 2000, seed)),
            seed=seed,
        )
    pairs = discover(*log[:2]).pairs[["carry_over", "carry_over_error"]].dropna()
    return [{"name": name, "z": size / error, "size": size} for size, error in pairs.to_numpy()]


def _junyi(data: Path, students: int, seed: int) -> list[Record]:
    reference = pd.read_csv(data / "junyi" / "reference.csv")
    return [
        _scored(Simulation(*read_log(data / "junyi", students, seed), reference)) | {"students": students}
    ]


def _replay(data: Path, name: str, seed: int) -> list[Record]:
    log, students, planting, _ = REPLAYS[name]
    return [_scored(replay(*read_log(data / log, students, seed), seed=seed, **planting)) | {"replay": name}]


def _hard(data: Path, name: str) -> list[Record]:
    if (data / name / "responses.csv").is_file():
        return [_scored(read_test(data / name)) | {"data": name}]
    reference = pd.read_csv(data / name / ("map_a.csv" if name == "assist09" else "reference.csv"), dtype=str)
    return [_scored(Simulation(*read_log(data / name), reference)) | {"data": name}]


def _scored(log: Simulation) -> Record:
    start = time.process_time()
    graph = discover(log.responses, log.q_matrix)
    seconds = time.process_time() - start
    route = evaluate(graph.route.rename(columns={"before": "prerequisite"}), log.reference)
    return score_default(graph, log.reference) | {
        "seconds": seconds,
        "route_f1": route.f1_or,
        "route_precision": route.closure_precision,
        "route_recall": route.closure_recall,
        "said": summarise_check(graph),
    }
