"""The kinds of course that can be simulated."""

from dataclasses import dataclass
from typing import Literal

from prereqflow.errors import UsageError


@dataclass(frozen=True)
class Family:
    summary: str
    prerequisites: bool
    # What makes a student's skills rise and fall together, prerequisites apart.
    common_cause: Literal["none", "ability", "one trait", "topics"] = "ability"
    continuous: bool = False  # a skill is a level, not mastered or unmastered
    most_skills: int = 3  # an exercise has from 1 to this many
    partial_credit: bool = False
    dropout: bool = False
    learning: bool = False


FAMILIES = {
    "all-or-nothing": Family("an exercise needs all of its skills", True),
    "single-skill": Family("one skill an exercise", True, most_skills=1),
    "partial-credit": Family("each skill adds to an exercise's score", True, partial_credit=True),
    "dropout": Family("weak students rarely reach later skills", True, dropout=True),
    "continuous": Family("continuous skills, each capped by its prerequisites", True, continuous=True),
    "syllabus": Family("students learn as they practise along a syllabus", True, learning=True),
    "independent": Family("independent skills of differing difficulty", False, "none"),
    "ability": Family("general ability only", False),
    "ability-dropout": Family("general ability only, with dropout", False, dropout=True),
    "one-trait": Family("one continuous trait behind every skill", False, "one trait", continuous=True),
    "continuous-ability": Family("continuous skills, correlated through ability", False, continuous=True),
    "topics": Family("continuous skills in three correlated topics", False, "topics", continuous=True),
    "syllabus-only": Family("students learn along a syllabus, with no prerequisites", False, learning=True),
}
DEFAULT_FAMILY = "all-or-nothing"


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        raise UsageError(f"there is no family {name!r}; choose from {', '.join(FAMILIES)}")
    return FAMILIES[name]
