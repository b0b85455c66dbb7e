"""What a file holds, for someone who has not chosen a KC model, a Q-matrix or a scale yet."""

import tempfile
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from prereqflow import db
from prereqflow.readers import header, parquet
from prereqflow.readers.formats import WIDE
from prereqflow.readers.q_matrix import COLUMNS, is_q_matrix, read_q_matrix
from prereqflow.readers.scores import UnknownScale
from prereqflow.readers.small import read_first, whole_rows
from prereqflow.readers.stage import Log, find_logs, stage_log, with_skills
from prereqflow.readers.staged import Staged
from prereqflow.readers.table import NoTable, Table
from prereqflow.settings.reading import ReadSettings


@dataclass(frozen=True)
class Survey:
    """Counts and names, and nothing about any one student."""

    name: str
    format: str
    rows: int
    kc_models: list[str]
    students: int = 0
    problems: int = 0
    # Graded ones, after transactions and the rows of a multi-skill response are rolled up.
    steps: int = 0
    # None while the scores have no scale.
    correct_first_attempts: int | None = 0
    # These three are None until it is settled where the skills come from.
    kc_model: str | None = None
    skills: int | None = None
    tagged_steps: int | None = None
    courses: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)
    first_day: str | None = None
    last_day: str | None = None
    ambiguous_dates: bool = False
    # The lowest and highest score, where they need a scale.
    unscaled_scores: tuple[float, float] | None = None
    rows_left_out: dict[str, int] = field(default_factory=dict)
    # Our column names, and the file's that are read as them.
    columns: dict[str, str] = field(default_factory=dict)
    # The logs of an archive or a workbook that holds several.
    parts: list["Survey"] = field(default_factory=list)

    @property
    def is_log(self) -> bool:
        return self.format not in ("q-matrix", "datashop-kc-model")


def survey_file(path: Path, settings: ReadSettings) -> Survey:
    """Count what is in a log, or in a Q-matrix. Bad rows are counted, however many they are."""
    settings = settings.model_copy(update={"max_bad_share": 1.0})
    q_matrix = read_q_matrix(settings.q_matrix, settings) if settings.q_matrix else None
    with tempfile.TemporaryDirectory(prefix="prereqflow-") as scratch:
        folder = Path(scratch)
        try:
            logs = find_logs(path, path.name, settings, q_matrix, folder)
        except NoTable as refusal:
            try:
                return read_first(path, header.keys_of(COLUMNS), _survey_q_matrix, settings.encoding)
            except NoTable:
                raise refusal from None
        staged, parts = zip(
            *(_survey_log(log, settings, folder / f"{n}.parquet") for n, log in enumerate(logs)), strict=True
        )
        return parts[0] if len(parts) == 1 else _combined(path.name, list(staged), list(parts))


def _survey_q_matrix(table: Table) -> Survey:
    if not is_q_matrix(table):
        raise NoTable(f"{table.name} is not a Q-matrix")
    models = list(header.bracketed(table, "kc"))
    kind = "datashop-kc-model" if models else "q-matrix"
    return Survey(table.name, kind, sum(1 for _ in whole_rows(table)), models)


def _survey_log(log: Log, settings: ReadSettings, target: Path) -> tuple[Staged, Survey]:
    layout, unscaled = log.layout, None
    has_skills = bool(settings.q_matrix or settings.kc_model or layout.has_skill_column)
    has_skills |= len(header.real_models(layout.kc_models)) == 1
    log = with_skills(log, settings) if has_skills else log
    try:
        staged = stage_log(log, settings, target)
    except UnknownScale as error:
        unscaled = error.score_range
        staged = stage_log(log, settings.model_copy(update={"score_scale": "range"}), target)
    survey = _count(staged.name, [staged], has_skills=has_skills, is_scaled=not unscaled)
    columns = {
        column: header.in_words(list(dict.fromkeys(log.table.header[place] for place in places)), 3)
        for column, places in log.layout.columns.items()
    }
    if layout.format is WIDE:
        columns["exercise"] = columns.pop("score")
    return staged, replace(
        survey, kc_models=list(layout.kc_models), unscaled_scores=unscaled, columns=columns
    )


def _combined(name: str, staged: list[Staged], parts: list[Survey]) -> Survey:
    unscaled = next((part.unscaled_scores for part in parts if part.unscaled_scores), None)
    has_skills = all(part.skills is not None for part in parts)
    models = list(dict.fromkeys(model for part in parts for model in part.kc_models))
    survey = _count(name, staged, has_skills=has_skills, is_scaled=not unscaled)
    return replace(survey, kc_models=models, unscaled_scores=unscaled, parts=parts)


def _count(name: str, logs: list[Staged], *, has_skills: bool, is_scaled: bool) -> Survey:
    scans = [f"from {parquet.scan(log.path)}" for log in logs]
    steps = [
        f"(with staged as ({scan}) from ({db.query('steps/roll_up', grain=log.grain)}))"
        for scan, log in zip(scans, logs, strict=True)
    ]
    with db.connect(spill=logs[0].path.with_name("spill")) as connection:
        connection.execute(f"create view staged_rows as {' union all '.join(scans)}")
        connection.execute(f"create view steps as {' union all '.join(steps)}")
        result = connection.sql(db.query("staging/survey"))
        counts = dict(zip(result.columns, result.fetchall()[0], strict=True))
    if not has_skills:
        counts |= {"skills": None, "tagged_steps": None}
    if not is_scaled:
        counts["correct_first_attempts"] = None
    return Survey(
        name=name,
        format=", ".join(dict.fromkeys(log.format for log in logs)),
        rows=sum(log.rows for log in logs),
        kc_models=[],
        kc_model=logs[0].kc_model,
        rows_left_out=dict(sum((Counter(log.rows_left_out) for log in logs), Counter[str]())),
        **counts,
    )
