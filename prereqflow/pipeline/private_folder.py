"""The private folder: its layout, its locks, and forgetting what the sources no longer hold.

sources/<key>/                      what was read from one source, and the course terms it feeds
terms/<course>/<term>/<data>/       the cache entries made from one state of the data
kept/                               see kept.py
locks/
"""

import json
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import Timeout

from prereqflow.digests import value_digest
from prereqflow.files import file_lock, locked, make_private, replace_file
from prereqflow.results.manifest import ALL_TERMS
from prereqflow.store.current import CourseTerm
from prereqflow.store.names import folder_name

_FEEDS = "feeds.json"


@dataclass(frozen=True)
class PrivateFolder:
    root: Path

    def create(self) -> None:
        if not self.root.exists():
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.root / ".gitignore").write_text("*\n")
            # Backup tools skip a folder with this tag, and so does a source that names a parent folder.
            (self.root / "CACHEDIR.TAG").write_text("Signature: 8a477f597d28d172789f06886806bc55\n")
            make_private(self.root)
        self.root.chmod(0o700)
        for name in ("sources", "terms", "kept", "locks"):
            (self.root / name).mkdir(mode=0o700, exist_ok=True)

    def source_folder(self, key: str) -> Path:
        return self.root / "sources" / key

    def source_rows(self, key: str) -> Path:
        return self.source_folder(key) / "ingest"

    def term_folder(self, course: str, term: str) -> Path:
        return self.root / "terms" / folder_name(course) / folder_name(term)

    @contextmanager
    def holding_sources(self, keys: Collection[str]) -> Iterator[None]:
        """Keep other runs from changing these sources' steps while course terms are built from them."""
        with ExitStack() as held:
            # Taken in one order, so that two runs cannot each wait for the other.
            for path in sorted({self._source_lock(key) for key in keys}):
                held.enter_context(locked(path, "another run of the same source"))
            yield

    def holding_term(self, course: str, term: str) -> AbstractContextManager[None]:
        return locked(self._term_lock(course, term), f"another run of {course} / {term}")

    def deployment_lock(self, deployment: str) -> Path:
        return self.root / "locks" / f"deployment-{deployment}"

    def feeds(self, key: str) -> set[CourseTerm]:
        """The course terms that a source held when it was last read."""
        try:
            listed = json.loads((self.source_folder(key) / _FEEDS).read_bytes())
            return {(course, term) for course, term in listed}
        except (FileNotFoundError, ValueError, TypeError):
            return set()

    def record_feeds(self, key: str, terms: set[CourseTerm]) -> None:
        """Note what a source holds now, and delete the course terms that have left it."""
        self.forget_terms(self.feeds(key) - terms)
        replace_file(self.source_folder(key) / _FEEDS, json.dumps(sorted(terms)).encode())
        make_private(self.source_folder(key))

    def prune(self, in_use: Collection[str], built: set[CourseTerm], keep_days: float) -> None:
        """Delete other sources that are long unread, and the rows of those that a source in use replaced."""
        oldest = time.time() - keep_days * 86_400
        ours = {self._source_lock(key) for key in in_use}
        for folder in self.root.glob("sources/" + "[0-9a-f]" * 24):
            key, lock = folder.name, self._source_lock(folder.name)
            if key in in_use:
                continue
            # A source that another run holds is left for the next time.
            with suppress(Timeout, FileNotFoundError), ExitStack() as held:
                if lock not in ours:
                    held.enter_context(file_lock(lock).acquire(blocking=False))
                feeds = self.feeds(key)
                if folder.stat().st_mtime < oldest:
                    self.forget_terms(feeds - built)
                    shutil.rmtree(folder)
                elif feeds & built:
                    # Its other course terms keep their caches: a run by hand must not cost the night's work.
                    _empty(folder)

    def forget_terms(self, terms: set[CourseTerm]) -> None:
        """A term takes its course's graph with it, which holds the same students."""
        held = {names for names in terms if self.term_folder(*names).exists()}
        for course, term in held | {(course, ALL_TERMS) for course, _ in held}:
            with self.holding_term(course, term):
                shutil.rmtree(self.term_folder(course, term), ignore_errors=True)

    def _source_lock(self, key: str) -> Path:
        # At most 256 locks, however many sources there are: each holds a file descriptor.
        return self.root / "locks" / f"source-{key[:2]}"

    def _term_lock(self, course: str, term: str) -> Path:
        return self.root / "locks" / f"term-{value_digest(course, term)[:24]}"


def _empty(source_folder: Path) -> None:
    """Delete a source's rows, and keep the note of what it feeds."""
    for folder in filter(Path.is_dir, source_folder.iterdir()):
        shutil.rmtree(folder)
