"""The shape of advice, which the report, the terminal and JSON all show."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from prereqflow.results.lookup import Row
from prereqflow.text import chance, percent


@dataclass(frozen=True)
class Listing:
    """The evidence for an answer. Each row has a value for each of `columns`, which maps it to a heading."""

    title: str
    columns: dict[str, str]
    rows: list[Row]

    def __post_init__(self) -> None:
        self.rows[:] = [{column: row[column] for column in self.columns} for row in self.rows]

    def cells(self, row: Row) -> list[str]:
        return [
            _FORMATS.get(column, str)(row[column]) if row[column] is not None else ""
            for column in self.columns
        ]


@dataclass(frozen=True)
class Answer:
    key: str
    question: str
    answer: str
    listings: list[Listing] = field(default_factory=list)


@dataclass(frozen=True)
class ToDo:
    action: str
    why: str  # with how sure that is
    evidence: str  # the key of the answer that holds it, or "changes"


_BARS = "▁▂▃▄▅▆▇█"
_FORMATS: dict[str, Callable[[Any], str]] = {
    "confidence": chance,
    **dict.fromkeys(
        [
            "met_skill_first",
            "weak_share",
            "mean_score",
            "earlier_score",
            "score_if_backwards",
            "score_if_in_order",
            "pass_rate",
            "adjusted_pass_rate",
        ],
        percent,
    ),
    **dict.fromkeys(["fit", "suggested_fit", "discrimination"], "{:.2f}".format),
    "margin": lambda share: f"±{100 * share:.0f}",
    "change": lambda share: f"{round(100 * share):+d}",
    "curve": lambda rates: "".join(_BARS[min(int(rate * len(_BARS)), len(_BARS) - 1)] for rate in rates),
    "gain": "{:.1%}".format,
    **dict.fromkeys(["students", "weak_students"], "{:,.0f}".format),
}
