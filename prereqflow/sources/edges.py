"""A course's own map of prerequisites, from a frame or from a file of any kind."""

import json
import re
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import pandas as pd

from prereqflow.errors import DataError
from prereqflow.settings.reading import ReadSettings
from prereqflow.sources import case_package, delimited, graph_files
from prereqflow.sources import columns as header
from prereqflow.sources.formats import LONG
from prereqflow.sources.frames import Data, as_file
from prereqflow.sources.map_matching import ENDS, OTHER_NAMES, Link
from prereqflow.sources.names import SUMMARY, in_words
from prereqflow.sources.skills import split_skills
from prereqflow.sources.table import NoTable, Table, read_first
from prereqflow.sources.unpack import open_bytes

# The Common Core for mathematics is a CASE package of 2 MB.
MAX_GRAPH_BYTES = 100 * 10**6

_BEFORE = "prerequisite prerequisites prereq prereqs prerequisite_skill requires depends_on needs"
_AFTER = "target to child topic standard course_code course name"
_COLUMNS = {
    "prerequisite": (*_BEFORE.split(), "source", "from", "parent"),
    "skill": (*LONG.columns["skill"], *_AFTER.split()),
}
# How each kind of file that is no table begins.
_KINDS = {
    "xml": r"\s*<(\?xml|!|graphml|svg|html)",
    "json": r'\s*(\{\s*["}]|\[\s*[{\]])',
    "dot": r"(?is)(?:\s|(?://|#)[^\n]*+|/\*.*?\*/)*+(strict\s+)?(di)?graph\b[^\n,;]*\s*\{",
    "mermaid": r"(?s)(?:\s|(?:```|%%)[^\n]*+|---\n.*?\n---)*+(flowchart|graph)( +[A-Z]{2})? *[;\n]",
}
# The apostrophe that keeps a spreadsheet from taking a name for a formula.
_GUARD = re.compile(r"^'(?=\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def read_edges(data: Data, *, match_case: bool = False) -> pd.DataFrame:
    """A map's distinct, sorted links, as `prerequisite, skill`.

    An item of a CASE package has several names, so that frame has the columns `OTHER_NAMES` too.
    Without `match_case`, names in a table that differ only in letter case are one skill.
    """
    if isinstance(data, pd.DataFrame) and tuple(data.columns) == (*ENDS, *OTHER_NAMES):
        return data
    with tempfile.TemporaryDirectory(prefix="prereqflow-") as scratch:
        path = as_file(data, Path(scratch) / "reference")
        kind, text = _graph_text(path)
        if kind == "json":
            return _from_json(text, path.name, match_case)
        if kind:
            return _frame(graph_files.READERS[kind](text, path.name))
        read = partial(_table_links, match_case=match_case)
        return _frame(read_first(path, header.keys_of(_COLUMNS), read, encoding=None))


def _frame(links: set[Link]) -> pd.DataFrame:
    return pd.DataFrame(sorted(links), columns=list(ENDS), dtype="str")


def _graph_text(path: Path) -> tuple[str | None, str]:
    """The kind and the text of a file that is no table."""
    open_bytes(path).close()
    with path.open(encoding=delimited.text_encoding(path) or "utf-8", errors="replace") as stream:
        start = stream.read(1 << 16).lstrip("\ufeff")
        if not (kind := next((kind for kind, mark in _KINDS.items() if re.match(mark, start)), None)):
            return None, ""
        if path.stat().st_size > MAX_GRAPH_BYTES:
            raise DataError(f"{path.name} is over {MAX_GRAPH_BYTES // 10**6} MB; give its links as a table")
        return kind, start + stream.read()


def _from_json(text: str, name: str, match_case: bool) -> pd.DataFrame:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{name} is cut off or damaged JSON ({error}); export it again") from None
    match content:
        case {"CFPackage": package} | ({"CFDocument": _} as package) | ({"CFItems": _} as package):
            return case_package.read_links(package, name)
        case {"nodes": _}:
            return _frame(graph_files.node_link(content, name))
        case []:
            return _frame(set())
        case list() if all(isinstance(row, dict) for row in content):
            return read_edges(pd.DataFrame(content, dtype=object), match_case=match_case)
    raise DataError(f"{name} is JSON, but neither a CASE package, a graph.json nor a list of links")


def _table_links(table: Table, match_case: bool) -> set[Link]:
    columns = header.find_columns(table, _COLUMNS)
    numbered = [p for p, key in enumerate(table.keys) if re.fullmatch(r"prereq(uisite)?s?\d+", key)]
    if numbered:
        columns["prerequisite"] = columns.get("prerequisite", []) + numbered
    for column in (column for column in _COLUMNS if column not in columns):
        fault = header.no_column(table, column, _COLUMNS[column], columns)
        raise NoTable(f"{fault}. A map has the columns prerequisite and skill, and a row for each link")
    pairs = []
    for line, cells in _map_rows(table):
        after = _GUARD.sub("", cells[columns["skill"][0]])
        for before in (_GUARD.sub("", cells[place]) for place in columns["prerequisite"]):
            if before and not after and not re.fullmatch(SUMMARY, before):
                raise DataError(f"line {line} of {table.name} has a prerequisite but no skill")
            pairs.append((before, after))
    counts = Counter(cell for pair in pairs for cell in pair)
    skills = split_skills(counts, ReadSettings(match_case=match_case), table.name, free_form=False)
    return {(a, b) for before, after in pairs for a in skills[before] for b in skills[after]}


def _map_rows(table: Table) -> list[tuple[int, list[str]]]:
    """A published table may hold several graphs, or rows that are no part of a map."""
    rows = [(line, cells, dict(zip(table.keys, cells, strict=True))) for line, cells in table.whole_rows]
    if {"course", "version"} <= set(table.keys):
        if "change" in table.keys:
            raise DataError(f"{table.name} lists the changes to a graph; give its edges")
        graphs = {" ".join(filter(None, (row["course"], row.get("term")))) for *_, row in rows} - {""}
        if len(graphs) > 1:
            raise DataError(
                f"{table.name} holds the graphs of {in_words(sorted(graphs), 5)}; "
                "export one with --course, and --term or --all-terms"
            )
    return [(line, cells) for line, cells, row in rows if row.get("status") != "missing from the map"]
