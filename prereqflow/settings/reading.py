"""How a file or a query's result is read."""

import codecs
from typing import Annotated, Literal

from pydantic import Field, field_validator

from prereqflow.settings.base import AnchoredPath, Section, TimeZone

Column = Literal[
    "student",
    "exercise",
    "score",
    "max_score",
    "skill",
    "time",
    "course",
    "term",
    "hierarchy",
    "step",
    "attempt",
    "position",
    "row_id",
]
DateOrder = Literal["day-first", "month-first", "year-first"]
ScoreScale = Annotated[float, Field(gt=0, allow_inf_nan=False)] | Literal["range", "above-mean"]


class ReadSettings(Section):
    kc_model: str | None = None
    """The KC model whose tags are the skills. Needed when a log has several."""
    q_matrix: AnchoredPath | None = None
    """A Q-matrix (long or wide) or a DataShop KC model export. It replaces the log's own tags."""
    columns: dict[Column, str] = Field(default_factory=dict)
    """Our column names mapped to the source's, such as `{ student = "learner_id" }`. An empty name, as in
    `{ time = "" }`, leaves a column unread."""
    score_scale: ScoreScale | None = None
    """How scores that do not run from 0 to 1 are brought there: a number is the full mark (100 for
    percentages), `"range"` stretches each exercise from its lowest to its highest score in the file, and
    `"above-mean"` gives 1 above the exercise's mean in the file, else 0. A `max_score` column comes first."""
    date_order: DateOrder | None = None
    """How to read a date such as 01/02/24: `"day-first"`, `"month-first"` or `"year-first"`. A run asks for
    it when the file does not settle the choice."""
    time_zone: TimeZone = "UTC"
    """The zone of the calendar's dates, and of times that name none."""
    skill_separator: str | None = Field(default=None, min_length=1)
    """What separates several skills in one cell. `~~` always does; set `"~~"` to rule out any other."""
    match_case: bool = False
    """Keep skills, courses and terms apart when they differ only in letter case, spacing or the like.
    Otherwise each takes its commonest spelling in the file."""
    encoding: str | None = None
    """The encoding of text files, such as `"cp1251"`. UTF-8, UTF-16 and Windows-1252 need no setting."""
    max_bad_share: float = Field(default=0.01, ge=0, le=1)
    """The share of a file's rows that may be unreadable. Past it, the run stops."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            return name and codecs.lookup(name).name
        except LookupError:
            raise ValueError(f"{name!r} is not an encoding; write one such as cp1251") from None
