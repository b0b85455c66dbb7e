"""The settings that decide one course term's graph."""

from typing import Annotated

from pydantic import AfterValidator

from prereqflow.settings.base import AnchoredPath, Section
from prereqflow.settings.matrix import MatrixSettings
from prereqflow.settings.methods import DEFAULT_METHOD, MethodName, ModelSettings, SearchSettings

# Sorted, so that the order in which edges are listed makes no new version.
Edges = Annotated[tuple[tuple[str, str], ...], AfterValidator(lambda edges: tuple(sorted(set(edges))))]


class _Knowledge(Section):
    required: Edges = ()
    """Edges that the graph must have, as `[["prerequisite", "skill"], ...]`. They are marked `required`,
    since the data did not give them."""
    forbidden: Edges = ()
    """Edges that the graph must not have."""


class CourseSettings(_Knowledge):
    reference: AnchoredPath | None = None
    """The course's own [map](maps.md) of prerequisites. It is tested, and never changes the edges."""
    matrix: MatrixSettings = MatrixSettings()
    """Keys of `[matrix]` that differ for this course."""


class Recipe(_Knowledge):
    """Everything between the steps and the graph, for the pipeline and for `discover` alike."""

    method: MethodName = DEFAULT_METHOD
    matrix: MatrixSettings = MatrixSettings()
    model: ModelSettings = ModelSettings()
    search: SearchSettings = SearchSettings()
