"""Our tables in one schema of a warehouse. A ledger there names them, and says what each should hold."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import pyarrow as pa

from prereqflow import db
from prereqflow.digests import value_digest
from prereqflow.errors import UsageError
from prereqflow.results.manifest import Manifest
from prereqflow.settings.operations import DestinationSettings
from prereqflow.sources.warehouse.drivers import database_file
from prereqflow.store import storage
from prereqflow.store.delivered import Shape
from prereqflow.store.flat import FlatTables
from prereqflow.store.versions import Version, version_at, version_path
from prereqflow.store.warehouses import Session, transaction

Secrets = Callable[[str], str]

_PUBLIC, _PRIVATE = "deliveries", "private_ledger"
_SCHEMA = pa.schema(
    [
        ("delivered_table", pa.string()),
        ("digest", pa.string()),
        ("row_count", pa.int64()),
        ("shape", pa.string()),
    ]
)
# Rows that are not tables, whose names have no space. The first says whose tables these are.
_OWNER, _NOTE = "published folder", "part "
_WITH_KEYS, _WITH_COMMENTS = ("postgresql", "duckdb", "sqlite"), ("postgresql", "duckdb")


@dataclass(frozen=True)
class Record:
    digest: str = ""  # of what the rows were made from
    row_count: int | None = None
    shape: str | None = None  # a digest of the columns, their comments and the key


class Ledger:
    """Tables are named without their prefix. A table that the ledger does not list is never written."""

    def __init__(self, session: Session, destination: DestinationSettings, name: str) -> None:
        self.session, self._destination, self._name = session, destination, name
        self._present = set(session.tables())
        self._stored: dict[str, Record] = {}
        if destination.prefix + name in self._present:
            columns = session.columns(destination.prefix + name)
            if "delivered_table" not in columns:
                raise self._not_ours(name)
            # Another delivery now waits for this one.
            session.run(f"update {self.full(name)} set digest = digest")
            known = ", ".join(column for column in _SCHEMA.names if column in columns)
            self._stored = {
                t: Record(*rest) for t, *rest in session.run(f"select {known} from {self.full(name)}")
            }
        self._records = dict(self._stored)

    def full(self, table: str) -> str:
        names = self._destination.db_schema, self._destination.prefix + table
        return ".".join(map(self.session.quoted, filter(None, names)))

    def has_table_like(self, suffix: str) -> bool:
        """Whether the schema has a ledger of this kind, under any prefix."""
        found = (table for table in self._present if table.endswith(suffix))
        return any("delivered_table" in self.session.columns(table) for table in found)

    def digest(self, table: str) -> str | None:
        """Of what the table holds. None if it is absent, or if someone has added or deleted rows."""
        record = self._records.get(self._destination.prefix + table)
        if self._destination.prefix + table not in self._present:
            return None
        if record is None:
            raise self._not_ours(table)
        return record.digest if record.row_count == self._count(table) else None

    def has(self, table: str) -> bool:
        return self._destination.prefix + table in self._present & self._records.keys()

    @property
    def notes(self) -> dict[str, str]:
        """Digests that the writer keeps for parts of the tables."""
        return {k.removeprefix(_NOTE): r.digest for k, r in self._records.items() if k.startswith(_NOTE)}

    def note(self, part: str, digest: str | None) -> None:
        if digest is None:
            del self._records[_NOTE + part]
        else:
            self._records[_NOTE + part] = Record(digest)

    def prepare(self, shape: Shape) -> bool:
        """Give a table today's columns, key and comments. True if it had them."""
        name, digest = self._destination.prefix + shape.name, value_digest(shape.comment, shape.comments)
        is_new = name not in self._present
        if not is_new and name not in self._records:
            raise self._not_ours(shape.name)
        is_primary = is_new and not shape.null_in_key and self.session.dialect in _WITH_KEYS
        is_changed = self._add_columns(shape.name, shape.schema, shape.key if is_primary else [])
        record = self._records.get(name, Record())
        if is_changed or record.shape != digest:
            self._describe(shape, needs_key=not is_primary and (is_new or record.shape is None))
        self._records[name] = replace(record, shape=digest)
        return not is_changed and record.shape == digest

    def write(self, table: str, rows: pa.Table, digest: str, replacing: dict[str, str] | None) -> None:
        """Add rows in place of those with these values: all for {}, and none for None.

        A table is emptied and never dropped, which would take its grants and the views on it.
        """
        name = self._destination.prefix + table
        if replacing is not None:
            self.session.delete(name, replacing)
        if len(rows):
            self.session.append(name, rows)
        self._records[name] = replace(self._records[name], digest=digest, row_count=self._count(table))

    def claim(self, flat: FlatTables) -> None:
        """Refuse tables that came from another published folder.

        A folder may be moved, so it is known by the newest version that it has delivered.
        """
        if owner := self._records.get(_OWNER):
            # One that is damaged since must not keep a sound one from taking its place.
            manifest = (version := Version(flat.out / owner.digest)).manifest_if_readable()
            if not (_mark(manifest) == owner.shape if manifest else storage.names(version.folder)):
                raise UsageError(
                    f"the destination's tables came from another published folder than {flat.out}; set "
                    f"another db_schema or prefix. To replace them, delete the row '{_OWNER}' from "
                    f"{self._destination.prefix}{self._name}"
                )
        newest = max(flat.versions, key=lambda key: flat.versions[key]["published_at"], default=None)
        if newest and (manifest := version_at(flat.out, *newest).manifest_if_readable()):
            self._records[_OWNER] = Record(version_path(*newest), None, _mark(manifest))

    def save(self) -> None:
        if self._records != self._stored:
            self._add_columns(self._name, _SCHEMA, [])
            rows = [{"delivered_table": name} | asdict(record) for name, record in self._records.items()]
            self.session.delete(self._destination.prefix + self._name, {})
            self.session.append(self._destination.prefix + self._name, pa.Table.from_pylist(rows, _SCHEMA))

    def _count(self, table: str) -> int:
        return self.session.run(f"select count(*) from {self.full(table)}")[0][0]

    def _add_columns(self, table: str, schema: pa.Schema, key: list[str]) -> bool:
        session, name = self.session, self._destination.prefix + table
        present = session.columns(name) if name in self._present else []
        new = [
            f"{session.quoted(f.name)} {session.type_name(f.type)}" for f in schema if f.name not in present
        ]
        if not present:
            primary = [f"primary key ({', '.join(map(session.quoted, key))})"] if key else []
            session.run(f"create table {self.full(table)} ({', '.join(new + primary)})")
            self._present.add(name)
        for column in new if present else ():
            session.run(f"alter table {self.full(table)} add {column}")
        return bool(new)

    def _describe(self, shape: Shape, *, needs_key: bool) -> None:
        session, table = self.session, self.full(shape.name)
        if session.dialect in _WITH_COMMENTS:
            session.run(f"comment on table {table} is {db.literal(shape.comment)}")
            for column, comment in shape.comments.items():
                session.run(f"comment on column {table}.{session.quoted(column)} is {db.literal(comment)}")
        # DuckDB scans as fast without an index, and cannot alter a table that has one.
        if session.dialect in _WITH_KEYS and session.dialect != "duckdb":
            by_skill = ["course", "skill"] if "skill" in shape.key else []
            for kind, suffix, columns in ("unique", "key", shape.key * needs_key), ("", "skill", by_skill):
                index = session.quoted(f"{self._destination.prefix}{shape.name}_{suffix}")
                if columns:
                    listed = ", ".join(map(session.quoted, columns))
                    session.run(f"create {kind} index if not exists {index} on {table} ({listed})")

    def _not_ours(self, table: str) -> UsageError:
        name = self._destination.prefix + table
        return UsageError(f"the destination's table {name} is not ours; set another prefix")


