"""Every method on every simulated family, and the default method's false edges in large cohorts."""

from collections.abc import Iterator

import pandas as pd

from benchmarks.accuracy.contestants import CONTESTANTS, default_graph, score_all, score_default
from benchmarks.accuracy.plan import Plan, Record, table
from prereqflow.simulate import FAMILIES, simulate

WITH_EDGES = [name for name, family in FAMILIES.items() if family.prerequisites]
WITHOUT_EDGES = [name for name, family in FAMILIES.items() if not family.prerequisites]
_TARGET_F1 = {
    "all-or-nothing": 0.95,
    "single-skill": 0.92,
    "partial-credit": 0.92,
    "dropout": 0.92,
    "continuous": 0.6,
}
_LARGE = 4000
_BINS = (0, 0.05, 0.2, 0.5, 0.65, 0.8, 0.9, 1)


def families(plan: Plan) -> Iterator[str]:
    results = plan.run(_all_methods, FAMILIES, plan.seeds)
    default = results[results["method"] == "mastery"]
    seeds = f"seeds {plan.seeds[0]} to {plan.seeds[-1]}"
    f1, f1_ar, edges = (
        results.pivot_table(x, "family", "method")[[*CONTESTANTS]] for x in ("f1_or", "f1_ar", "edges")
    )
    by_family = default.groupby("family")
    error, strong = by_family["f1_or"].sem(), by_family["strong"].mean()

    yield table(
        f"Directed F1 (F1-OR), mean of {seeds}:",
        ["Family", "Target", "mastery", "its standard error", *CONTESTANTS[1:]],
        ([x, _TARGET_F1.get(x, ""), f1.loc[x].iloc[0], error[x], *f1.loc[x].iloc[1:]] for x in WITH_EDGES),
    )
    yield table("Adjacency F1 (F1-AR):", ["Family", *CONTESTANTS], ([x, *f1_ar.loc[x]] for x in WITH_EDGES))
    yield table(
        "Directed edges a cohort where there are no prerequisites:",
        ["Family", "mastery, strong", "mastery, either grade", *CONTESTANTS[1:]],
        ([x, strong[x], *edges.loc[x]] for x in WITHOUT_EDGES),
    )
    groups = {
        **{name: by_family.get_group(name) for name in WITH_EDGES},
        "the families with none": default[default["family"].isin(WITHOUT_EDGES)],
        "all": default,
    }
    yield table(
        "The default method's edges that are true up to transitive closure:",
        ["Family", "Strong", "True", "Suggestive", "True"],
        ([name, *_precision(group)] for name, group in groups.items()),
    )
    yield _calibration("Confidence of published edges, all families:", default["edge_claims"])
    yield _calibration("Confidence of every ordered pair, all families:", default["pair_claims"])


def large(plan: Plan) -> Iterator[str]:
    seeds = plan.some_seeds(one_in=2)
    means = (
        plan.run(default_trial, WITHOUT_EDGES, [_LARGE], seeds).groupby("family")[["strong", "edges"]].mean()
    )
    yield table(
        f"Edges a cohort of {_LARGE:,} students with no prerequisites, mean of {len(seeds)} seeds:",
        ["Family", "mastery, strong", "mastery, either grade"],
        ([name, *means.loc[name]] for name in WITHOUT_EDGES),
    )


def default_trial(family: str, students: int, seed: int, density: float = 0.21) -> list[Record]:
    responses, q_matrix, reference = simulate(family, seed=seed, students=students, density=density)
    record = score_default(default_graph(responses, q_matrix), reference)
    return [record | {"family": family, "students": students, "density": density}]


def _all_methods(family: str, seed: int) -> list[Record]:
    return [
        record | {"family": family} for record in score_all(*simulate(family, seed=seed), with_semopy=False)
    ]


def _precision(results: pd.DataFrame) -> Iterator[object]:
    edges, true, strong, strong_true = (
        int(results[x].sum()) for x in ("edges", "true", "strong", "strong_true")
    )
    for drawn, right in ((strong, strong_true), (edges - strong, true - strong_true)):
        yield drawn
        yield f"{right / drawn:.1%}" if drawn else ""


def _calibration(title: str, claims: pd.Series) -> str:
    frame = pd.DataFrame([claim for cohort in claims for claim in cohort], columns=["confidence", "true"])
    bins = frame.groupby(pd.cut(frame["confidence"], _BINS, include_lowest=True), observed=True)
    return table(
        title,
        ["Confidence", "Count", "Mean confidence", "Share true"],
        (
            [
                f"{max(span.left, 0):g} to {span.right:g}",
                len(group),
                group["confidence"].mean(),
                group["true"].mean(),
            ]
            for span, group in bins
        ),
    )
