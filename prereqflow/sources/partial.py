"""Reading only the pieces of a source that feed a changed course term, with the result of reading them all.

How a cell is read is decided for the whole source: which spelling of a skill wins, say. So each piece's
distinct cells are remembered, and take part in those decisions when the piece is not read. If a decision then
differs from the one that the other course terms were read with, everything is read.
"""

import json
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from prereqflow.digests import value_digest
from prereqflow.errors import DataError, UsageError
from prereqflow.settings.source import SourceSettings
from prereqflow.sources.pieces import Fetched, Pieces
from prereqflow.sources.reading import CourseTerm, Reading, read
from prereqflow.sources.source import Ingested, ingest
from prereqflow.sources.terms import TermSteps
from prereqflow.sources.work import Work


@dataclass(frozen=True)
class Piece:
    fingerprint: str
    # Its rows, by course, term and reason to leave them out.
    rows: list[tuple[str, str | None, str | None, int]] = field(default_factory=list)
    # How often each cell occurs, by what `Work.distinct` was asked.
    cells: dict[str, dict[str, int]] = field(default_factory=dict)

    @property
    def terms(self) -> set[CourseTerm]:
        return {(course, term) for course, term, _, _ in self.rows if term}


@dataclass(frozen=True)
class Remembered:
    """A source as it was read."""

    ingested: Ingested
    pieces: dict[str, Piece]
    # What each kind of cell was taken to mean, and what else was decided.
    meanings: dict[str, dict[str, str]]

    def is_current(self, pieces: Pieces) -> bool:
        return pieces.fingerprints == {name: piece.fingerprint for name, piece in self.pieces.items()}


def read_all(source: SourceSettings, pieces: Pieces, folder: Path) -> Remembered:
    return _named_by_content(source, _read(source, pieces, None, [], folder))


def read_changed(
    source: SourceSettings,
    pieces: Pieces,
    folder: Path,
    earlier: Remembered,
    earlier_folder: Path,
    also: Collection[CourseTerm] = (),
) -> Remembered:
    """`earlier_folder` has the earlier files of steps. The course terms in `also` are read in any case."""
    # A transcript's terms are ranked over the whole source.
    if not (earlier.ingested.refused or source.transcript):
        # Whether a piece is refused, or a question asked, may depend on the others.
        with suppress(DataError, UsageError):
            if whole := _read_part(source, pieces, folder, earlier, earlier_folder, set(also)):
                return _named_by_content(source, whole)
        _empty(folder)
    return read_all(source, pieces, folder)


def _read_part(
    source: SourceSettings,
    pieces: Pieces,
    folder: Path,
    earlier: Remembered,
    earlier_folder: Path,
    stale: set[CourseTerm],
) -> Remembered | None:
    listed = pieces.fingerprints
    same = {name: piece for name, piece in earlier.pieces.items() if listed.get(name) == piece.fingerprint}
    stale = stale.union(*(piece.terms for name, piece in earlier.pieces.items() if name not in same))
    # What a new piece feeds is known only once it is read, and the rest of those course terms is needed too.
    while True:
        unread = {name: piece for name, piece in same.items() if not piece.terms & stale}
        if not unread:
            return None
        # Where pieces have only gone, one is read all the same, to take the decisions again.
        if unread.keys() == listed.keys():
            del unread[min(unread, key=lambda name: sum(row[-1] for row in unread[name].rows))]
        part = _read(source, pieces, listed.keys() - unread.keys(), list(unread.values()), folder)
        changed = [piece for name, piece in part.pieces.items() if piece != same.get(name)]
        stale = stale.union(*(piece.terms for piece in changed))
        stale = stale.union(*(same[name].terms for name in same.keys() - unread.keys() - part.pieces.keys()))
        if not any(piece.terms & stale for piece in unread.values()):
            break
        _empty(folder)
    if part.ingested.refused or not _agree(earlier.meanings, part.meanings):
        return None

    terms = [steps for steps in part.ingested.terms if _names(steps) in stale]
    for steps in part.ingested.terms:
        if _names(steps) not in stale:  # It shares a piece with one that is, and was read in part.
            steps.path.unlink()
    for steps in earlier.ingested.terms:
        if _names(steps) not in stale:
            (path := folder / steps.path.name).hardlink_to(earlier_folder / steps.path.name)
            terms.append(replace(steps, path=path))
    every, placed = unread | part.pieces, set(map(_names, terms))
    unplaced = Counter[str]()
    for course, term, reason, rows in (row for piece in every.values() for row in piece.rows):
        if reason and (course, term) not in placed:
            unplaced[reason] += rows
    meanings = {kind: earlier.meanings.get(kind, {}) | cells for kind, cells in part.meanings.items()}
    ingested = replace(part.ingested, terms=sorted(terms, key=_names), rows_left_out=dict(unplaced))
    return Remembered(ingested, every, earlier.meanings | meanings)


