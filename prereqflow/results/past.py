"""What a published graph can be compared with."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class TermSkills:
    term: str
    skills: pd.DataFrame


@dataclass(frozen=True)
class Past:
    replaced: int | None = None  # the version before
    changes: pd.DataFrame | None = None  # since then, from `compare_graphs`
    terms: tuple[TermSkills, TermSkills] | None = None  # the earlier first
