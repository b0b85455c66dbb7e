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
    "original",
    "scaffold",
    "answer_type",
]
QMatrixColumn = Literal["exercise", "skill", "step", "hierarchy", "value"]
FullMark = Annotated[float, Field(gt=0, allow_inf_nan=False)]
DateOrder = Literal["day-first", "month-first", "year-first"]
ScoreScale = FullMark | Literal["range", "above-mean"]
SKILL_LEVELS = ("exercise", "unit", "file")


class ReadSettings(Section):
    kc_model: str | None = None
    """The KC model whose tags are the skills. Needed when a log has several."""
    q_matrix: AnchoredPath | None = None
    """A Q-matrix (long or wide) or a DataShop KC model export. It replaces the log's own tags."""
    skills_from: str | None = Field(default=None, min_length=1)
    """Makes skills for a log that has none: one for each `"exercise"`, `"unit"` or `"file"`. A column's
    heading, such as `"Assignment"`, makes one for each value in that column."""
    columns: dict[Column, str] = Field(default_factory=dict)
    """The heading of each column that is not recognised, such as `{ student = "Candidate" }`. An empty
    heading, as in `{ time = "" }`, leaves a column unread."""
    q_matrix_columns: dict[QMatrixColumn, str] = Field(default_factory=dict)
    """The same for the Q-matrix, such as `{ exercise = "Task", skill = "Topic" }`."""
    full_marks: dict[str, FullMark] | FullMark | None = None
    """Full marks by exercise, such as `{ "Quiz 1" = 10 }`, which override the log's. A single number is
    the full mark of every exercise for which the log gives none."""
    score_scale: ScoreScale | None = None
    """How to score exercises that have no full mark. A number is their full mark, such as 100 for
    percentages. `"range"` scores each one's lowest mark in the course term as 0 and its highest as 1.
    `"above-mean"` scores a mark above its mean as 1 and any other as 0, as the CSPS paper does."""
    missing_codes: tuple[str, ...] = ()
    """Scores that mean no response, such as `[9, 99, "skip"]`."""
    outcomes: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(default_factory=dict)
    """Words or codes and their scores from 0 to 1, such as `{ partial = 0.5 }`."""
    overlaps: Literal["corrections", "attempts", "classes"] | None = None
    """What it means when two files have the same student and exercise, with no id or time to compare:
    `"corrections"` if the later file replaces the score, `"attempts"` if both count, or `"classes"` if the
    students are different people with the same number."""
    corrections: tuple[str, ...] = ()
    """The files whose scores win where exports disagree, such as `["regrade-*.csv"]`. A later entry wins
    over an earlier one. Among the files of one pattern, the name that sorts last wins."""
    retries: Literal["keep", "drop"] | None = None
    """Whether to `"keep"` or `"drop"` further tries at a problem. By default a long table's are dropped if
    students try again only after a wrong answer. Setting `matrix.repeats` to `"last"` or `"best"` keeps
    them."""
    transcript: bool = False
    """Read a registrar's `student, course, term, grade` as one log, whose skills are the courses."""
    term_order: tuple[str, ...] = ()
    """A transcript's terms from first to last. A run asks for it when their names do not tell."""
    pass_grade: str | None = None
    """A transcript's lowest passing grade, such as `"C"` or `60`. By default any above F, or half marks."""
    leading_zeros: Literal["keep", "ignore"] | None = None
    """`"keep"` if the ids `007` and `7` are two students, or `"ignore"` if they are one. A run asks when one
    file seems to have lost its zeros."""
    date_order: DateOrder | None = None
    """How to read a date such as 01/02/24: `"day-first"`, `"month-first"` or `"year-first"`. A run asks for
    it when the source does not settle the choice."""
    time_zone: TimeZone = "UTC"
    """The zone of the calendar's dates, and of times that name none."""
    skill_separator: str | None = Field(default=None, min_length=1)
    """What separates several skills in one cell, such as `";"`. `~~` always does, so set `"~~"` if your
    skills' names must not be split at anything else."""
    untagged: tuple[str, ...] = (
        *("untagged", "not tagged", "no skill", "noskill", "no_skill", "none", "(none)", "unknown"),
        *("unassigned", "uncategorized", "tbd", "n/a", "null", "?", "--", "-1"),
    )
    """Placeholders that are not skills, in any letter case."""
    match_case: bool = False
    """Keep skills, courses and terms apart when they differ only in letter case, spacing or the like.
    Otherwise each takes its commonest spelling."""
    encoding: str | None = None
    """The encoding of text files, such as `"cp1251"`, where the one that is detected is wrong."""
    max_bad_share: float = Field(default=0.01, ge=0, le=1)
    """The share of a file's rows that may be unreadable. Past it, the run stops."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            return name and codecs.lookup(name).name
        except LookupError:
            raise ValueError(f"{name!r} is not an encoding; write one such as cp1251") from None
