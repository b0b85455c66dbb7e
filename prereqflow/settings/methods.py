"""Settings of the LGLVM and of the structure search."""

from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from prereqflow.settings.base import Section

# Each has an entry in `prereqflow.methods.registry`.
MethodName = Literal["combined", "mastery", "csps", "eps"]
METHOD_NAMES: tuple[str, ...] = get_args(MethodName)
DEFAULT_METHOD: MethodName = "combined"


class ModelSettings(Section):
    dimensions: int = Field(default=1, ge=1, le=10)
    """Latent dimensions a skill in the LGLVM behind CSPS (the paper's T)."""
    max_iterations: int = Field(default=1000, ge=1)
    """EM stops here, and the graph carries a warning, if it has not converged."""
    tolerance: float = Field(default=1e-6, gt=0)
    """EM has converged when an iteration adds less than this to the log-likelihood, per response."""


class MasterySettings(Section):
    max_rounds: int = Field(default=8, ge=1, le=100)
    """The most rounds of changes to the graph after the opening three. Raise it if the search does not
    converge."""
    max_prerequisites: int = Field(default=4, ge=1, le=10)
    """The most direct prerequisites that the search gives one skill. Required edges come on top."""


class CSPSSettings(Section):
    alpha: float = Field(default=0.3085, gt=0, lt=1)
    """The level of Fisher's z test. The default reproduces the paper; a lower one draws fewer edges."""


class EPSSettings(Section):
    slip: float = Field(default=0.3, gt=0, lt=1)
    """The chance of a wrong answer from a student who has the skill."""
    guess: float = Field(default=0.2, gt=0, lt=1)
    """The chance of a right answer from a student who lacks it."""

    @model_validator(mode="after")
    def _having_a_skill_helps(self) -> Self:
        if self.slip + self.guess >= 1:
            raise ValueError("slip and guess must add up to less than 1")
        return self


class SearchSettings(Section):
    min_shared_students: int = Field(default=20, ge=10)
    """A pair of skills that fewer students have both attempted gets no edge: it has too little data."""
    indistinguishable_correlation: float = Field(default=0.97, gt=0, le=1)
    """Skills correlated above this are reported as indistinguishable, and get no edge between them."""
    mastery: MasterySettings = MasterySettings()
    csps: CSPSSettings = CSPSSettings()
    eps: EPSSettings = EPSSettings()
