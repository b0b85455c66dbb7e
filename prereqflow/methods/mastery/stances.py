"""The three versions of the model. They differ in how much they can explain without a gate."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stance:
    activity: str  # for progress lines
    topics: bool
    slope: float | None  # the prior mean of a skill's slope on ability; None learns it
    slope_deviation: float
    bend_deviation: float
    most_direct: float
    most_spread: float


# Holds ability to a moderate part, so that gates must explain the rest. Its graph is the one published.
FINDER = Stance("finding edges", False, 1.0, 0.25, 0.7, 3.0, 6.0)
# Lets ability and topics explain all that they can. An edge that it still needs may be strong.
SCEPTIC = Stance("challenging edges", True, None, 0.7, 0.7, 3.0, 6.0)
# All-or-nothing skills and no ability, for skills so alike that ability leaves a gate nothing to explain.
PLAIN = Stance("finding edges between alike skills", False, 0.0, 0.001, 0.001, 0.0, 0.0)
