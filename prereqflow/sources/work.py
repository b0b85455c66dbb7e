"""What the stages of reading one source share: its logs, its settings and a database."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from prereqflow import db
from prereqflow.settings.source import SourceSettings
from prereqflow.sources.logs import Log
from prereqflow.sources.q_matrix import QMatrix


@dataclass(frozen=True)
class Work:
    connection: DuckDBPyConnection
    logs: list[Log]  # a row's `file` is a place in this list
    q_matrix: QMatrix | None
    source: SourceSettings
    scratch: Path
    texts: set[str] = field(default_factory=set)  # the columns of `loaded` that may hold text
    # What `look_up` adds to each row.
    joins: list[str] = field(default_factory=list)
    nulls: list[str] = field(default_factory=list)
    # What is decided for the whole source other than by `distinct` and `look_up`, as JSON can hold it.
    choices: dict[str, Any] = field(default_factory=dict)

    def name(self, file: int | None = None) -> str:
        """One log's name in messages, or that of them all."""
        more = f" and {len(self.logs) - 1:,} more" if file is None and self.logs[1:] else ""
        return self.logs[file or 0].table.name + more

    @property
    def is_free_form(self) -> bool:
        return any(log.roles.format.is_free_form for log in self.logs)

    def run(self, sql: str) -> list[Any]:
        return self.connection.execute(sql).fetchall()

    def rows(self, query: str, **context: object) -> list[Any]:
        return self.run(db.query(query, **context))

    def create(self, relation: str, query: str, **context: object) -> None:
        """Make a query of `sql/` a `view` or a `table` of the same name."""
        self.run(f"create {relation} {query.partition('/')[2]} as {db.query(query, **context)}")

    def distinct(self, column: str, where: str = "true") -> dict[str, int]:
        """How often each cell of a column occurs. In `where`, it is called `cell`."""
        cells = f"select {column} as cell, count(*) from loaded where cell is not null and ({where})"
        return dict(self.run(f"{cells} group by cell")) if column in self.texts else {}

    def look_up(self, keys: list[str], rows: Sequence[Sequence[object]], **types: str) -> None:
        """Give each row the columns `types`, from `rows` that start with distinct values of `keys`."""
        name = f"lookup_{len(self.joins)}"
        if not rows:  # Constants cost nothing, and even an empty join does.
            self.nulls.extend(f"null::{kind} as {column}" for column, kind in types.items())
            return
        cells = {f"{name}_{number}": key for number, key in enumerate(keys)}
        db.create_table(self.connection, name, rows, **dict.fromkeys(cells, "text"), **types)
        equal = (f"{key} is not distinct from {cell}" for cell, key in cells.items())
        self.joins.append(f"left join {name} on {' and '.join(equal)}")
