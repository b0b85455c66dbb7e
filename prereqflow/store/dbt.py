"""A destination's tables as dbt sources, with their descriptions, keys and freshness."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from prereqflow.settings.operations import DestinationSettings
from prereqflow.store.catalog import catalog_sql
from prereqflow.store.delivered import RUNS, Shape, delivered_views, shape_of
from prereqflow.store.flat import FlatTables
from prereqflow.store.querying import catalog

# One night missed, and two.
_FRESHNESS = {"warn_after": {"count": 30, "period": "hour"}, "error_after": {"count": 54, "period": "hour"}}


def dbt_sources(destination: DestinationSettings) -> str:
    """The text of `sources.yml`. It needs neither a published version nor a connection."""
    with TemporaryDirectory() as empty, catalog(flat := FlatTables(Path(empty), [])) as views:
        shapes = [shape_of(views, name) for name in delivered_views(catalog_sql(flat))]
    runs = _table(RUNS, destination.prefix)
    runs["config"] = {"loaded_at_field": "finished_at", "freshness": _FRESHNESS | {"filter": "succeeded"}}
    source = {
        "name": "prereqflow",
        "description": "Skill prerequisite graphs, delivered by prereqflow after each run.",
        "schema": destination.db_schema or "{{ target.schema }}",
        "tables": [*(_table(shape, destination.prefix) for shape in shapes), runs],
    }
    return yaml.safe_dump({"version": 2, "sources": [source]}, sort_keys=False, allow_unicode=True, width=110)


def _table(shape: Shape, prefix: str) -> dict[str, Any]:
    required = set(shape.key) - shape.null_in_key
    columns = [
        {"name": name, "description": comment, "quote": True}
        | ({"data_tests": ["not_null"]} if name in required else {})
        for name, comment in shape.comments.items()
    ]
    description = f"{shape.comment} Key: {', '.join(shape.key)}."
    return {
        "name": shape.name,
        "identifier": prefix + shape.name,
        "description": description,
        "columns": columns,
    }
