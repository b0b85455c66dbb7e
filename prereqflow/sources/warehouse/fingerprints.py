"""Asking a database which of a query's rows have changed, and fetching only those.

Rows are grouped by the columns that seem to name a course and a term. A wrong guess costs only time, since
what each group feeds is noted as it is read. A group's fingerprint is its rows' number and summed hashes.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from prereqflow.digests import value_digest
from prereqflow.errors import DataError
from prereqflow.settings.source import SourceSettings
from prereqflow.sources import warehouse
from prereqflow.sources.formats import FORMATS
from prereqflow.sources.names import column_key
from prereqflow.sources.warehouse import drivers
from prereqflow.sources.warehouse.faults import WrongQuery

# Each gives a row one 32-bit hash. PostgreSQL's first is the quicker, but needs version 14 and fails on types
# such as json. It is linear in the columns: unless it is hashed again, two rows could swap a value unseen.
_HASHES = {
    "postgresql": ["hashint8(hash_record_extended(row({}), 0))", "hashtext(row({})::text)"],
    "duckdb": ["(hash(hash(row({})::text)) >> 33)::integer"],
}
_MOST_GROUPS = 50_000


@dataclass(frozen=True)
class Grouping:
    source: SourceSettings
    address: str | Path
    group: str  # in SQL, as is the next
    row_hash: str
    fingerprints: dict[str, str]


def group_rows(source: SourceSettings, folder: Path, secret: Callable[[str], str] | None) -> Grouping | None:
    """None where the database cannot do it, or the query cannot stand as a subquery."""
    address = warehouse.address_of(source, secret)

    def rows(before: str, after: str) -> list[tuple[int, ...]]:
        with closing(drivers.stream(address, _around(source, before, after), folder)) as batches:
            return [row for _, cells in batches for row in zip(*map(_values, cells), strict=True)]

    for hashed in _HASHES.get(drivers.dialect_of(address), []):
        with suppress(WrongQuery, DataError):
            names = _header(source, address, folder)
            if len(set(map(str.lower, names))) < len(names):
                return None
            row_hash = hashed.format(", ".join(map(_column, names)))
            for keys in _keys(source, names):
                group = hashed.format(", ".join(keys)) if keys else "0"
                found = rows(
                    f"select g, count(*), sum(h)::bigint from (select {group} as g, {row_hash} as h from",
                    f") as hashed group by g limit {_MOST_GROUPS + 1}",
                )
                if len(found) <= _MOST_GROUPS:
                    fingerprints = {str(name): _fingerprint(names, *sums) for name, *sums in found}
                    return Grouping(source, address, group, row_hash, fingerprints)
    return None


def fetch_groups(
    grouping: Grouping, wanted: Collection[str] | None, folder: Path
) -> tuple[Path, dict[str, str], NDArray[np.int32]]:
    """A file of their rows; the fingerprints of just those rows; and each row's place among the latter."""
    where = "" if wanted is None else f"where {grouping.group} in ({', '.join(map(str, map(int, wanted)))})"
    query = _around(
        grouping.source, f"select {grouping.group} as g, {grouping.row_hash} as h, q.* from", where
    )
    header, groups, hashes = list[str](), list[NDArray[np.int32]](), list[NDArray[np.int32]]()

    def without_hashes(batches: drivers.Batches) -> drivers.Batches:
        with closing(batches):
            for names, cells in batches:
                header[:] = names[2:]
                groups.append(np.asarray(cells[0], np.int32))
                hashes.append(np.asarray(cells[1], np.int32))
                yield names[2:], cells[2:]

    batches = without_hashes(drivers.stream(grouping.address, query, folder))
    path = warehouse.write_rows(batches, folder, query.seconds)
    places, names = pd.factorize(np.concatenate(groups))
    sums = pd.Series(np.concatenate(hashes), dtype=np.int64).groupby(places).agg(["size", "sum"])
    fingerprints = {
        str(name): _fingerprint(header, *row)
        for name, row in zip(names, sums.to_numpy().tolist(), strict=True)
    }
    return path, fingerprints, places.astype(np.int32)


def _around(source: SourceSettings, before: str, after: str) -> drivers.Query:
    query = warehouse.parse(source)
    pieces = list(query.pieces)
    pieces[0] = f"{before} (\n{pieces[0]}"
    pieces[-1] += f"\n) as q {after}"
    return query._replace(pieces=pieces)


def _header(source: SourceSettings, address: str | Path, folder: Path) -> list[str]:
    # The join gives one row of nulls, so that every driver tells the names, and reads none.
    query = _around(
        source, "select e.* from (select 1) as one left join (select * from", "limit 0) as e on true"
    )
    with closing(drivers.stream(address, query, folder)) as batches:
        return next(batches)[0]


def _keys(source: SourceSettings, names: list[str]) -> Iterator[list[str]]:
    """What to group by, finest first."""
    mapping = {str(ours): theirs for ours, theirs in source.columns.items()}

    def named(column: str) -> list[str]:
        spellings = (name for kind in FORMATS for name in kind.columns.get(column, ()))
        keys = set(map(column_key, [mapping[column]] if column in mapping else spellings))
        return [_column(name) for name in names if column_key(name) in keys]

    terms = [*named("course"), *named("term")]
    if source.calendar and (times := named("time")):
        yield [*terms, f"left({times[0]}::text, 10)"]
    yield terms
    yield []


def _column(name: str) -> str:
    return 'q."' + name.replace('"', '""') + '"'


def _values(cells: object) -> list[int]:
    return np.asarray(cells).tolist()


def _fingerprint(header: list[str], rows: int, total: int) -> str:
    return value_digest(header, rows, total)[:32]
