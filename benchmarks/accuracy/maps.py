"""The test of a course's own map on the public logs, against maps that should fail it."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy.plan import ABSENT, Plan, Record, table
from benchmarks.graphs import cohort_of
from benchmarks.real_logs import read_log
from prereqflow import discover
from prereqflow.methods.dag import closure
from prereqflow.methods.decide import thresholds
from prereqflow.methods.decide.constraints import edge_mask
from prereqflow.methods.decide.map_test import check_map
from prereqflow.methods.study import Sample
from prereqflow.results.evaluate import edge_set, evaluate
from prereqflow.results.graph import LinkStatus
from prereqflow.settings.methods import SearchSettings
from prereqflow.simulate import replay
from prereqflow.simulate.gradebook import transcript

MAPS = {"junyi": "reference.csv", "assist09": "map_a.csv"}
# The log, its students, and the samples for each seed.
_SAMPLES = (
    ("junyi", 300, 8),
    ("junyi", 1000, 2),
    ("junyi", 4000, 2),
    ("assist09", 1000, 4),
    ("assist09", 4000, 1),
)


def maps(plan: Plan) -> Iterator[str]:
    if not plan.data.is_dir():
        yield ABSENT
        return
    wholes = pd.concat(
        plan.run(
            _whole,
            [plan.data],
            [log],
            [students],
            plan.more_seeds(n),
        )
        for log, students, n in _SAMPLES
    )
    supported = wholes[["true", "shuffled", "replayed"]] > thresholds.SIGNIFICANT
    wholes = wholes.assign(z=wholes["true"], ahead=wholes["true"] > wholes["siblings"], **supported)
    yield table(
        "Whole maps. The share of samples in which each is supported, and in which the true one leads:",
        [
            "Log",
            "Students",
            "Samples",
            "Mean z",
            "The map",
            "Names shuffled",
            "Nothing planted",
            "Above siblings",
        ],
        (
            [
                log,
                students,
                len(x),
                x["z"].mean(),
                *x[["true", "shuffled", "replayed", "ahead"]].mean().map("{:.0%}".format),
            ]
            for (log, students), x in wholes.groupby(["log", "students"], sort=False)
        ),
    )
    real = plan.run(_real, [plan.data], MAPS)
    yield table("Single links, from all students:", list(real), real.to_numpy())
    planted = plan.run(_half_planted, [plan.data], MAPS, plan.some_seeds(one_in=2)).groupby("log").sum()
    yield table(
        "Replays with half of the map planted (target: at most 10% false):",
        ["Log", "Confirmed", "False"],
        (
            [log, int(x["confirmed"]), f"{x['false'] / max(x['confirmed'], 1):.0%}"]
            for log, x in planted.iterrows()
        ),
    )
    colleges = plan.run(_transcript, plan.seeds, [0.6, 0.4, 0.0]).groupby("carry_over").mean()
    yield table(
        "Transcripts of 800 students and 12 courses, in letters (target: F1 0.8):",
        ["Carry-over", "Edges", "Directed F1", "The route's F1", "Catalogue supported"],
        colleges.reset_index().to_numpy(),
    )


def _whole(data: Path, log: str, students: int, seed: int) -> list[Record]:
    responses, q_matrix = read_log(data / log, students, seed)
    links = list(edge_set(pd.read_csv(data / log / MAPS[log])))
    real, replayed = (
        Sample(cohort_of(x, q_matrix), SearchSettings())
        for x in (responses, replay(responses, q_matrix, seed=seed).responses)
    )
    true, names = (
        edge_mask(links, real.cohort.skills),
        np.random.default_rng(seed).permutation(real.cohort.n_skills),
    )
    related = closure(true) | closure(true).T
    cases = {
        "true": (real, true),
        "shuffled": (real, true[np.ix_(names, names)]),
        "siblings": (real, np.triu(true.T @ true, 1) & ~related),
        "replayed": (replayed, edge_mask(links, replayed.cohort.skills)),
    }
    return [
        {"log": log, "students": students} | {name: check_map(*case)["z"] for name, case in cases.items()}
    ]


def _real(data: Path, log: str) -> list[Record]:
    frames, links = read_log(data / log), pd.read_csv(data / log / MAPS[log])
    turned = links.rename(columns={"prerequisite": "skill", "skill": "prerequisite"})
    discover(*read_log(data / log, 1000), reference=links)  # Imports and compiling are not timed.
    start = time.process_time()
    discover(*frames)
    alone, records = time.process_time() - start, []
    for name, reference in {"as given": links, "reversed": turned}.items():
        start = time.process_time()
        graph = discover(*frames, reference=reference)
        seconds, rows = (
            time.process_time() - start,
            graph.course_map.query("status != 'missing from the map'"),
        )
        statuses = rows["status"].value_counts()
        records.append(
            {"Log": log, "Map": name, "z": graph.map_check["z"], "Links": len(rows)}
            | {
                status.capitalize(): int(statuses.get(status, 0))
                for status in (LinkStatus.CONFIRMED, LinkStatus.NO_SIGN)
            }
            | {
                "Met backwards": f"{(rows['met_backwards'].dropna() > 0.5).mean():.0%}",
                "CPU, over no map": seconds / alone,
            }
        )
    return records


def _half_planted(data: Path, log: str, seed: int) -> list[Record]:
    """A replay plants one prerequisite a skill, so the map is cut down to those."""
    frames, links = read_log(data / log), pd.read_csv(data / log / MAPS[log])
    links = links.sample(frac=1, random_state=seed).drop_duplicates("skill")
    responses, q_matrix, planted = replay(*frames, seed=seed, planted=0.5, lead_ins=links, carry_over=0.3)
    confirmed = edge_set(
        discover(responses, q_matrix, reference=links).course_map.query("status == 'confirmed'")
    )
    return [{"log": log, "confirmed": len(confirmed), "false": len(confirmed - edge_set(planted))}]


def _transcript(seed: int, carry_over: float) -> list[Record]:
    grades, catalogue = transcript(seed=seed, carry_over=carry_over)
    graph = discover(grades, transcript=True, reference=catalogue)
    route = graph.route.rename(columns={"before": "prerequisite"})
    scores = {
        name: evaluate(edges, catalogue).f1_or for name, edges in {"f1": graph.edges, "route": route}.items()
    }
    return [
        {
            "carry_over": carry_over,
            "edges": len(graph.edges),
            **scores,
            "supported": graph.map_check["result"] == "supported",
        }
    ]
