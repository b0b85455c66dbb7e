"""A prerequisite graph, and the columns of its published tables."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa

from prereqflow.methods.interface import Evidence

if TYPE_CHECKING:
    import networkx as nx

__all__ = ["Evidence", "Graph"]

# A figure that rests on fewer students than this is published as null.
MIN_STUDENTS_SHOWN = 10


class Verdict(StrEnum):
    PREREQUISITE = "prerequisite"
    IMPLIED = "implied by a path"
    RELATED = "related without a direction"
    INDISTINGUISHABLE = "indistinguishable"
    NO_EVIDENCE = "no evidence"
    TOO_LITTLE_DATA = "too little data"
    REQUIRED = "required"
    FORBIDDEN = "forbidden"


class LinkVerdict(StrEnum):
    """Of a link of the route."""

    EDGE = "edge"
    NO_CARRY_OVER = "no carry-over"
    UNDECIDED = "undecided"


class SkillFlag(StrEnum):
    """What a skill's learning curve shows."""

    NO_GAIN = "little gain from practice"
    KNOWN = "known at the start"


class LinkStatus(StrEnum):
    """Of a link of the course's own map."""

    CONFIRMED = "confirmed"
    CONTRADICTED = "contradicted"
    NO_SIGN = "no sign"
    NOT_TESTABLE = "not testable"
    MISSING = "missing from the map"


class Taken(StrEnum):
    """How a student came to the later skill of a link."""

    PREREQUISITE_FIRST = "prerequisite first"
    SKILL_FIRST = "skill first"
    TOGETHER = "together"
    WITHOUT = "without"


class ExerciseFlag(StrEnum):
    REVERSED = "strong students get it wrong"
    MISTAGGED = "mistagged"


class Finding(StrEnum):
    PREREQUISITES = "prerequisites found"
    NONE = "no prerequisites found"
    TOO_THIN = "too thin to tell"


def _schema(*columns: tuple[str, pa.DataType, str]) -> pa.Schema:
    return pa.schema([pa.field(name, kind, metadata={"comment": comment}) for name, kind, comment in columns])


_TEXT, _COUNT, _REAL, _FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()

