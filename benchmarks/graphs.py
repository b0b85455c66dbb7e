"""The steps of `prereqflow.discover`, apart."""

import pandas as pd

from prereqflow.matrices import Matrices
from prereqflow.methods.cohort import Cohort, make_cohort
from prereqflow.methods.published.fits import Fits
from prereqflow.pipeline import direct
from prereqflow.results import discovery
from prereqflow.results.graph import Graph
from prereqflow.settings.call import CallSettings
from prereqflow.settings.recipe import Recipe


def prepare(responses: pd.DataFrame, q_matrix: pd.DataFrame) -> tuple[Cohort, Fits, Matrices]:
    """What `discover` does before its search, so that several methods can share it."""
    return direct.prepare(responses, q_matrix, CallSettings())[:3]


def default_graph(responses: pd.DataFrame, q_matrix: pd.DataFrame) -> Graph:
    return discovery.search(*prepare(responses, q_matrix), Recipe())


def cohort_of(responses: pd.DataFrame, q_matrix: pd.DataFrame) -> Cohort:
    """Of a tidy log as it is, with no minimum counts, for the measures that take many samples."""
    cells = responses.groupby(["student", "exercise"], as_index=False)["score"].mean()
    return make_cohort(cells, q_matrix, responses if "position" in responses else None)
