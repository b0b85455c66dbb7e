"""One file in, one staged Parquet file for each log in it out."""

import logging
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb

from prereqflow import db
from prereqflow.errors import DataError, PrereqflowError, UsageError
from prereqflow.readers import header, parquet
from prereqflow.readers.convert import convert
from prereqflow.readers.layout import Layout, find_layout, known_keys
from prereqflow.readers.load import load_by_line, load_regular
from prereqflow.readers.q_matrix import QMatrix, read_q_matrix
from prereqflow.readers.rejects import Rejects, check_share, keep_rejects
from prereqflow.readers.staged import STAGED_COLUMNS, Staged
from prereqflow.readers.table import NoTable, Table, open_table
from prereqflow.readers.text import MISSING
from prereqflow.readers.unpack import is_log_name, unpack
from prereqflow.settings.reading import ReadSettings

__all__ = ["Log", "find_logs", "is_log_name", "stage_file", "stage_log", "with_skills"]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Log:
    """A table that is a log, and how to read it."""

    table: Table
    layout: Layout
    q_matrix: QMatrix | None = None
    kc_model: str | None = None


def stage_file(path: Path, settings: ReadSettings, folder: Path, *, label: str | None = None) -> list[Staged]:
    """Stage each log in a file, which may be an archive or a workbook, into the private folder `folder`.

    Rows that are left out go to `rejected.csv` there, which stays when too many of them raise DataError.
    `label` replaces the file's name in messages.
    """
    q_matrix = read_q_matrix(settings.q_matrix, settings, folder) if settings.q_matrix else None
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        logs = find_logs(path, label or path.name, settings, q_matrix, Path(scratch))
        return [
            stage_log(with_skills(log, settings), settings, folder / f"staged-{number}.parquet")
            for number, log in enumerate(logs)
        ]


def find_logs(
    path: Path, name: str, settings: ReadSettings, q_matrix: QMatrix | None, folder: Path
) -> list[Log]:
    """The logs in a file. Beside one, a sheet of notes or the KDD Cup's submission form is passed over."""
    logs, refusals, known = [], [], known_keys(settings, q_matrix)
    for part in unpack(path, name, folder):
        try:
            table = open_table(part, known, settings.encoding)
            layout = find_layout(table, settings, q_matrix)
            if not table.sample:
                raise NoTable(f"{table.name} has a header but no rows")
            logs.append(Log(table, layout, q_matrix))
        except NoTable as refusal:
            refusals.append((part.name, str(refusal)))
    if not logs:
        raise NoTable("\n".join(reason for _, reason in refusals))
    for skipped, _ in refusals:
        logger.warning("%s holds no log, so it is not read", skipped)
    return logs


def stage_log(log: Log, settings: ReadSettings, target: Path) -> Staged:
    """Write one log to `target`, and its rejected rows beside it."""
    table = log.table
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        try:
            with db.connect(spill=Path(scratch) / "spill") as connection:
                kept, rejects = _write(connection, log, settings, Path(scratch), target)
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            raise PrereqflowError(f"{table.name} could not be staged: {error}") from None
        except (duckdb.BinderException, duckdb.CatalogException, duckdb.ParserException):
            raise  # A fault in our SQL, not in the file.
        except duckdb.Error as error:
            # DuckDB's other messages may quote a row.
            raise DataError(f"{table.name} is damaged ({type(error).__name__}); export it again") from None
    left_out = {reason: len(lines) for reason, lines in sorted(rejects.items())}
    rows, rejected = kept + sum(left_out.values()), target.with_name("rejected.csv")
    if rejects:
        keep_rejects(table, rejects, rejected)
        check_share(table.name, rejects, rows, settings.max_bad_share, rejected)
    kind = log.layout.format
    return Staged(target, kind.name, kind.grain, rows, left_out, log.kc_model, table.name)


def _write(
    connection: duckdb.DuckDBPyConnection, log: Log, settings: ReadSettings, scratch: Path, target: Path
) -> tuple[int, Rejects]:
    connection.execute(f"set timezone = {db.literal(settings.time_zone)}")
    connection.execute(db.query("staging/macros", missing=", ".join(map(db.literal, MISSING))))
    columns = ", ".join(f'"{name}"::{kind} as "{name}"' for name, kind in STAGED_COLUMNS.items())
    good_rows = f"select {columns} from checked_rows where fault is null"

    def write_good_rows() -> tuple[int, bool]:
        convert(connection, log.table, log.layout, log.q_matrix, settings)
        kept = parquet.write(connection, good_rows, target)
        return kept, [(kept,)] == connection.execute("select count(*) from source_rows").fetchall()

    if load_regular(connection, log.table, log.layout, scratch):
        kept, are_all = write_good_rows()
        if are_all:
            return kept, {}
    rejects = load_by_line(connection, log.table, log.layout, scratch)
    kept, are_all = write_good_rows()
    if not are_all:
        rejects |= connection.execute(db.query("staging/faults")).fetchall()
    return kept, rejects


def with_skills(log: Log, settings: ReadSettings) -> Log:
    """Settle where the log's skills come from: the Q-matrix, a KC model or a column."""
    layout, name = log.layout, log.table.name
    if q_matrix := log.q_matrix:
        if "hierarchy" not in layout.columns and not layout.levels:
            q_matrix = q_matrix.without_hierarchy()
        return replace(log, q_matrix=q_matrix, kc_model=q_matrix.kc_model)
    if settings.kc_model is None and layout.has_skill_column:
        return log
    model = header.choose_model(name, layout.kc_models, settings.kc_model)
    if model is None:
        raise UsageError(f"{name} names no skills; give a Q-matrix with --q-matrix, or map a skill column")
    columns = layout.columns | {"skill": layout.kc_models[model]}
    return replace(log, layout=replace(layout, columns=columns), kc_model=model)
