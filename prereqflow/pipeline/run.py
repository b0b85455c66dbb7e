"""What a run was asked to do, checked before any work starts."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

from prereqflow import s3
from prereqflow.digests import value_digest
from prereqflow.errors import UsageError
from prereqflow.pipeline.kept import KeptSteps
from prereqflow.pipeline.private_folder import PrivateFolder
from prereqflow.pipeline.validation import Suites, load_suites
from prereqflow.settings.load import find_config, is_trial, load_settings, parse
from prereqflow.settings.reading import ReadSettings
from prereqflow.settings.root import Settings
from prereqflow.settings.source import SourceSettings
from prereqflow.sources import find_logs, read_edges
from prereqflow.sources.buckets import find_objects
from prereqflow.store.current import derive_pointers
from prereqflow.store.versions import version_at

_LOCATION = {"paths", "query", "database", "url", "url_env", "url_secret"}
_SETTLE_SECONDS, _SCHEDULED_SETTLE_SECONDS = 3, 300


@dataclass(frozen=True)
class Source:
    key: str  # names its private folder, and outlasts a change of files
    label: str
    settings: SourceSettings

    @cached_property
    def id(self) -> str:
        """Stands for where it reads in the published manifests."""
        return value_digest(self.settings.model_dump(include=_LOCATION, exclude_defaults=True))[:24]

    def declares(self, course: str, term: str) -> bool:
        """Whether rows that name no course term could fall in this one."""
        return self.settings.course in (None, course) and self.settings.term in (None, term)


@dataclass(frozen=True)
class Run:
    settings: Settings
    sources: list[Source]
    suites: Suites
    by_hand: bool  # the logs were named on the command line
    refresh: bool
    accept: bool
    scheduled: bool  # nobody is watching, and the logs may be arriving
    dry_run: bool = False
    is_trial: bool = False  # it publishes somewhere else than its settings say
    given_reference: Path | None = None  # the map of every course of this run
    id: str = field(default_factory=lambda: str(uuid4()))
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def kept(self) -> KeptSteps:
        return KeptSteps(self.private, self.settings.out, self.is_trial)

    @property
    def private(self) -> PrivateFolder:
        return PrivateFolder(self.settings.work)

    @property
    def settle_seconds(self) -> float:
        if (seconds := self.settings.execution.settle_seconds) is not None:
            return seconds
        return _SCHEDULED_SETTLE_SECONDS if self.scheduled else _SETTLE_SECONDS

    @cached_property
    def source_ids(self) -> frozenset[str]:
        return frozenset(source.id for source in self.sources)

    def reference(self, course: str) -> list[dict[str, Any]]:
        """The course's own map, read once."""
        own = self.settings.courses.get(course)
        path = self.given_reference or (own.reference if own else None)
        if path and path not in self._references:
            self._references[path] = read_edges(path).to_dict("records")
        return self._references[path] if path else []

    @cached_property
    def _references(self) -> dict[Path, list[dict[str, Any]]]:
        return {}

    def wants(self, course: str | None, term: str | None) -> bool:
        """Whether the run covers a course term. A name that is not known yet may turn out to match."""
        chosen = ((self.settings.course, course), (self.settings.term, term))
        return all(wanted is None or name in (None, wanted) for wanted, name in chosen)

    @cached_property
    def needed_sources(self) -> list[Source]:
        """Those that may hold a course term of this run."""
        return [
            source
            for source in self.sources
            if self.wants(source.settings.course, source.settings.term)
            or any(self.wants(*names) for names in self.private.feeds(source.key))
            or source.id in self._published_source_ids
        ]

    @cached_property
    def _published_source_ids(self) -> set[str]:
        out = self.settings.out
        pointers = [
            pointer for names, pointer in derive_pointers(out).items() if names[1] and self.wants(*names)
        ]
        manifests = (version_at(out, *p.names, p.version).manifest_if_readable() for p in pointers)
        return {source for manifest in manifests if manifest for source in manifest.sources}


def prepare_run(
    config: Path | None,
    logs: Sequence[Path],
    flags: Mapping[str, Any],
    *,
    refresh: bool = False,
    accept: bool = False,
    scheduled: bool = False,
    dry_run: bool = False,
) -> Run:
    reference = Path(flags["reference"]) if flags.get("reference") else None
    if reference and not reference.is_file():
        raise UsageError(f"the map {reference} does not exist; check the path")
    settings = load_settings(config, {name: value for name, value in flags.items() if name != "reference"})
    s3.set_waits(settings.execution.waits)
    listed = [_logs_as_source(settings, logs)] if logs else settings.sources
    if not listed:
        raise UsageError(
            "nothing to read: name a log, or list [[sources]] in a settings file (see `prereqflow init`)"
        )
    sources, seen = [], Counter[tuple[str | None, str | None]]()
    for number, written in enumerate(listed, 1):
        source = _with_flags(written, settings, by_hand=bool(logs))
        if logs:
            _check_files(source)
        seen[source.course, source.term] += 1
        key = value_digest(find_config(config), source.course, source.term, seen[source.course, source.term])
        sources.append(Source(key[:24], _label(source, number), source))
    suites = load_suites(settings.checks.suites)
    trial = is_trial(config, flags.get("out"))
    return Run(settings, sources, suites, bool(logs), refresh, accept, scheduled, dry_run, trial, reference)


def _logs_as_source(settings: Settings, logs: Sequence[Path]) -> SourceSettings:
    """The logs take the place of the sources. Where there is just one, they are read as it would be."""
    kept = {*ReadSettings.model_fields, "course", "term", "calendar"}
    inherited = (
        settings.sources[0].model_dump(include=kept, exclude_unset=True) if len(settings.sources) == 1 else {}
    )
    return parse(SourceSettings, inherited | {"paths": logs}, "the logs")


def _check_files(source: SourceSettings) -> None:
    """Refuse a mistyped command at once. A settings file's sources fail one by one, later."""
    find_logs(source)
    find_objects(source)
    if source.q_matrix and not source.q_matrix.is_file():
        raise UsageError(f"the Q-matrix {source.q_matrix} does not exist; check the path")


def _with_flags(source: SourceSettings, settings: Settings, *, by_hand: bool) -> SourceSettings:
    shared = (settings.model_fields_set & ReadSettings.model_fields.keys()) - source.model_fields_set
    changes = {name: getattr(settings, name) for name in shared}
    if not (source.retries or settings.retries):
        matrices = [settings.matrix, *(course.matrix for course in settings.courses.values())]
        changes["retries"] = next(filter(None, (matrix.retries for matrix in matrices)), None)
    for name in ("course", "term"):
        unbound = getattr(source, name) is None and re.search(rf"(?<!:):{name}\b", source.query or "")
        if (by_hand or unbound) and not (name == "term" and source.calendar):
            changes[name] = getattr(settings, name)
    return source.model_copy(update={name: value for name, value in changes.items() if value is not None})


def _label(source: SourceSettings, number: int) -> str:
    if not source.paths:
        return f"source {number} (a query)"
    return source.paths[0].name + (f" and {len(source.paths) - 1} more" if len(source.paths) > 1 else "")