# Published files put `course`, `term` and `version` before these columns.
SCHEMAS = {
    "edges": _schema(
        ("prerequisite", _TEXT, "The skill that comes first."),
        ("skill", _TEXT, "The skill that needs it."),
        ("evidence", _TEXT, "strong, supported, suggestive, or required by the settings (not evidence)."),
        ("confidence", _REAL, "The chance that the edge is true. Null for csps, eps and required edges."),
        ("method", _TEXT, "The method that the run used."),
        ("direction_from", _TEXT, "order (which is untested), scores or settings. Null before format 3."),
        ("against_teaching_order", _FLAG, "Most students met the skill before its prerequisite."),
        ("q_matrix_artifact", _FLAG, "csps only: it draws this edge from independent skills too."),
        (
            "score_if_weak",
            _REAL,
            "The mean score on the skill of the half who did worse on the prerequisite.",
        ),
        ("score_if_strong", _REAL, "The same of the half who did better. Ability is not set aside."),
    ),
    "pairs": _schema(
        ("skill_a", _TEXT, "The prerequisite where the pair has a direction, else the first by name."),
        ("skill_b", _TEXT, "The other skill."),
        ("verdict", _TEXT, "Why the pair is or is not an edge."),
        ("confidence", _REAL, "The chance that a comes before b, directly or by a path. Null for csps, eps."),
        ("reverse_confidence", _REAL, "The same for b before a."),
        ("students_shared", _COUNT, "Students with responses on both skills."),
        ("exercises_shared", _COUNT, "Exercises tagged with both skills."),
        ("correlation", _REAL, "The skills' correlation in the LGLVM with a learned covariance."),
        ("b_without_a", _REAL, "Of the students who have b, the share who lack a."),
        ("a_without_b", _REAL, "Of the students who have a, the share who lack b."),
        ("csps", _TEXT, "What CSPS says: a_to_b, b_to_a, undirected or none."),
        ("eps", _TEXT, "What EPS says: a_to_b, b_to_a or none."),
        ("a_first_share", _REAL, "The share of students who met a before b. Null without an order."),
        ("against_teaching_order", _FLAG, "The pair has a direction, and most students met b first."),
        (
            "carry_over",
            _REAL,
            "How standing in the skill met first correlates with the other. Null if too rough.",
        ),
        ("carry_over_error", _REAL, "Its standard error."),
        (
            "students_in_order",
            _COUNT,
            "About how many students it rests on: they ended one, then began the other.",
        ),
    ),
    "skills": _schema(
        ("skill", _TEXT, "The skill's name."),
        ("exercises", _COUNT, "Exercises tagged with it."),
        ("students", _COUNT, "Students with a response on it."),
        ("responses", _COUNT, "Responses on its exercises."),
        ("mean_score", _REAL, "The mean of those responses."),
        ("score_spread", _REAL, "How far students differ in it. Over the root of students, it is its error."),
        ("mastery_rate", _REAL, "The estimated share of students who have the skill."),
        ("reliability", _REAL, "From 0 to 1: how well the responses tell who has it."),
        ("well_measured", _FLAG, "False when the skill is too thinly measured to judge."),
        ("weak_share", _REAL, "The estimated share of its students who are weak in it."),
        (
            "ease",
            _REAL,
            "The log-odds that an average student's first attempt is right. Null without an order.",
        ),
        ("ability_loading", _REAL, "How far a standard deviation of general ability moves those log-odds."),
        ("standing_deviation", _REAL, "How far students differ in those log-odds, beyond ability and form."),
        ("learning_rate", _REAL, "The log-odds that a student gains by each doubling of practice."),
        ("learning_rate_error", _REAL, "Its standard error. Both are null where the log cannot tell."),
        ("flag", _TEXT, "little gain from practice, or known at the start. Null unless the log shows it."),
        ("merge_with", _TEXT, "A skill that is probably the same one."),
        (
            "merge_gain",
            _REAL,
            "The share of the two skills' log loss that merging saves on held-out students.",
        ),
        ("split", _FLAG, "True if it is probably two skills, and otherwise null."),
        ("split_gain", _REAL, "The share of its log loss that splitting saves on held-out students."),
    ),
    "route": _schema(
        ("before", _TEXT, "The skill that students came from. That does not make it a prerequisite."),
        ("skill", _TEXT, "The skill that they went on to."),
        ("share", _REAL, "The share of that skill's students who had met the other first."),
        ("verdict", _TEXT, "edge, no carry-over, or undecided."),
        ("students_needed", _COUNT, "If undecided, about how many more must take the two in this order."),
    ),
    "exercises": _schema(
        ("exercise", _TEXT, "The exercise's name."),
        ("students", _COUNT, "Students with a response on it."),
        ("mean_score", _REAL, "The mean of those responses."),
        (
            "fit",
            _REAL,
            "How its scores correlate with other work on its skills. Null where that cannot be told.",
        ),
        ("suggested_skill", _TEXT, "A skill that its tags probably lack. Null where they fit."),
        ("suggested_fit", _REAL, "How its scores correlate with work on that skill."),
        ("ease", _REAL, "The log-odds that an average student is right. Null without an order."),
        ("discrimination", _REAL, "How steeply it follows other work: typically 1. Null if too rough."),
        ("discrimination_error", _REAL, "Its standard error."),
        ("flag", _TEXT, "strong students get it wrong, or mistagged. Null is not a clean bill."),
        ("tag_verdict", _TEXT, "fit, mistagged, or the reason why the log cannot tell."),
        ("split_from", _TEXT, "A skill to split, if the exercise is in its smaller part."),
    ),
    "curves": _schema(
        ("skill", _TEXT, "The skill's name."),
        ("opportunity", _COUNT, "Counts a student's responses on the skill, from 1 to 20."),
        ("students", _COUNT, "About how many students got that far."),
        ("error_rate", _REAL, "One less their mean score there."),
        ("fitted", _REAL, "The error rate expected of all who began the skill, had none of them stopped."),
    ),
    "transitions": _schema(
        ("skill", _TEXT, "The skill that students began."),
        ("before", _TEXT, "The skill that they had just worked on. Empty for all that have no row."),
        ("brief", _FLAG, "Whether that work was a single response."),
        ("students", _COUNT, "About how many students began the skill that way."),
        ("shift", _REAL, "What readiness adds to their log-odds. It is no effect of the skill before."),
        ("shift_error", _REAL, "Its standard error."),
    ),
    "course_map": _schema(
        ("prerequisite", _TEXT, "The skill that comes first."),
        ("skill", _TEXT, "The skill that needs it."),
        ("status", _TEXT, "confirmed, contradicted, no sign, not testable, or missing from the map."),
        ("evidence", _TEXT, "The grade of the evidence behind the status, as in edges. Null without any."),
        ("reason", _TEXT, "Why, in a sentence."),
        ("carry_over", _REAL, "As in pairs."),
        ("low", _REAL, "The low end of its 95% interval."),
        ("high", _REAL, "The high end."),
        ("students", _COUNT, "About how many students it rests on or, without it, who met both skills."),
        ("confidence", _REAL, "The chance that the link is real, given how the map's other links did."),
        ("met_backwards", _REAL, "The share of students who met the skill before its prerequisite."),
        ("followed", _FLAG, "Whether advice follows it: it is not contradicted, and on no cycle."),
    ),
    "link_groups": _schema(
        ("prerequisite", _TEXT, "The skill that comes first."),
        ("skill", _TEXT, "The skill that needs it."),
        ("taken", _TEXT, "prerequisite first, skill first, together, or without the prerequisite."),
        ("grade", _TEXT, "In a transcript, the band of the grade in a prerequisite that was taken first."),
        ("students", _COUNT, "About how many students came to the skill that way."),
        ("mean_score", _REAL, "Their mean score on the skill."),
        ("pass_rate", _REAL, "In a transcript, the share of them who passed it."),
        ("adjusted_pass_rate", _REAL, "The same, were their other grades those of its average student."),
        ("pass_mark", _REAL, "The lowest score that passes."),
    ),
    "q_matrix": _schema(
        ("exercise", _TEXT, "The exercise's name."),
        ("skill", _TEXT, "A skill that it needs."),
    ),
}


