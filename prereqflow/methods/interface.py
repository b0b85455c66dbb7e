"""What a method is, and what it returns. `[a, b]` of a K x K array speaks of prerequisite a and skill b."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from prereqflow.methods.cohort import Bools, Floats

if TYPE_CHECKING:  # It compiles loops, which a reader of a method's wording should not wait for.
    from prereqflow.methods.study import Study


class Evidence(StrEnum):
    STRONG = "strong"
    SUPPORTED = "supported"
    SUGGESTIVE = "suggestive"
    REQUIRED = "required"


class CheckResult(StrEnum):
    """Of the check on held-out students."""

    PASSED = "passed"
    INCONCLUSIVE = "inconclusive"
    FAILED = "failed"
    NOTHING = "nothing to check"


class MapResult(StrEnum):
    SUPPORTED = "supported"
    NOT_SHOWN = "not shown"


class Doubt(StrEnum):
    """What the check sets against the edges."""

    NEIGHBOURS = "other pairs"
    TOPIC = "shared topic"
    REVERSE = "reverse direction"


class Direction(StrEnum):
    """What gave an edge its direction."""

    ORDER = "order"
    SCORES = "scores"
    SETTINGS = "settings"


class TagVerdict(StrEnum):
    FIT = "fit"
    WRONG = "mistagged"
    ALONE = "no other exercise on its skills"
    FEW_STUDENTS = "too few students"
    ONLY_ABILITY = "tags say no more than ability"


@dataclass(frozen=True)
class Claims:
    edges: Bools  # before the constraints are applied
    strength: Floats  # of two edges that cannot both stand, the weaker gives way
    mastery: Floats  # by entry of `SkillScores`, the student's chance of having the skill; never published
    reliability: Floats  # (K,) among the students who met the skill
    without: Floats  # of the students who have b, the share who lack a; NaN where it is not estimated
    # That a is a direct prerequisite of b. A method that gives this publishes only likely, direct edges.
    chance: Floats | None = None
    grades: Mapping[Evidence, Bools] = field(default_factory=dict)  # other edges are suggestive
    undirected: Bools | None = None  # pairs that are linked without a direction
    artifacts: Bools | None = None  # edges that the Q-matrix alone would give
    by_order: Bools | None = None  # edges that take their direction from the order of work
    judged: Bools | None = None  # pairs on which the method would probably have found an edge, were there one
    check: dict[str, Any] = field(default_factory=dict)  # its figures on held-out students
    converged: bool = True
    diagnostics: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Method:
    search: Callable[["Study"], Claims]
    meanings: Mapping[Evidence, str]  # of each grade that it gives, for a teacher
    needs_independent_fit: bool = False