@contextmanager
def open_ledger(
    flat: FlatTables, destination: DestinationSettings, secret: Secrets, *, is_private: bool = False
) -> Iterator[Ledger]:
    """One transaction. A schema holds either tables for analysts or tables that name students."""
    own, other = (_PRIVATE, _PUBLIC) if is_private else (_PUBLIC, _PRIVATE)
    address = _address(destination, secret)
    file = database_file(address)
    if (
        is_private
        and file
        and isinstance(flat.out, Path)
        and file.resolve().is_relative_to(flat.out.resolve())
    ):
        raise UsageError("private_destination names students, so it must not lie in the published folder")
    with transaction(address, destination.db_schema, is_private=is_private) as session:
        ledger = Ledger(session, destination, own)
        if ledger.has_table_like(other):
            raise UsageError(
                "tables that name students cannot share a schema with those for analysts; "
                "give private_destination a db_schema or database of its own"
            )
        ledger.claim(flat)
        yield ledger
        ledger.save()


def _mark(manifest: Manifest) -> str:
    return value_digest(manifest.identity, manifest.published_at)


def _address(destination: DestinationSettings, secret: Secrets) -> str | Path:
    if destination.url_secret:
        return secret(destination.url_secret).strip()
    address = destination.database or destination.url or os.environ.get(destination.url_env or "", "").strip()
    if not address:
        raise UsageError(
            f"the environment variable {destination.url_env} is not set; put the database's URL in it"
        )
    return address
