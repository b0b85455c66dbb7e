"""The links that advice follows: the course's map where it has one, and the well-founded edges."""

from prereqflow.results.advice_rows import advice_rows
from prereqflow.results.graph import Graph
from prereqflow.results.lookup import Link


def relied_on(graph: Graph) -> list[Link]:
    """They form a DAG."""
    return [(row["prerequisite"], row["skill"]) for row in advice_rows(graph)["links"]]
