"""What a log holds, for someone who has not chosen a KC model, a Q-matrix or a scale yet."""

import tempfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from prereqflow import db
from prereqflow.errors import DataError
from prereqflow.settings.reading import ReadSettings
from prereqflow.settings.source import SourceSettings
from prereqflow.sources import columns as header
from prereqflow.sources import rejects
from prereqflow.sources.formats import LONG
from prereqflow.sources.logs import Log, open_logs
from prereqflow.sources.q_matrix import COLUMNS, QMatrix, is_q_matrix, read_q_matrix
from prereqflow.sources.reading import read
from prereqflow.sources.scales import lack_a_scale
from prereqflow.sources.suggest import as_mapping, suggest_columns
from prereqflow.sources.table import NoTable, Table, read_first
from prereqflow.sources.work import Work


@dataclass(frozen=True)
class Survey:
    """Counts and names, and nothing about any one student. docs/inputs.md describes them."""

    name: str
    format: str
    rows: int
    kc_models: list[str]
    students: int = 0
    problems: int = 0
    exercises: int = 0
    steps: int = 0
    correct_first_attempts: int | None = 0
    mean_score: float | None = None
    ordered: bool = False
    kc_model: str | None = None
    skills: int | None = None
    tagged_steps: int | None = None
    courses: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)
    first_day: str | None = None
    last_day: str | None = None
    ambiguous_dates: bool = False
    unscaled_scores: tuple[float, float] | None = None
    scales: list[dict[str, Any]] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    rows_left_out: dict[str, int] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    parts: list["Survey"] = field(default_factory=list)

    @property
    def is_log(self) -> bool:
        return self.format not in ("q-matrix", "datashop-kc-model")


def survey(source: SourceSettings) -> Survey:
    """Count what is in a source's query or first file. Bad rows are counted, however many they are."""
    source = source.model_copy(update={"course": source.query and source.course, "calendar": ()})
    q_matrix = read_q_matrix(source)
    with tempfile.TemporaryDirectory(prefix="prereqflow-") as scratch:
        try:
            logs = open_logs(source.paths[:1], source, q_matrix, Path(scratch))
        except NoTable:
            with suppress(NoTable, IndexError):  # A query has no path.
                return read_first(source.paths[0], header.keys_of(COLUMNS), _survey_q_matrix, source.encoding)
            raise
        parts = [_survey([log], q_matrix, source, Path(scratch)) for log in logs if logs[1:]]
        whole = _survey(logs, q_matrix, source, Path(scratch))
    return replace(whole, name=source.paths[0].name if source.paths else whole.name, parts=parts)


def suggest_mapping(path: Path, q_matrix: Path | None) -> dict[str, str]:
    """The required columns that a table lacks by name, each with the one that it must be, or else "..."."""
    tags = read_q_matrix(ReadSettings(q_matrix=q_matrix))

    def suggest(table: Table) -> dict[str, str]:
        if tags and sum(bool(tags.find(heading)) for heading in table.header) > 1:
            return {"student": "..."}  # A gradebook.
        return as_mapping(suggest_columns(table, header.find_columns(table, LONG.columns), tags))

    return read_first(path, header.keys_of(LONG.columns), suggest, None)


def _survey_q_matrix(table: Table) -> Survey:
    if not is_q_matrix(table):
        raise NoTable(f"{table.name} is not a Q-matrix")
    models = list(header.bracketed(table, "kc"))
    return Survey(table.name, "datashop-kc-model" if models else "q-matrix", len(table.whole_rows), models)


def _survey(logs: list[Log], q_matrix: QMatrix | None, source: SourceSettings, scratch: Path) -> Survey:
    has_skills = q_matrix or source.skills_from or all(log.roles.names_skills for log in logs)
    unknown: dict[str, Any] = {} if has_skills else {"skills": None, "tagged_steps": None}
    with db.workspace(scratch / "work", reads=source.paths[:1]) as connection:
        reading = read(Work(connection, logs, q_matrix, source, scratch), any_scale=True)
        result = connection.sql(db.query("staging/survey"))
        figures = dict(zip(result.columns, result.fetchall()[0], strict=True))
        figures["ordered"] = connection.sql(db.query("steps/measures", steps="steps")).fetchall()[0][-1]
    if cut := [count for count in reading.counts if count.reason == rejects.CUT_OFF]:
        raise DataError(rejects.refusal(logs[cut[0].file].table.name, cut, 1, Path()))
    scales, by_rule = [one for found in reading.scales.values() for one in found], defaultdict(set)
    if lack_a_scale(scales):
        span = min(one.lowest for one in scales), max(one.highest for one in scales)
        unknown |= {"correct_first_attempts": None, "mean_score": None, "unscaled_scores": span}
    for one in scales:
        by_rule[one.decided_by, one.full_mark or 0].add(one.problem)
    left_out = rejects.by_reason(reading.counts)
    del left_out[rejects.NOT_GRADED]
    table, roles = logs[0].table, logs[0].roles
    return Survey(
        name=table.name,
        format=", ".join(dict.fromkeys(log.roles.format.name for log in logs)),
        rows=sum(count.rows for count in reading.counts),
        kc_models=list(dict.fromkeys(model for log in logs for model in log.roles.kc_models)),
        kc_model=roles.kc_model,
        ambiguous_dates=reading.dates_decide is not None,
        scales=[
            {"decided_by": rule, "full_mark": mark or None, "exercises": sorted(names)}
            for (rule, mark), names in sorted(by_rule.items())
        ],
        questions=sorted(set(reading.questions.values())),
        rows_left_out=dict(left_out),
        columns=logs[0].headings,
        **figures | unknown,
    )
