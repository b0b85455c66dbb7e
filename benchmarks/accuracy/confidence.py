"""Stated against observed confidence, for the edges of the sections that ran before."""

from collections.abc import Iterator

import pandas as pd

from benchmarks.accuracy.plan import Plan, table

_BINS = (0.5, 0.6, 0.7, 0.8, 0.9, 1.01)


def confidence(plan: Plan) -> Iterator[str]:
    if not plan.scored:
        yield "Name the section `real`, `replays` or `families` before `confidence`."
        return
    courses = pd.concat(plan.scored)[["source", "edge_claims"]].explode("edge_claims").dropna()
    edges = pd.DataFrame(courses["edge_claims"].tolist(), columns=["grade", "confidence", "true"])
    edges = edges.assign(
        source=courses["source"].to_numpy(), band=pd.cut(edges["confidence"], _BINS, right=False)
    )
    shares = (
        edges.groupby(["source", "band"])["true"].agg(lambda x: f"{x.mean():.0%} of {len(x):,}").unstack()
    )
    yield table(
        "Edges that are true, directly or by a path, by their stated confidence:",
        ["Edges from", *(f"{band.left:.0%} to {min(band.right, 1):.0%}" for band in shares)],
        shares.reset_index().to_numpy(),
    )
    yield table(
        "And by their grade:",
        ["Grade", "Edges", "True"],
        ([grade, len(x), f"{x['true'].mean():.1%}"] for grade, x in edges.groupby("grade")),
    )
