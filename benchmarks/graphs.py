"""The steps of `prereqflow.discover`, apart."""

import pandas as pd

from prereqflow.matrices import Matrices
from prereqflow.methods.cohort import Cohort
from prereqflow.methods.published.fits import Fits
from prereqflow.pipeline import direct
from prereqflow.results import discovery
from prereqflow.results.graph import Graph
from prereqflow.settings.call import CallSettings
from prereqflow.settings.recipe import Recipe


def prepare(responses: pd.DataFrame, q_matrix: pd.DataFrame) -> tuple[Cohort, Fits, Matrices]:
    """What `discover` does before its search, so that several methods can share it."""
    return direct.prepare(responses, q_matrix, CallSettings())


def default_graph(responses: pd.DataFrame, q_matrix: pd.DataFrame) -> Graph:
    return discovery.search(*prepare(responses, q_matrix), Recipe())
