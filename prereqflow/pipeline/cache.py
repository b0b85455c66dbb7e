"""Cache entries: the output of one stage for one key, in a folder of its own."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from prereqflow.digests import file_digest
from prereqflow.files import make_private

_SEAL = "seal.json"
# Enough to try a few settings and go back to one.
_KEPT_PER_STAGE = 4


@dataclass(frozen=True)
class Entry:
    """Its seal lists its files' checksums and is written last, so a half-written entry never counts."""

    root: Path
    stage: str
    key: str

    @property
    def folder(self) -> Path:
        return self.root / self.stage / self.key[:24]

    def is_present(self) -> bool:
        """Whether every file is there, which is enough while nothing is going to read them."""
        sealed = self._sealed()
        return bool(sealed) and all(path.exists() for path in sealed)

    def is_intact(self) -> bool:
        return self.is_present() and all(file_digest(p) == digest for p, digest in self._sealed().items())

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """An empty folder to fill. Afterwards it is sealed, and the stage's oldest entries are deleted."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        yield self.folder
        checksums = {path.name: file_digest(path) for path in self.folder.iterdir() if path.is_file()}
        (self.folder / _SEAL).write_text(json.dumps(checksums))
        make_private(self.folder)
        newest_first = sorted(self.folder.parent.iterdir(), key=lambda path: -path.stat().st_mtime_ns)
        for folder in newest_first[_KEPT_PER_STAGE:]:
            shutil.rmtree(folder)

    def _sealed(self) -> dict[Path, str]:
        try:
            checksums = json.loads((self.folder / _SEAL).read_bytes())
            return {self.folder / name: digest for name, digest in checksums.items()}
        except (FileNotFoundError, ValueError, AttributeError):
            return {}
