"""Reading one source into its cache entry."""

import logging
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pydantic import TypeAdapter

from prereqflow.digests import code_digest, file_code_digest, value_digest
from prereqflow.errors import TransientError
from prereqflow.locations import Location
from prereqflow.pipeline.cache import Entry
from prereqflow.pipeline.run import Run, Source
from prereqflow.sources import Ingested, find_logs, fingerprint, ingest
from prereqflow.sources.buckets import find_objects
from prereqflow.sources.files import signature
from prereqflow.sources.partial import Remembered, read_all, read_changed
from prereqflow.sources.pieces import Pieces, list_pieces
from prereqflow.store.current import CourseTerm
from prereqflow.store.versions import version_numbers

_RESULT = "ingested.json"
_DATED = TypeAdapter(tuple[date, Remembered])
# Fingerprints that were taken to see whether a flow is needed, for that flow. Each costs the database a scan.
_listed: dict[str, Pieces] = {}


def wait_until_still(source: Source, seconds: float) -> None:
    """Wait out what is left of `seconds` since the last write, and raise if there was another meanwhile.

    An export that is cut at a line end would pass for a whole one.
    """
    if not source.settings.paths:
        return

    def times() -> dict[Location, float]:
        objects = {p: facts["LastModified"].timestamp() for p, facts in find_objects(source.settings).items()}
        return dict([*objects.items(), *((p, p.stat().st_mtime) for p in find_logs(source.settings))])

    before = times()
    age = min(abs(time.time() - modified) for modified in before.values())
    if age < seconds:
        time.sleep(seconds - age)
        if before != times():
            raise _still_being_written(source)


@dataclass(frozen=True)
class State:
    """A source tonight, beside its cache entry."""

    entry: Entry
    pieces: Pieces | None  # None if it must be read to tell what has changed
    files: str | None  # their fingerprint
    stored: Remembered | None  # in the entry
    maybe_over: set[CourseTerm]  # terms that are waiting, and were last read on an earlier day

    @property
    def is_current(self) -> bool:
        return bool(
            self.stored and self.pieces and self.stored.is_current(self.pieces) and not self.maybe_over
        )

    @property
    def aside(self) -> Path:
        """Where the entry waits while the next is made from it."""
        return self.entry.root / "earlier"


def look_at(run: Run, source: Source, secret: Callable[[str], str]) -> State:
    """Only one entry is kept, since an older one may hold a removed student."""
    root, settings = run.private.source_folder(source.key), source.settings
    code = code_digest("sources.partial"), file_code_digest("pipeline/reading.py")
    key = value_digest(root, settings.q_matrix and signature(settings.q_matrix), settings, code)
    entry, files = Entry(root, "ingest", key, kept=1), fingerprint(settings)
    root.mkdir(mode=0o700, exist_ok=True)
    pieces = _listed.pop(key, None) or list_pieces(settings, root, secret)
    if run.refresh or not entry.is_intact():
        return State(entry, pieces, files, None, set())
    read_on, stored = _load(entry.folder)
    # The date decides only whether a term is over, and that matters only until its first version.
    running = {(steps.course, steps.term) for steps in stored.ingested.terms if steps.in_progress}
    waiting = (names for names in running if not version_numbers(run.settings.out, *names))
    return State(entry, pieces, files, stored, set() if read_on == date.today() else set(waiting))


def unchanged(run: Run, source: Source, secret: Callable[[str], str]) -> Ingested | None:
    """What the source holds, if that is known without reading it."""
    wait_until_still(source, run.settle_seconds)
    state = look_at(run, source, secret)
    if source.settings.query and state.pieces:
        _listed[state.entry.key] = state.pieces
    return state.stored.ingested if state.stored and state.is_current else None


def forget_fingerprints() -> None:
    _listed.clear()


@contextmanager
def replacing(state: State) -> Iterator[None]:
    """Around the writing of the entry. After a fault that may pass, the old one is put back."""
    shutil.rmtree(state.aside, ignore_errors=True)
    if state.stored and not state.is_current:
        state.entry.folder.rename(state.aside)
    try:
        yield
    except TransientError:
        if state.aside.exists():
            shutil.rmtree(state.entry.folder, ignore_errors=True)
            state.aside.rename(state.entry.folder)
        raise
    finally:
        shutil.rmtree(state.aside, ignore_errors=True)


def read_source(source: Source, state: State, secret: Callable[[str], str]) -> str:
    settings, folder = source.settings, state.entry.folder
    if state.pieces is None:
        read = Remembered(ingest(settings, folder, secret=secret), {}, {})
    elif state.stored and state.aside.exists():
        read = read_changed(settings, state.pieces, folder, state.stored, state.aside, state.maybe_over)
    else:
        read = read_all(settings, state.pieces, folder)
    if fingerprint(settings) != state.files:
        raise _still_being_written(source)
    (folder / _RESULT).write_bytes(_DATED.dump_json((date.today(), read)))
    return summary(source, read.ingested)


def summary(source: Source, ingested: Ingested) -> str:
    rows = sum(term.rows for term in ingested.terms) + sum(ingested.rows_left_out.values())
    terms = f" in {len(ingested.terms):,} course terms" if len(ingested.terms) > 1 else ""
    return f"{source.label}: {rows:,} rows{terms}"


def notes(source: Source, ingested: Ingested) -> Iterator[tuple[str, str, int]]:
    """What every run says about a source: the stage, the line and its level."""
    if ingested.description:
        yield "reading", f"{source.label}: {ingested.description}", logging.INFO
    for reason, rows in ingested.rows_left_out.items():
        yield "ingest", f"{source.label}: {rows:,} rows are in no course term: {reason}", logging.WARNING


def load_ingested(folder: Path) -> Ingested:
    return _load(folder)[1].ingested


def _load(folder: Path) -> tuple[date, Remembered]:
    return _DATED.validate_json((folder / _RESULT).read_bytes())


def _still_being_written(source: Source) -> TransientError:
    return TransientError(f"{source.label} is still being written; run again once it is whole")
