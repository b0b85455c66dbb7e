"""A graph from frames or files, without Prefect, and what a notebook can ask of it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from prereqflow.errors import UsageError
from prereqflow.progress import Stages, showing_progress
from prereqflow.render.notebook import ShownGraph
from prereqflow.results.graph import Graph
from prereqflow.settings.call import CallSettings
from prereqflow.settings.load import parse
from prereqflow.settings.methods import DEFAULT_METHOD
from prereqflow.sources import read_edges
from prereqflow.sources.frames import Data
from prereqflow.store.opening import Published, open_published


def discover(
    responses: Data,
    q_matrix: Data | None = None,
    method: str = DEFAULT_METHOD,
    *,
    reference: Data | None = None,
    progress: bool | None = None,
    **settings: Any,
) -> ShownGraph:
    """The graph that `prereqflow run` would publish for the same data.

    `responses` is a frame or a path of any log that a run reads, such as `student, exercise, score` with
    `time` or `position`. `q_matrix`, such as `exercise, skill`, is needed where the log names no skills.
    The keywords are those of the settings file: the keys on reading, such as `kc_model`; dictionaries for
    `matrix`, `model`, `search` and `checks`; pairs for `required` and `forbidden`; and `course` or `term` to
    choose among the log's. Without `term`, the students of all terms are taken together.
    `reference` is the course's own map, as a frame or a path: it is tested, and never changes the edges.
    Progress is shown in a notebook or on a terminal, unless `progress` says otherwise.
    """
    from prereqflow.pipeline.direct import prepare  # Numba and SciPy, which `open` does without.
    from prereqflow.pipeline.maps import course_map
    from prereqflow.results.discovery import search

    call = parse(CallSettings, {"method": method, **settings}, "discover")
    rows = [] if reference is None else read_edges(reference).to_dict("records")
    with showing_progress(progress):
        (cohort, fits, matrices, pass_mark), stages = prepare(responses, q_matrix, call), Stages()
        graph = search(cohort, fits, matrices, call.recipe(), course_map(rows, cohort.skills), pass_mark)
        stages.done("search", f"{graph.method}, edges: {len(graph.edges):,}")
    return ShownGraph(**vars(graph))


def readiness(graph: Graph, responses: Data, q_matrix: Data | None = None, **settings: Any) -> pd.DataFrame:
    """`student, skill, chance, weakest_prerequisite, ready`, for each skill that a student has not begun.

    `chance` is that of a right first attempt, were it made next. The students need not be those that the
    graph came from, and one is enough. The other arguments are those of `discover`.
    """
    from prereqflow.pipeline.direct import read_by_student
    from prereqflow.results.readiness import student_readiness

    return student_readiness(
        graph, *read_by_student(responses, q_matrix, _call("readiness", graph, settings))
    )


def mastery(graph: Graph, responses: Data, q_matrix: Data | None = None, **settings: Any) -> pd.DataFrame:
    """`student, skill, responses, chance`, for each skill that a student has begun.

    `chance` is that of a right answer to a usual exercise, were it next. The arguments are as in `readiness`.
    """
    from prereqflow.pipeline.direct import read_by_student
    from prereqflow.results.readiness import student_mastery

    return student_mastery(graph, *read_by_student(responses, q_matrix, _call("mastery", graph, settings)))


def _call(name: str, graph: Graph, settings: dict[str, Any]) -> CallSettings:
    if not isinstance(graph, Graph):
        raise UsageError(f"{name} takes a graph first, not {type(graph).__name__}; `discover` gives one")
    return parse(CallSettings, settings, name)


def compare(log: Data, models: Mapping[str, Data | None], **settings: Any) -> pd.DataFrame:
    """`model, skills, log_loss, difference, error`, the best first: how each predicts held-out students.

    A model is a Q-matrix (a frame or a file), the name of one of the log's KC models, or None for the log's
    own tags. All are scored on the responses that all of them tag. `difference` is from the best model, and
    `error` is its standard error. The keywords are those of `discover`.
    """
    from prereqflow.pipeline.comparing import read_under_models
    from prereqflow.results.comparison import rank_models

    return rank_models(*read_under_models(log, models, parse(CallSettings, settings, "compare")))


def open(out: str | Path = "published") -> Published:
    """The graphs in a published folder, or at an `s3://` URL. Each is like one from `discover`."""
    return open_published(out)
