"""Every method side by side, with its time, and the default's target on Junyi."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.accuracy.contestants import DEFAULT, TIMED_OUT, Outcome, run_all
from benchmarks.accuracy.families import WITH_EDGES, WITHOUT_EDGES
from benchmarks.accuracy.ordered import REPLAYS
from benchmarks.accuracy.plan import ABSENT, Plan, Record, table
from benchmarks.accuracy.public import read_test
from benchmarks.real_logs import read_log
from prereqflow.methods.dag import reduction
from prereqflow.results.evaluate import closure, edge_set, evaluate
from prereqflow.simulate import Simulation, replay, simulate

JUNYI = "Junyi"
_NOT_TRIED = "not tried"
_FEWEST_FOR_PRECISION = 10


@dataclass(frozen=True)
class Row:
    name: str
    inputs: Sequence[Callable[[], Simulation]]


def peers(plan: Plan) -> Iterator[str]:
    if not plan.data.is_dir():
        yield ABSENT
    results = compare(plan, _rows(plan))
    yield table(
        "Directed F1, or edges where all are false, and (CPU seconds). "
        f"Seeds: {len(plan.seeds)} a family, {len(plan.some_seeds(one_in=3))} a replay. "
        "A graph is scored with and without the edges that a path implies, and has the better F1. "
        f"A method that did not finish in {plan.limit:g} CPU seconds is not tried on the later inputs, "
        "which are as large or larger:",
        ["Input", *plan.methods],
        lines(results),
    )
    if JUNYI in set(results["row"]):
        yield verdict(results[results["row"] == JUNYI].set_index("method"))


def _rows(plan: Plan) -> list[Row]:
    """From the smallest up."""

    def courses(*families: str) -> list[Callable[[], Simulation]]:
        return [partial(simulate, family, seed=seed) for family in families for seed in plan.seeds]

    def replays(of: str) -> list[Row]:
        return [
            Row(name, [partial(_replay, plan.data / log, x, planting) for x in plan.some_seeds(one_in=3)])
            for name, (log, _, planting, _) in REPLAYS.items()
            if log == of
        ]

    simulated = [Row(x, courses(x)) for x in WITH_EDGES]
    simulated.append(Row(f"{len(WITHOUT_EDGES)} families with no edges", courses(*WITHOUT_EDGES)))
    if not plan.data.is_dir():
        return simulated
    frcsub, ecpe = (Row(x, [partial(read_test, plan.data / x.lower())]) for x in ("FrcSub", "ECPE"))
    junyi = Row(JUNYI, [partial(_mapped_log, plan.data / "junyi")])
    return [frcsub, *simulated, ecpe, *replays("assist09"), junyi, *replays("junyi")]


def _replay(folder: Path, seed: int, planting: dict[str, float]) -> Simulation:
    return replay(*read_log(folder), seed=seed, **planting)


def _mapped_log(folder: Path) -> Simulation:
    return Simulation(*read_log(folder), pd.read_csv(folder / "reference.csv"))


def compare(plan: Plan, rows: Sequence[Row]) -> pd.DataFrame:
    """A record for each input and method. A row's first input shows who is too slow for the rest."""
    records: list[Record] = []
    for row in rows:
        for inputs in filter(None, (row.inputs[:1], row.inputs[1:])):
            slow = {x["method"] for x in records if x["fault"] == TIMED_OUT}
            tried = [x for x in plan.methods if x not in slow]
            found = plan.run(_trial, inputs, [tried], [plan.limit]).to_dict("records")
            records += [x | {"row": row.name} for x in found]
            records += [{"row": row.name, "method": x, "fault": _NOT_TRIED} for x in slow]
        print(f"peers: {row.name}", file=sys.stderr)
    return pd.DataFrame(records).astype({"method": pd.CategoricalDtype(plan.methods)})


def _trial(make: Callable[[], Simulation], methods: Sequence[str], limit: float) -> list[Record]:
    responses, q_matrix, reference = make()
    return [_score(outcome, reference) for outcome in run_all(responses, q_matrix, methods, limit)]


def _score(outcome: Outcome, reference: pd.DataFrame) -> Record:
    """Links with no direction are left out."""
    directed, true = outcome.links & ~outcome.links.T, closure(edge_set(reference))
    drawn, reduced = (outcome.named(edges) for edges in (directed, reduction(directed)))
    return {
        "method": outcome.method,
        "fault": outcome.fault,
        "seconds": outcome.seconds,
        "f1": max(evaluate(edges, reference).f1_or for edges in (drawn, reduced)) if true else None,
        "edges": len(drawn),
        "true": len(edge_set(drawn) & true),
    }


def lines(results: pd.DataFrame) -> Iterator[list[str]]:
    for name, row in results.groupby("row", sort=False):
        by_method = [runs for _, runs in row.groupby("method")]
        yield [name, *(_fault(runs) or _figure(runs) for runs in by_method)]
        if name == JUNYI:
            counts = (_fault(x) or f"{x['true'].sum():.0f}/{x['edges'].sum():.0f}" for x in by_method)
            yield ["Junyi, on the map/edges", *counts]


def _fault(runs: pd.DataFrame) -> str:
    return next(filter(None, runs["fault"]), "")


def _figure(runs: pd.DataFrame) -> str:
    f1, edges, seconds = runs[["f1", "edges", "seconds"]].astype(float).mean()
    figure = f"{round(edges, 1):g} edges" if pd.isna(f1) else f"{f1:.2f}"
    return f"{figure} ({seconds:.{int(seconds < 10)}f})"


def verdict(junyi: pd.DataFrame) -> str:
    """`junyi` has each method's `fault`, `edges` and how many are `true`."""
    done = junyi[junyi["fault"] == ""]
    if DEFAULT not in done.index or len(done) < 2:
        return "The target on Junyi needs a result from the default and from a peer."
    true, precision = done["true"].astype(int), done["true"] / done["edges"].clip(lower=1)
    drew_enough = done["edges"] >= _FEWEST_FOR_PRECISION
    halves = [
        ("Twice any peer's edges on the map", true[DEFAULT], true.drop(DEFAULT), ","),
        (
            f"Twice the precision of any that draws {_FEWEST_FOR_PRECISION} or more",
            precision[DEFAULT],
            precision[drew_enough].drop(DEFAULT, errors="ignore"),
            ".0%",
        ),
    ]
    lines = [f"The target on Junyi, beside {', '.join(done.index.drop(DEFAULT))}:"]
    for target, ours, theirs, form in halves:
        close = ", ".join(name for name, value in theirs.items() if ours < 2 * value)
        figures = "".join(f", {name} {value:{form}}" for name, value in theirs.items())
        lines.append(
            f"- {target}: {f'missed against {close}' if close else 'met'}. Default {ours:{form}}{figures}."
        )
    lines += [f"- Not compared: {name}, {fault}." for name, fault in junyi["fault"].items() if fault]
    return "\n".join(lines)