@dataclass(frozen=True)
class Graph:
    """One result. Each frame has the columns of its entry in `SCHEMAS`, sorted by name."""

    edges: pd.DataFrame
    pairs: pd.DataFrame
    skills: pd.DataFrame
    q_matrix: pd.DataFrame
    method: str
    finding: Finding
    route: pd.DataFrame = field(default_factory=lambda: empty_table("route"))
    exercises: pd.DataFrame = field(default_factory=lambda: empty_table("exercises"))
    curves: pd.DataFrame = field(default_factory=lambda: empty_table("curves"))
    transitions: pd.DataFrame = field(default_factory=lambda: empty_table("transitions"))
    course_map: pd.DataFrame = field(default_factory=lambda: empty_table("course_map"))
    link_groups: pd.DataFrame = field(default_factory=lambda: empty_table("link_groups"))
    # The verdict on the course's own map as a whole; none without a map.
    map_check: dict[str, Any] = field(default_factory=dict)
    # The figures of the check on held-out students; none for a method that it does not cover.
    check: dict[str, Any] = field(default_factory=dict)
    # Convergence of the fit and the search, as plain JSON values.
    diagnostics: dict[str, Any] = field(default_factory=dict)
    # Sentences that a reader of the graph must see, such as a search that did not converge.
    warnings: tuple[str, ...] = ()

    def to_networkx(self) -> "nx.DiGraph":
        """Skills as nodes and edges from prerequisite to skill, with their columns that are not null."""
        import networkx as nx

        graph = nx.DiGraph(method=self.method)
        for row in self.skills.to_dict("records"):
            graph.add_node(row.pop("skill"), **_present(row))
        for row in self.edges.to_dict("records"):
            graph.add_edge(row.pop("prerequisite"), row.pop("skill"), **_present(row))
        return graph


def empty_table(name: str) -> pd.DataFrame:
    return SCHEMAS[name].empty_table().to_pandas()


def arrow_table(frame: pd.DataFrame, schema: pa.Schema) -> pa.Table:
    """Column by column: `Table.from_pandas` spends most of a small table's time on metadata."""
    return pa.table([pa.array(frame[x.name], x.type, from_pandas=True) for x in schema], schema=schema)


def _present(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if not pd.isna(value)}
