"""The steps behind each term's current version, which outlast the cache and the export.

A course's graph needs them for as long as the term counts. Each published folder has its own:

kept/<course>/<term>/<published folder>/
"""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from prereqflow import db
from prereqflow.digests import file_digest, value_digest
from prereqflow.files import make_private, replace_file, sync
from prereqflow.locations import Location, location
from prereqflow.pipeline.private_folder import PrivateFolder
from prereqflow.sources import TermSteps
from prereqflow.sources.terms import measure_steps
from prereqflow.store.names import folder_name

_NOTE, _OUT, _DROPPED = "part.json", "out", "dropped"


@dataclass(frozen=True)
class Origin:
    """Where a course term's steps came from."""

    sources: list[str]  # their public ids
    reading: list[dict[str, object]]  # how they were read
    rows_outside_terms: dict[str, int]


@dataclass(frozen=True)
class Part:
    """What a course term is built from, and what it gives to its course's graph."""

    steps: TermSteps
    origin: Origin
    is_thin: bool = False  # known to have too little data for a graph of its own, and no other fault
    published_as: str | None = None  # the data digest of its version, where that is not the steps' own
    checksum: str | None = None  # of its file, once that is kept

    def is_behind(self, data_digest: str | None) -> bool:
        """Whether these are a version's steps. None stands for a term too thin to have a version."""
        return (
            self.is_thin if data_digest is None else data_digest == (self.published_as or self.steps.digest)
        )


_PART = TypeAdapter(Part)


@dataclass(frozen=True)
class KeptSteps:
    private: PrivateFolder
    out: Location
    is_trial: bool = False  # `out` is not the one that the settings name

    def find(self, course: str, term: str, data_digest: str | None) -> Part | None:
        """Any published folder's copy will do, so that one which was moved finds its own."""
        own = self._folder(course, term)
        if (own / _DROPPED).exists():
            return None
        # A private folder of format 2 has them in the cache.
        for folder in (own, *own.parent.glob("*"), *self.private.term_folder(course, term).glob("*")):
            if (noted := _note(folder)) and noted.is_behind(data_digest) and (part := _load(folder)):
                return part if folder == own else self.keep(part)
        return None

    def keep(self, part: Part) -> Part:
        """In place of the term's earlier steps, which may hold a removed student."""
        steps = part.steps
        folder = self._folder(steps.course, steps.term)
        path = folder / f"{steps.digest[:24]}.parquet"
        with self.private.holding_term(steps.course, steps.term):
            if (old := _load(folder)) and old.steps.path == path:
                checksum = old.checksum
            else:
                _make(folder)
                sync(Path(shutil.copyfile(steps.path, path)))
                checksum = file_digest(path)
            if (kept := replace(part, steps=replace(steps, path=path), checksum=checksum)) != old:
                replace_file(folder / _NOTE, _PART.dump_json(kept))
            for other in set(folder.iterdir()) - {kept.steps.path, folder / _NOTE, folder / _OUT}:
                shutil.rmtree(other) if other.is_dir() else other.unlink()
            (folder / _OUT).write_text(str(self.out))
            self._delete_strays(folder)
            make_private(folder.parent)
        return kept

    def without_removed(self, part: Part, tonight: TermSteps) -> Part | None:
        """The kept steps, less the students who have left a source that still holds the term."""
        scratch = self._folder(tonight.course, tonight.term) / "remaining.parquet"
        files = {"kept": db.scan([part.steps.path]), "tonight": db.scan([tonight.path])}
        with db.workspace(scratch, reads=[part.steps.path, tonight.path]) as connection:
            connection.execute(f"copy ({db.query('checks/remaining', **files)}) to {db.literal(scratch)}")
            left = measure_steps(connection, scratch, part.steps.pass_mark)
        gone = part.steps.steps - left["steps"]
        if not left["steps"]:
            self.delete(tonight.course, tonight.term)
            return None
        if gone:
            steps = replace(
                part.steps,
                path=scratch,
                steps=left["steps"],
                digest=left["digest"],
                rows=part.steps.rows - gone,
            )
            part = replace(part, steps=steps, published_as=part.published_as or part.steps.digest)
        return self.keep(part)

    def delete(self, course: str, term: str) -> None:
        folder = self._folder(course, term)
        if folder.parent.exists():
            with self.private.holding_term(course, term):
                shutil.rmtree(folder, ignore_errors=True)
                self._delete_strays(folder)

    def drop(self, course: str, term: str) -> None:
        """Delete a term that has no version to record the decision, and note that it was not lost."""
        self.delete(course, term)
        _make(self._folder(course, term))
        (self._folder(course, term) / _DROPPED).touch(mode=0o600)

    def was_dropped(self, course: str, term: str) -> bool:
        return (self._folder(course, term) / _DROPPED).exists()

    def thin_parts(self) -> Iterator[Part]:
        for folder in self.private.root.glob(f"kept/*/*/{self._name}"):
            if (noted := _note(folder)) and noted.is_thin and (part := _load(folder)):
                yield part

    def prune(self, keep_days: float) -> None:
        """Delete what trials kept, once it is long unused."""
        for note in self.private.root.glob(f"kept/*/*/trial-*/{_OUT}"):
            with suppress(FileNotFoundError):
                if note.parent.name != self._name and note.stat().st_mtime < time.time() - keep_days * 86_400:
                    shutil.rmtree(note.parent)

    @property
    def _name(self) -> str:
        return (
            "trial-" * self.is_trial
            + value_digest(str(self.out.resolve() if isinstance(self.out, Path) else self.out))[:16]
        )

    def _folder(self, course: str, term: str) -> Path:
        return self.private.root / "kept" / folder_name(course) / folder_name(term) / self._name

    def _delete_strays(self, own: Path) -> None:
        """The copies of trials and of folders that are gone, which nothing else would bring up to date."""
        for note in () if self.is_trial else own.parent.glob(f"*/{_OUT}"):
            out = location(note.read_text())
            is_stray = note.parent.name.startswith("trial-") or (isinstance(out, Path) and not out.exists())
            if is_stray and note.parent != own:
                shutil.rmtree(note.parent)


def _make(folder: Path) -> None:
    for each in (folder.parents[1], folder.parent, folder):
        each.mkdir(mode=0o700, exist_ok=True)


def _note(folder: Path) -> Part | None:
    with suppress(OSError, ValueError):
        return _PART.validate_json((folder / _NOTE).read_bytes())
    return None


def _load(folder: Path) -> Part | None:
    """None if it is lost or damaged. The private folder may have moved since."""
    if (part := _note(folder)) is None:
        return None
    for path in (folder / part.steps.path.name, part.steps.path):
        if path.exists() and part.checksum in (None, file_digest(path)):
            return replace(part, steps=replace(part.steps, path=path))
    return None
