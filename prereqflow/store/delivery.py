"""Bringing the tables that analysts read in a warehouse up to the published folder."""

import logging
from contextlib import ExitStack
from dataclasses import replace
from functools import cache

import duckdb
import pyarrow as pa

from prereqflow.digests import value_digest
from prereqflow.errors import DataError
from prereqflow.locations import location
from prereqflow.results.manifest import ALL_TERMS
from prereqflow.settings.operations import DestinationSettings
from prereqflow.store.catalog import catalog_sql
from prereqflow.store.delivered import FLAT, HISTORY, RUNS, Shape, delivered_views, shape_of, view_rows
from prereqflow.store.flat import FlatTables, Key
from prereqflow.store.ledger import Ledger, Secrets, open_ledger
from prereqflow.store.querying import catalog
from prereqflow.store.schemas import VERSION_TABLES
from prereqflow.store.versions import version_at

logger = logging.getLogger(__name__)


def deliver_tables(
    flat: FlatTables, destination: DestinationSettings, secret: Secrets, run: pa.Table | None = None
) -> int:
    """Write each table that is behind, and the rows of `run`, in one transaction. Gives how many were."""
    flat = replace(flat, out=location(flat.out))  # The catalog changes the working folder.
    definitions = catalog_sql(flat)
    # With the times, so that another folder's version 1 is not taken for this one's.
    state = value_digest(definitions, [(key, row["published_at"]) for key, row in flat.versions.items()])
    state = value_digest(state, [flat.digest(table) for table in VERSION_TABLES])
    with open_ledger(flat, destination, secret) as ledger, ExitStack() as stack:

        @cache
        def views() -> duckdb.DuckDBPyConnection:
            return stack.enter_context(catalog(flat))

        held = {name: ledger.digest(name) for name in delivered_views(definitions)}
        # The history comes first, while the lists of versions still say what it holds.
        behind = sorted((name for name in held if held[name] != state), key=lambda name: name not in HISTORY)
        for name in behind:
            is_as_it_was = ledger.prepare(shape := shape_of(views(), name))
            if name in HISTORY:
                _extend_history(flat, ledger, shape, held[name] if is_as_it_was else None, state)
            else:
                rows = flat.table(FLAT[name]) if name in FLAT else view_rows(views(), name)
                ledger.write(name, rows, state, replacing={})
        ledger.prepare(RUNS)
        if run:
            # A commit whose reply was lost is made again.
            ledger.write(RUNS.name, run, "", replacing={"run_id": run["run_id"][0].as_py()})
    return len(behind)


def _extend_history(flat: FlatTables, ledger: Ledger, shape: Shape, held: str | None, state: str) -> None:
    """Only the versions that the table lacks are opened, unless some have left it."""
    table = HISTORY[shape.name]
    listing = next(each.name for each in VERSION_TABLES if each.of_course == table.of_course)
    wanted = {key for key in flat.versions if (key[1] == ALL_TERMS) == table.of_course}
    known: set[Key] = set()
    if held and held == ledger.digest(listing):
        rows = ledger.session.run(
            f"select course, version{'' if table.of_course else ', term'} from {ledger.full(listing)}"
        )
        known = {(course, term[0] if term else ALL_TERMS, number) for course, number, *term in rows}
    known = known if known <= wanted else set()
    parts = [table.schema.empty_table()]
    for key in sorted(wanted - known):
        try:
            parts.append(version_at(flat.out, *key).keyed_table(table))
        except DataError as error:
            logger.warning("%s lacks rows: %s", shape.name, error)
            state = ""  # It is made anew at each run, until the version is restored.
    ledger.write(shape.name, pa.concat_tables(parts), state, replacing=None if known else {})
