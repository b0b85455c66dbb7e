"""Every method, run on one cohort against a clock."""

import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from pkgutil import resolve_name

import numpy as np
import pandas as pd

from benchmarks.accuracy.plan import Record
from benchmarks.graphs import prepare
from benchmarks.peers.common import CannotRunError
from prereqflow.errors import DataError
from prereqflow.matrices import Matrices
from prereqflow.methods.cohort import Bools, Cohort
from prereqflow.methods.decide.constraints import edge_mask
from prereqflow.methods.published.fits import Fits
from prereqflow.methods.study import Study
from prereqflow.results import discovery
from prereqflow.results.evaluate import closure, edge_set, evaluate_graph
from prereqflow.results.graph import Evidence, Graph
from prereqflow.settings.recipe import Recipe
from prereqflow.simulate import simulate

DEFAULT = "default"
# By name, so that only CITS needs the `benchmarks` extra.
PEERS = {
    "CSPS": "prereqflow.methods.published.csps:METHOD",
    "EPS": "prereqflow.methods.published.eps:METHOD",
    "CITS": "benchmarks.peers.cits:METHOD",
    "PARM": "benchmarks.peers.parm:METHOD",
    "CMPD": "benchmarks.peers.cmpd:METHOD",
    "BE-NMC": "benchmarks.peers.be_nmc:METHOD",
    "DIDACT": "benchmarks.peers.didact:METHOD",
}
YARDSTICKS = {
    "EPS, loose": "benchmarks.peers.eps:LOOSE",
    "PARM, loose": "benchmarks.peers.parm:LOOSE",
    "DIDACT, loose": "benchmarks.peers.didact:LOOSE",
    "every pair": "benchmarks.peers.naive:EVERY_PAIR",
    "overlap": "benchmarks.peers.naive:OVERLAP",
    "easier first": "benchmarks.peers.naive:EASIER_FIRST",
}
CONTESTANTS = (DEFAULT, *PEERS)
TIMED_OUT = "did not finish"
# These read the LGLVM, so they fit it again on their own time.
_FITTED = {DEFAULT: Recipe(), "CSPS": Recipe(method="csps"), "CITS": Recipe()}
_EDGE = ["prerequisite", "skill"]


@dataclass(frozen=True)
class Outcome:
    method: str
    skills: tuple[str, ...]
    links: Bools  # [a, b] and [b, a] both, where the method gives no direction
    seconds: float  # of CPU
    fault: str = ""  # why there is no result

    def named(self, links: Bools) -> pd.DataFrame:
        return pd.DataFrame(np.array(self.skills)[np.argwhere(links)], columns=_EDGE)


def run_all(
    responses: pd.DataFrame, q_matrix: pd.DataFrame, methods: Sequence[str], limit: float
) -> Iterator[Outcome]:
    """Each method on the same matrices, for at most `limit` CPU seconds."""
    cohort, *shared = prepare(responses, q_matrix)
    for method in methods:
        _warm_up(method)
        start, links, fault = time.process_time(), np.zeros((cohort.n_skills,) * 2, dtype=bool), ""
        try:
            with _cpu_limit(limit):
                links = _links(method, cohort, *shared)
        except _OutOfTime:
            fault = TIMED_OUT
        except (CannotRunError, DataError) as error:
            fault = f"cannot run: {error}"
        yield Outcome(method, cohort.skills, links, time.process_time() - start, fault)


def _links(method: str, cohort: Cohort, fits: Fits, matrices: Matrices) -> Bools:
    """A peer's links stand as it draws them, except between skills that share too few students."""
    recipe = _FITTED.get(method, Recipe())
    if method in _FITTED:
        fits = discovery.fit(cohort, recipe)
    if method == DEFAULT:
        edges = discovery.search(cohort, fits, matrices, recipe).edges
        return edge_mask(tuple(edge_set(edges)), cohort.skills)
    study = Study(cohort, recipe.search, fits=fits)
    claims = resolve_name((PEERS | YARDSTICKS)[method]).search(study)
    return (claims.edges if claims.undirected is None else claims.edges | claims.undirected) & ~study.thin


@cache
def _warm_up(method: str) -> None:
    """Imports and compiling are not timed."""
    _links(method, *prepare(*simulate(seed=0, students=100, exercises=24, skills=4, density=0.8)[:2]))


class _OutOfTime(BaseException):
    """No library's `except Exception` catches it."""


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    end = time.process_time() + seconds

    def stop(*_: object) -> None:
        # On a busy machine the timer runs ahead of this clock.
        if time.process_time() >= end:
            raise _OutOfTime

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def strong_edges(graph: Graph) -> set[tuple[str, str]]:
    return edge_set(graph.edges[graph.edges["evidence"] == Evidence.STRONG])


def score_default(graph: Graph, reference: pd.DataFrame) -> Record:
    """The usual scores, and what only the default method has: grades, confidence and a finding."""
    true, strong = closure(edge_set(reference)), strong_edges(graph)
    edges = graph.edges[[*_EDGE, "evidence", "confidence"]].to_numpy()
    return asdict(evaluate_graph(graph, reference)) | {
        "method": "default",
        "strong": len(strong),
        "strong_true": len(strong & true),
        "edge_claims": [(grade, confidence, (a, b) in true) for a, b, grade, confidence in edges],
        "backwards": sum((b, a) in true for a, b in edge_set(graph.edges)),
        "check": graph.check["result"],
        "true": len(edge_set(graph.edges) & true),
        "finding": graph.finding,
    }
