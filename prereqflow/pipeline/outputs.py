"""How the stages' outputs are kept in their cache folders."""

import json
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from prereqflow.matrices import MatrixCounts
from prereqflow.results.graph import SCHEMAS, Finding, Graph, arrow_table
from prereqflow.results.manifest import Check, TermFit

DATABASE = "matrices.duckdb"
STEPS = "steps.parquet"

_COUNTS = TypeAdapter(MatrixCounts)
_CHECKS = TypeAdapter(list[Check])
_TERMS = TypeAdapter(list[TermFit])


def save_counts(folder: Path, counts: MatrixCounts) -> None:
    (folder / "counts.json").write_bytes(_COUNTS.dump_json(counts))


def load_counts(folder: Path) -> MatrixCounts:
    return _COUNTS.validate_json((folder / "counts.json").read_bytes())


def save_content_digest(folder: Path, digest: str) -> None:
    (folder / "content").write_text(digest)


def load_content_digest(folder: Path) -> str | None:
    """Of all that the fit and the search read from the matrices. None until those are built."""
    try:
        return (folder / "content").read_text(errors="replace")
    except FileNotFoundError:
        return None


def save_checks(folder: Path, checks: list[Check]) -> None:
    (folder / "checks.json").write_bytes(_CHECKS.dump_json(checks))


def load_checks(folder: Path) -> list[Check]:
    return _CHECKS.validate_json((folder / "checks.json").read_bytes())


def save_terms(folder: Path, terms: list[TermFit]) -> None:
    (folder / "terms.json").write_bytes(_TERMS.dump_json(terms))


def load_terms(folder: Path) -> list[TermFit]:
    return _TERMS.validate_json((folder / "terms.json").read_bytes())


def save_graph(folder: Path, graph: Graph) -> None:
    for name, schema in SCHEMAS.items():
        pq.write_table(arrow_table(getattr(graph, name), schema), folder / f"{name}.parquet")
    facts = [graph.method, graph.finding, graph.check, graph.map_check, graph.diagnostics, graph.warnings]
    (folder / "facts.json").write_text(json.dumps(facts))


def load_graph(folder: Path) -> Graph:
    method, finding, check, map_check, diagnostics, warnings = json.loads(
        (folder / "facts.json").read_bytes()
    )
    return Graph(
        **{name: _load_table(folder / f"{name}.parquet") for name in SCHEMAS},
        method=method,
        finding=Finding(finding),
        check=check,
        map_check=map_check,
        diagnostics=diagnostics,
        warnings=tuple(warnings),
    )


def _load_table(path: Path) -> pd.DataFrame:
    with pq.ParquetFile(path) as file:
        return file.read(use_threads=False).to_pandas(use_threads=False)
