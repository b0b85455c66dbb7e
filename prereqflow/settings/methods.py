"""Settings of the LGLVM and of the structure search."""

from typing import Literal

from pydantic import Field

from prereqflow.settings.base import Section
from prereqflow.settings.mastery import MasterySettings

Method = Literal["mastery", "csps", "eps"]


class ModelSettings(Section):
    dimensions: int = Field(default=1, ge=1, le=10)
    """Latent dimensions a skill in the LGLVM behind CSPS (the paper's T)."""


class SearchSettings(Section):
    mastery: MasterySettings = MasterySettings()
