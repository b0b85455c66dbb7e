"""The files that a draft becomes."""

import json
from dataclasses import fields
from datetime import UTC, datetime
from importlib.metadata import version as package_version

import networkx as nx
import pyarrow as pa

from prereqflow.digests import bytes_digest
from prereqflow.render.pages import render_report
from prereqflow.results.changes import compare_graphs
from prereqflow.results.graph import Graph
from prereqflow.results.lookup import records
from prereqflow.results.manifest import FORMAT_VERSION, Manifest
from prereqflow.results.manifest_privacy import blur_manifest
from prereqflow.results.past import TermSkills
from prereqflow.results.published_fields import fields_in, protection_of
from prereqflow.store.draft import Draft
from prereqflow.store.schemas import CHANGES, TERMS
from prereqflow.store.storage import parquet_bytes


def version_files(
    draft: Draft,
    number: int,
    previous: tuple[int, Graph] | None,
    terms: tuple[TermSkills, TermSkills] | None = None,
) -> dict[str, bytes]:
    """Every file of a version, by name. `previous` is the number and graph of the one that it replaces."""
    tables = dict(draft.tables)
    changes = records(compare_graphs(previous[1], draft.graph)) if previous else []
    tables["changes"] = pa.Table.from_pylist(changes, CHANGES)
    if not draft.term:
        tables["terms"] = pa.Table.from_pylist([fit.model_dump() for fit in draft.terms], TERMS)
    files = {
        f"{name}.parquet": parquet_bytes(_with_keys(table, draft, number)) for name, table in tables.items()
    }
    files["graph.json"] = _node_link(draft, number).encode()
    manifest = Manifest(
        course=draft.course,
        term=draft.term or None,
        version=number,
        published_at=datetime.now(UTC).replace(microsecond=0),
        package_version=package_version("prereqflow"),
        method=draft.graph.method,
        finding=draft.graph.finding,
        warnings=list(draft.graph.warnings),
        identity=draft.identity,
        replaces=draft.replaces,
        accepted=draft.accepted,
        sources=draft.sources,
        term_start=draft.term_start,
        term_end=draft.term_end,
        terms=draft.terms,
        data_digest=draft.data_digest,
        inputs=draft.inputs,
        settings=draft.settings,
        counts=draft.counts,
        checks=draft.checks,
        check=draft.graph.check,
        map_check=draft.graph.map_check,
        diagnostics=draft.graph.diagnostics,
        files={},
    )
    manifest = manifest if draft.copy_of else blur_manifest(manifest)
    report = render_report(draft.graph, manifest, previous=previous, terms=terms)
    files["report.html"] = report.encode()
    checksums = {name: bytes_digest(files[name]) for name in sorted(files)}
    manifest = manifest.model_copy(update={"files": checksums})
    _check_listed(tables, files, manifest)
    return files | {"manifest.json": manifest.model_dump_json(indent=2).encode() + b"\n"}


def _check_listed(tables: dict[str, pa.Table], files: dict[str, bytes], manifest: Manifest) -> None:
    """Raises unless every column, every other file and every key of the manifest names its protection."""
    columns = {f"{name}.{column}" for name, table in tables.items() for column in table.column_names}
    others = files.keys() - {f"{name}.parquet" for name in tables}
    # `blur_graph` has looked up the graph's own figures, and a copy may hold those of an earlier release.
    own = {field.name for field in fields(Graph)}
    for name in sorted(columns | others | fields_in(manifest.model_dump(exclude=own))):
        protection_of(name)


def _with_keys(table: pa.Table, draft: Draft, number: int) -> pa.Table:
    keys = {"course": draft.course, "term": draft.term, "version": pa.scalar(number, pa.int32())}
    if not draft.term:
        del keys["term"]
    for position, (name, value) in enumerate(keys.items()):
        table = table.add_column(position, name, pa.repeat(value, len(table)))
    return table


def _node_link(draft: Draft, number: int) -> str:
    graph = draft.graph.to_networkx()
    graph.graph.update(
        format_version=FORMAT_VERSION,
        course=draft.course,
        term=draft.term or None,
        version=number,
        finding=draft.graph.finding,
    )
    return json.dumps(nx.node_link_data(graph), indent=2, ensure_ascii=False, allow_nan=False) + "\n"