def _agree(old: dict[str, dict[str, str]], new: dict[str, dict[str, str]]) -> bool:
    return all(
        old[kind][cell] == new[kind][cell]
        for kind in old.keys() & new.keys()
        for cell in old[kind].keys() & new[kind].keys()
    )


def _read(
    source: SourceSettings, pieces: Pieces, names: Collection[str] | None, unread: list[Piece], folder: Path
) -> Remembered:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.absolute()) as scratch:
        fetched = pieces.fetch(names, Path(scratch))
        notes = _Notes(fetched, unread, [Piece(mark) for mark in fetched.fingerprints.values()])
        ingested = ingest(source, folder, files=fetched.files, reader=notes.read)
    return Remembered(
        ingested, dict(zip(fetched.fingerprints, notes.pieces, strict=True)), dict(notes.meanings)
    )


@dataclass
class _Notes:
    fetched: Fetched
    unread: list[Piece]
    pieces: list[Piece]
    meanings: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    join: str = ""  # gives each row its `piece`

    def read(self, work: Work) -> Reading:
        if self.pieces[1:]:
            work.connection.register("places", places := self.fetched.places(work.logs))
            self.join = f"inner join places using ({places.column_names[0]})"
        else:
            self.join = "cross join (select 0 as piece)"
        reading = read(_NotedWork(**vars(work), notes=self))
        counts = "select piece, course, term, left_out, count(*) from staged {} group by all order by all"
        for number, *row in work.run(counts.format(self.join)):
            self.pieces[number].rows.append(tuple(row))
        self.meanings["choices"] = {"all": value_digest(reading.choices, reading.dates_decide)}
        return reading


@dataclass(frozen=True, kw_only=True)
class _NotedWork(Work):
    notes: _Notes

    def distinct(self, column: str, where: str = "true") -> dict[str, int]:
        question, notes = f"{column} where {where}", self.notes
        cells = f"select piece, {column} as cell, count(*) from loaded {notes.join}"
        rows = (
            self.run(f"{cells} where cell is not null and ({where}) group by all")
            if column in self.texts
            else []
        )
        for number, cell, count in rows:
            notes.pieces[number].cells.setdefault(question, {})[cell] = count
        total = Counter[str]()
        for piece in (*notes.pieces, *notes.unread):
            total.update(piece.cells.get(question, {}))
        # That a cell is given no meaning is a decision too.
        notes.meanings[column] |= {json.dumps([cell]): "" for cell in total}
        return dict(total)

    def look_up(self, keys: list[str], rows: Sequence[Sequence[object]], **types: str) -> None:
        found = {json.dumps(row[: len(keys)]): repr(row[len(keys) :]) for row in rows}
        self.notes.meanings[", ".join(keys)] |= found
        super().look_up(keys, rows, **types)


def _named_by_content(source: SourceSettings, whole: Remembered) -> Remembered:
    """A query's rows are known by their fingerprints, and not by the file that they were fetched into."""
    if not source.query:
        return whole
    marks = defaultdict(list)
    for piece in whole.pieces.values():
        for names in piece.terms:
            marks[names].append(piece.fingerprint)

    def named(steps: TermSteps) -> TermSteps:
        digest = value_digest(sorted(marks[_names(steps)]))
        return replace(steps, inputs=[replace(i, sha256=digest) if i.rows else i for i in steps.inputs])

    return replace(whole, ingested=replace(whole.ingested, terms=list(map(named, whole.ingested.terms))))


def _names(steps: TermSteps) -> CourseTerm:
    return steps.course, steps.term


def _empty(folder: Path) -> None:
    shutil.rmtree(folder)
    folder.mkdir(mode=0o700)
