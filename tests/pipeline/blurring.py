"""A log's graph before and after its noise, without the cost of reading the log."""

import pytest

from prereqflow.matrices import Matrices
from prereqflow.results import discovery
from prereqflow.results.cell_keys import CellRecords
from prereqflow.results.privacy import blur_graph
from prereqflow.settings.recipe import Recipe


def matrices_of(log):
    """`log` has one row a student and exercise, with its skill and perhaps its position."""
    ordered = log if "position" in log else log[:0].assign(position=0)
    return Matrices(log, log[["exercise", "skill"]].drop_duplicates(), ordered)


def exact_and_published(log):
    matrices, recipe = matrices_of(log), Recipe(method="eps")
    cohort = discovery.cohort_of(matrices)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(discovery, "blur_graph", lambda graph, _: graph)
        exact = discovery.search(cohort, discovery.fit(cohort, recipe), matrices, recipe)
    return exact, blur_graph(exact, CellRecords(matrices))
