"""The default method on every simulated family, and its false edges in large cohorts."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from benchmarks.accuracy.contestants import score_default
from benchmarks.accuracy.plan import Plan, Record, table
from benchmarks.graphs import cohort_of, default_graph
from prereqflow.methods.decide.check import Trial, check
from prereqflow.methods.gates.blocks import search_blocks
from prereqflow.methods.gates.network import Gates, Network
from prereqflow.methods.gates.responses import Responses
from prereqflow.methods.study import Study
from prereqflow.results.evaluate import evaluate
from prereqflow.results.graph import Finding
from prereqflow.settings.methods import SearchSettings
from prereqflow.simulate import DEFAULT_FAMILY, FAMILIES, simulate
from prereqflow.simulate.course import LEAK

WITH_EDGES = [name for name, family in FAMILIES.items() if family.prerequisites]
WITHOUT_EDGES = [name for name, family in FAMILIES.items() if not family.prerequisites]
_LEAKS = (0.2, 0.35)
_USUAL, _LARGE = 438, 4000


def families(plan: Plan) -> Iterator[str]:
    usual = plan.run(default_trial, FAMILIES, [_USUAL], plan.seeds)
    leaky = plan.run(default_trial, [DEFAULT_FAMILY], [_USUAL], plan.seeds, [0.21], _LEAKS)
    results = pd.concat(
        [usual, leaky.assign(family=leaky["leak"].map(f"{DEFAULT_FAMILY}, leak {{}}".format))]
    )
    plan.scored.append(results.assign(source="simulated courses"))
    results = results.assign(passed=results["check"] == "passed", none=results["finding"] == Finding.NONE)
    yield table(
        f"The default method, mean of seeds {plan.seeds[0]} to {plan.seeds[-1]}:",
        [
            "Family",
            "Directed F1",
            "The route's",
            "Edges",
            "True",
            "Strong",
            "Check passed",
            "No prerequisites found",
        ],
        results.groupby("family", sort=False)[
            ["f1_or", "route_f1", "edges", "true", "strong", "passed", "none"]
        ]
        .mean()
        .reset_index()
        .to_numpy(),
    )
    checks = plan.run(reversed_check, [DEFAULT_FAMILY], plan.seeds)
    passed = (checks["result"] == "passed").sum()
    yield f"With every gate reversed, the check passed {passed} times in {len(checks)}."


def reversed_check(family: str, seed: int, **shape: Any) -> list[Record]:
    """The check on the graph that a search found, turned round and refitted."""
    study = Study(cohort_of(*simulate(family, seed=seed, **shape)[:2]), SearchSettings(), fits=None)
    [block] = search_blocks(study.searched)
    edges, cohort = block.test.network.gates.edges.T, block.test.network.responses.cohort
    network = Network(Responses(cohort), Gates.first(edges)).settle(20, fit=True, shared=True)
    return [
        check(study, Trial(edges, edges & False, [replace(block, test=replace(block.test, network=network))]))
    ]


def large(plan: Plan) -> Iterator[str]:
    seeds = plan.some_seeds(one_in=2)
    means = (
        plan.run(default_trial, WITHOUT_EDGES, [_LARGE], seeds).groupby("family")[["strong", "edges"]].mean()
    )
    yield table(
        f"Edges a cohort of {_LARGE:,} students with no prerequisites, mean of {len(seeds)} seeds:",
        ["Family", "default, strong", "default, any grade"],
        ([name, *means.loc[name]] for name in WITHOUT_EDGES),
    )


def default_trial(
    family: str, students: int, seed: int, density: float = 0.21, leak: float = LEAK
) -> list[Record]:
    responses, q_matrix, reference = simulate(
        family, seed=seed, students=students, density=density, leak=leak
    )
    graph = default_graph(responses, q_matrix)
    route = evaluate(graph.route.rename(columns={"before": "prerequisite"}), reference)
    course = {"family": family, "students": students, "density": density, "leak": leak}
    return [score_default(graph, reference) | course | {"route_f1": route.f1_or}]
