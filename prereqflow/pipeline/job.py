"""One course term's work, and the cache keys of its stages."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, SkipValidation

from prereqflow.digests import code_digest, file_code_digest, value_digest
from prereqflow.files import make_private
from prereqflow.locations import Location
from prereqflow.methods.registry import method_named
from prereqflow.pipeline.cache import Entry
from prereqflow.pipeline.guards import Guards
from prereqflow.pipeline.kept import Origin
from prereqflow.pipeline.outputs import load_content_digest
from prereqflow.pipeline.private_folder import PrivateFolder
from prereqflow.pipeline.validation import Suites
from prereqflow.results.manifest import title_of
from prereqflow.settings.operations import CheckSettings
from prereqflow.settings.recipe import Recipe
from prereqflow.sources import TermSteps

# What pipeline/stages.py calls for each stage. A key covers all the code and SQL that these can reach.
STAGE_CODE = {
    "matrices": ("matrices",),
    "pooling": ("sources",),
    "graph": ("methods", "results.discovery"),
    "terms": ("results.term_fit",),
}
# A fit or search is keyed on the content of the matrices, and not on the code that built them. Nor can code
# that only words messages or finds files change a figure.
BESIDE_THE_METHODS = ("matrices/", "errors.py", "imports.py", "progress.py", "text.py", "settings/base.py")


def _method_digest(stage: str) -> str:
    return code_digest(*STAGE_CODE[stage], without=BESIDE_THE_METHODS)


class Job(BaseModel, frozen=True):
    """A flow parameter. Only the fields that are not excluded reach Prefect's server."""

    course: str
    term: str  # ALL_TERMS for the course's own graph
    recipe: Recipe
    refresh: bool
    dry_run: bool
    out: SkipValidation[Location]
    work: Path
    steps: SkipValidation[TermSteps] = Field(exclude=True)
    origin: SkipValidation[Origin] = Field(exclude=True)
    parts: SkipValidation[list[TermSteps]] = Field(exclude=True)  # of a course's graph, oldest first
    reference: list[dict[str, Any]] = Field(exclude=True)
    checks: CheckSettings = Field(exclude=True)
    suites: SkipValidation[Suites] = Field(exclude=True)
    guards: SkipValidation[Guards] = Field(exclude=True)
    waits: list[float] = Field(exclude=True)  # seconds before each retry
    may_wait: bool = Field(exclude=True)  # too little data is no failure yet
    prefix: str = Field(exclude=True)  # tells its progress lines from those of other course terms

    @property
    def title(self) -> str:
        return title_of(self.course, self.term)

    @cached_property
    def folder(self) -> Path:
        """Holds all that is made from this state of the data."""
        return PrivateFolder(self.work).term_folder(self.course, self.term) / self.steps.digest[:24]

    @property
    def entries(self) -> dict[str, Entry]:
        """Each cached stage's entry. Its key covers its inputs, its settings and its code.

        The keys from the fit on hold only once the matrices are built.
        """
        recipe = self.recipe
        glue = file_code_digest("pipeline/stages.py"), file_code_digest("pipeline/outputs.py")
        # The database names its file of steps in full, so it cannot be moved.
        matrices = value_digest(self.folder, recipe.matrix, glue, code_digest(*STAGE_CODE["matrices"]))
        if self.parts:
            matrices = value_digest(matrices, code_digest(*STAGE_CODE["pooling"]))
        checks = self.checks, self.suites.digest, code_digest("pipeline.checks", without=("methods/",))
        validate = value_digest(matrices, checks, self.steps.rows, self.steps.rows_left_out)
        content = load_content_digest(Entry(self.folder, "matrices", matrices).folder)
        independent = method_named(recipe.method).needs_independent_fit
        fit = value_digest(content, recipe.model, independent, glue, _method_digest("graph"))
        search = value_digest(fit, recipe, self.parts and _method_digest("terms"), self.steps.pass_mark)
        if self.reference:
            search = value_digest(search, self.reference, code_digest("pipeline.maps"))
        validate_graph = value_digest(validate, search, self.origin.reading)
        keys = {"matrices": matrices, "validate": validate, "fit": fit, "search": search}
        return {
            stage: Entry(self.folder, stage, key)
            for stage, key in (keys | {"validate graph": validate_graph}).items()
        }

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the course term, and delete what was made from other data: it may hold a removed student."""
        with PrivateFolder(self.work).holding_term(self.course, self.term):
            for folder in (self.folder.parents[1], self.folder.parent, self.folder):
                folder.mkdir(mode=0o700, exist_ok=True)
            for other in self.folder.parent.iterdir():
                if other.is_dir() and other != self.folder:
                    shutil.rmtree(other)
            try:
                yield
            finally:
                make_private(self.folder.parent)
