"""A source to a steps file for each course term."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path
from zoneinfo import ZoneInfo

import duckdb

from prereqflow import db
from prereqflow.digests import value_digest
from prereqflow.errors import DataError, PrereqflowError, TooLittleData, TransientError, UsageError
from prereqflow.settings.reading import SKILL_LEVELS
from prereqflow.settings.source import SourceSettings
from prereqflow.sources import buckets, rejects
from prereqflow.sources.columns import choose_model
from prereqflow.sources.describe import columns_read, describe, skills_advice
from prereqflow.sources.files import find_logs, signature
from prereqflow.sources.logs import Log, combined, open_logs
from prereqflow.sources.q_matrix import read_q_matrix
from prereqflow.sources.reading import CourseTerm, Reading, read
from prereqflow.sources.rejects import Count
from prereqflow.sources.terms import Input, TermSteps, measure_steps
from prereqflow.sources.work import Work

# Without a calendar, a term is taken to be over once its log has been silent for this long.
_SILENCE = timedelta(days=30)


@dataclass(frozen=True)
class Ingested:
    """Everything that one source holds."""

    terms: list[TermSteps]
    # Rows that belong to no course term, by reason.
    rows_left_out: dict[str, int]
    # Course terms that a refused file or an open question stops, as (course, term, why). Not in `terms`.
    refused: list[tuple[str, str, str]] = field(default_factory=list)
    columns: str = ""  # those that were read of its largest log, in words

    @property
    def description(self) -> str:
        """How it was read, in a line."""
        return describe(self.columns, self.terms) if self.terms else ""


def ingest(
    source: SourceSettings,
    folder: Path,
    *,
    secret: Callable[[str], str] | None = None,
    files: Sequence[Path] | None = None,
    reader: Callable[[Work], Reading] | None = None,
) -> Ingested:
    """Fill an empty private folder. `secret` gives the value of a Prefect Secret block by its name.

    To read a part of the source, give its local `files`, and a `reader` that wraps `reading.read`.
    """
    paths = find_logs(source) if files is None else list(files)
    with _unchanged([*paths, *filter(None, [source.q_matrix])]), _scratch(folder) as scratch:
        q_matrix = read_q_matrix(source)
        copies = buckets.download(buckets.find_objects(source), scratch) if files is None else []
        logs = open_logs([*paths, *copies], source, q_matrix, scratch, secret)
        _require_skills([] if q_matrix else logs, source.skills_from)
        with db.workspace(scratch / "work", reads=paths) as connection:
            work = Work(connection, logs, q_matrix, source, scratch)
            return _ingest(work, (reader or read)(work))


def _require_skills(logs: list[Log], skills_from: str | None) -> None:
    for log in logs:
        has_units = log.roles.levels or "hierarchy" in log.roles.columns
        if skills_from == "unit" and not has_units:
            raise UsageError(f"{log.table.name} names no units; {skills_advice(log, len(logs))}")
        if skills_from not in SKILL_LEVELS and not log.roles.names_skills:
            choose_model(log.table.name, log.roles.kc_models, None)  # Asks for one, if there are several.
            raise UsageError(f"{log.table.name} names no skills; {skills_advice(log, len(logs))}")


@contextmanager
def _unchanged(paths: list[Path]) -> Iterator[None]:
    before = list(map(signature, paths))
    try:
        yield
    finally:
        # Checked after a failure too, since a file that is half written looks cut off.
        for path, old in zip(paths, before, strict=True):
            if signature(path) != old:
                raise TransientError(
                    f"{path.name} changed while it was read; run again once it is written"
                ) from None


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.absolute()) as scratch:
            yield Path(scratch)
    except (OSError, duckdb.IOException) as error:
        # What cannot be read is refused where it is opened.
        reason = getattr(error, "strerror", None) or error
        raise PrereqflowError(f"cannot write to the private folder {folder}: {reason}") from None


def _ingest(work: Work, reading: Reading) -> Ingested:
    if stake := reading.dates_decide:
        raise DataError(
            f"the dates in {work.name()} could be day-first or month-first, and that decides {stake}; "
            'set date_order = "day-first" or "month-first"'
        )
    refused, by_term = _refused(work, reading), defaultdict[int | None, list[Count]](list)
    for count in reading.counts:
        by_term[count.term_id if count.term_id in reading.terms else None].append(count)
    unplaced = rejects.by_reason(by_term[None])
    if not reading.terms:
        reasons = ", ".join(f"{rows:,} rows {reason}" for reason, rows in unplaced.items())
        if unplaced.keys() & rejects.IN_NO_TERM:
            raise DataError(f"no row of {work.name()} is in a term ({reasons}); check the calendar")
        raise TooLittleData("the source holds no rows")
    if len(reading.terms) > 1:  # Sorted, so that reading one course term skips the rest.
        work.run("create table sorted as from steps order by term_id")
        work.run("create or replace view steps as from sorted")
    wanted = sorted((name, number) for number, name in reading.terms.items() if name not in refused)
    terms = [_write(work, reading, number, by_term[number]) for _, number in wanted]
    stopped = [(*name, why) for name, why in sorted(refused.items())]
    return Ingested(terms, dict(unplaced), stopped, columns_read(work.logs[0]))


def _write(work: Work, reading: Reading, number: int, counts: list[Count]) -> TermSteps:
    name, source = reading.terms[number], work.source
    path = work.scratch.parent / f"{value_digest(name)[:32]}.parquet"
    if len(reading.terms) > 1 or reading.merged_away or any(count.reason for count in reading.counts):
        work.run(f"copy (from steps where term_id = {number}) to {db.literal(path)}")
    else:
        (work.scratch / "staged.parquet").replace(path)
    inputs, left_out = [], Counter(reading.merged_away.get(number)) + rejects.by_reason(counts)
    for file, group in groupby(counts, key=lambda count: count.file):
        log, label = work.logs[file], "query rows" if source.query else work.name(file)
        inputs.append(Input(label, log.roles.format.name, log.sha256, sum(count.rows for count in group)))
    inputs += [Input("query text", "sql", value_digest(source.query), 0)] if source.query else []
    now = datetime.now(ZoneInfo(source.time_zone)).replace(tzinfo=None)
    facts, latest = (
        measure_steps(work.connection, path, reading.pass_mark),
        [count.latest for count in counts if count.latest],
    )
    facts["in_progress"] = now - max(latest) < _SILENCE if latest else None
    if reading.dates_decide is not None:  # Its days read two ways.
        facts |= dict.fromkeys(["start", "end", "in_progress"])
    if days := [day for one in source.calendar if one.term == name[1] for day in (one.start, one.end)]:
        facts |= {"start": min(days), "end": max(days), "in_progress": now.date() <= max(days)}
    facts |= {"inputs": sorted(inputs), "rows": sum(count.rows for count in counts)}
    return TermSteps(*name, **facts, rows_left_out=dict(left_out), match_case=source.match_case)


def _refused(work: Work, reading: Reading) -> dict[CourseTerm, str]:
    """The course terms to stop. The source fails if that is all of them, or if it is not known which."""
    path, refused, is_known = work.scratch.parent / "rejected.csv", dict(reading.questions), True
    if any(count.is_bad for count in reading.counts):
        rejects.keep_rejects(work, path)
    for file, group in groupby(reading.counts, key=lambda count: count.file):
        if why := rejects.refusal(work.name(file), counts := list(group), work.source.max_bad_share, path):
            # The cells of a broken line may be any column's, and so its term any of the file's, or another.
            fed = {(c.course, c.term or "") for c in counts if (c.is_bad or not c.reason) and not c.is_broken}
            is_clear = len(fed) == 1 or (len(fed) > 1 and not any(count.is_broken for count in counts))
            is_known &= is_clear and all(term for _, term in fed)
            refused = dict.fromkeys(fed or [("", str(file))], why) | refused
    if refused and not (is_known and set(reading.terms.values()) - refused.keys()):
        raise combined(refused.values(), [log.table.name for log in work.logs])
    return refused
