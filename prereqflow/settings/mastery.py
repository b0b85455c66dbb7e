"""Settings of the default method."""

from pydantic import Field

from prereqflow.settings.base import Section


class MasterySettings(Section):
    particles: int | None = Field(default=None, ge=16, le=512, multiple_of=16)
    """Draws of each student's hidden state. More give less Monte Carlo noise, and cost time and memory in
    proportion. Unset, it is 32, or 16 when students times skills exceed half a million."""
    max_rounds: int = Field(default=8, ge=1, le=100)
    """The most rounds of changes to the graph after the opening four. Raise it if the search does not
    converge."""
    max_prerequisites: int = Field(default=4, ge=1, le=10)
    """The most direct prerequisites that the search gives one skill. Required edges may exceed it."""
