"""One pass over all of a source's logs, to the view `loaded`: the needed cells, under our names, as text."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import pairwise
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from prereqflow import db
from prereqflow.progress import Progress
from prereqflow.sources.formats import FORMATS, TRANSCRIPT
from prereqflow.sources.logs import Log
from prereqflow.sources.names import FULL_MARKS, SUMMARY, clean
from prereqflow.sources.summaries import row_kinds
from prereqflow.sources.work import Work

# Blocks of any files are parsed and written together, about this many bytes at a time.
_BUNDLE_BYTES = 1 << 24
_COLUMNS = {"scale_from", "left_out", "alias"}.union(*(kind.columns for kind in FORMATS)) - {"time"}
# The columns that a format's query may fill.
_FILLED = ("skill", "max_score", "position")


class _Block(NamedTuple):
    file: int
    log: Log
    line: int
    rows: Any  # text, or Arrow


def load(work: Work) -> None:
    groups, queries = defaultdict[tuple[str, str, bool], dict[int, Log]](dict), list[str]()
    for number, log in enumerate(work.logs):
        kind = log.roles.format
        groups[kind.query, kind.grain, kind.is_free_form][number] = log
    [(threads,)] = work.run("select least(current_setting('threads'), 8)")
    for (query, grain, is_free_form), group in groups.items():
        written: dict[Path, Future[pa.Schema]] = {}
        with ThreadPoolExecutor(threads) as pool:
            for bundle in _bundles(group):
                path = work.scratch / f"cells-{len(queries)}-{len(written)}"
                written[path] = pool.submit(_write, bundle, path, work.source.skills_from == "file")
                wait([*written.values()][:-threads][-1:])  # Reading stays just ahead of parsing.
        fields = {field for future in written.values() for field in future.result()}
        work.texts.update(f.name for f in fields if f.type != "timestamp[us]")
        work.texts.update(_FILLED if query else ())
        absent = sorted(_COLUMNS - {field.name for field in fields})
        nulls = "".join(f', null::varchar as "{name}"' for name in absent)
        rows = db.query(f"staging/{query}", summary=SUMMARY, full_marks=FULL_MARKS) if query else "from cells"
        queries.append(
            f"(with cells as not materialized (select *{nulls} from {db.scan(written)}) "
            f"select *, '{grain}' as grain, {is_free_form} as is_free_form from ({rows}))"
        )
    # A gradebook's query is too costly to run again for each decision.
    relation = "table" if any(log.roles.exercises for log in work.logs) else "view"
    work.run(f"create {relation} loaded as {' union all by name '.join(queries)}")


def _bundles(logs: dict[int, Log]) -> Iterator[list[list[_Block]]]:
    """Runs of blocks. A run is parsed as one text, so that a small file costs little more than its rows."""
    bundle, size, progress = list[list[_Block]](), 0, Progress("ingest")
    for number, log in logs.items():
        for line, rows in log.table.blocks():
            if size > _BUNDLE_BYTES:
                yield bundle
                bundle, size = [], 0
            if not (bundle and bundle[-1][-1].log.roles is log.roles and _is_short(bundle[-1][-1].rows)):
                bundle.append([])
            bundle[-1].append(_Block(number, log, line, rows))
            size += len(rows) if isinstance(rows, str) else rows.nbytes
            progress.update(f"{log.table.name}, line {line:,}")
    yield bundle


def _is_short(rows: object) -> bool:
    """Whether this is a short text that ends with a whole row."""
    return isinstance(rows, str) and len(rows) < 1 << 18 and rows.endswith("\n") and not rows.count('"') % 2


def _write(bundle: list[list[_Block]], target: Path, by_file: bool) -> pa.Schema:
    table = pa.concat_tables((_cells(run, by_file) for run in bundle), promote_options="default")
    columns = {name: table[name] for name in table.column_names}
    with suppress(pa.ArrowInvalid):  # Times that are all ISO 8601 need not be kept as text.
        columns["time"] = columns.setdefault("time", pa.nulls(len(table))).cast("timestamp[us]")
    texts = [name for name in columns if columns[name].type == pa.string()]
    table = pa.table(columns | {name: _cleaned(columns[name]) for name in texts})
    coded = [*texts, "file", "flaw"]
    pq.write_table(table, target, compression="none", use_dictionary=coded, write_statistics=False)
    return table.schema


def _cleaned(column: pa.ChunkedArray) -> pa.Array:
    """Each distinct value is looked at once."""
    codes = column.dictionary_encode().combine_chunks()
    is_odd = pc.match_substring_regex(codes.dictionary, "^ | $|[^ -~]|^$")
    odd = codes.dictionary.filter(is_odd).to_pylist()
    if (cleaned := [clean(cell) or None for cell in odd]) == odd:
        return codes
    return pc.replace_with_mask(codes.dictionary, is_odd, pa.array(cleaned, pa.string())).take(codes.indices)


def _cells(run: list[_Block], by_file: bool) -> pa.Table:
    files, logs, firsts, parts = zip(*run, strict=True)
    table, roles, width = logs[0].table, logs[0].roles, len(logs[0].table.header)
    used = {place for places in (*roles.columns.values(), *roles.levels.values()) for place in places}
    rows = table.parse(
        0, "".join(parts) if run[1:] else parts[0], range(width) if roles.exercises else [*used]
    )
    starts = np.cumsum([0, *(part.count("\n") for part in parts[:-1])])
    block = np.searchsorted(starts, rows["line"], "right") - 1
    lines = pa.array(rows["line"].to_numpy() + (firsts - starts)[block])

    def column(value: int | str | None) -> pa.ChunkedArray:
        if isinstance(value, int):
            return rows[str(value)]
        return pa.chunked_array([pa.repeat(pa.scalar(value, pa.string()), len(rows))])

    def joined(parts: list[pa.ChunkedArray], mark: str | None) -> pa.ChunkedArray:
        return pc.binary_join_element_wise(*parts, mark, null_handling="replace") if parts[1:] else parts[0]

    count = rows["cells"].to_numpy()
    is_short = abs(count) < table.fewest_cells
    # A few lines of one cell are notes. Many are rows with another separator.
    is_note = is_short & (count == 1) & (np.bincount(block[count == 1], minlength=len(run)) <= 5)[block]
    # Numbered as in sql/staging/staged.sql.
    flaws = np.select([is_short & (count < 0), is_note, is_short, count > width], [1, 2, 3, 4])
    cells = {"file": np.array(files, np.int32)[block], "line": lines, "flaw": flaws.astype(np.int32)}
    for name, places in roles.columns.items():
        mark = " " if roles.format is TRANSCRIPT else {"skill": "~~", "time": " "}.get(name)
        found = list(map(column, places))
        cells[name] = joined(found, mark) if mark or not found[1:] else pc.coalesce(*found)
    if "attempt" in cells and roles.format.is_free_form:
        cells["problem_view"] = cells.pop("attempt")
    if levels := [(f"{name.capitalize()} ", p) for name, places in roles.levels.items() for p in places]:
        named = [pc.binary_join_element_wise(n, pc.utf8_trim_whitespace(column(p)), "") for n, p in levels]
        cells["hierarchy"] = joined(named, "~~")
    if by_file:
        cells["hierarchy"] = pa.array([PurePath(log.table.name).stem for log in logs]).take(block)
    if "student" not in cells:
        digests = pa.array([log.sha256[:12] for log in logs]).take(block)
        cells["student"] = pc.binary_join_element_wise(digests, lines.cast(pa.string()), ":")
    if roles.full_mark and "max_score" not in cells:
        cells |= {"max_score": column(roles.full_mark), "scale_from": column("heading")}
    if not (exercises := roles.exercises):
        return pa.table(cells)
    others = sorted(set(range(width)) - {one.scores[0] for one in exercises})
    cells["label"] = joined([column(place) for place in (*others[:8], *others[8:][-8:], None)], "~~")
    melted = {
        "exercise": [column(one.name) for one in exercises],
        "score": [pc.coalesce(*map(column, one.scores)) for one in exercises],
        "max_score": [column(one.full_mark) for one in exercises],
        "scale_from": [column("heading" if isinstance(one.full_mark, str) else None) for one in exercises],
    }
    if any(one.time for one in exercises):
        melted["time"] = [column(one.time) for one in exercises]
        cells.pop("time", None)
    ends = np.searchsorted(cells["file"], np.unique(cells["file"]), "right")
    kinds = (
        row_kinds(cells["student"][a:b].to_pylist(), [scores[a:b] for scores in melted["score"]])
        for a, b in pairwise([0, *ends])
    )
    cells["row_kind"] = np.concatenate([np.zeros(0, np.int8), *kinds])
    long = pa.table(cells).take(np.tile(np.arange(len(rows)), len(exercises)))
    for name, found in melted.items():
        long = long.append_column(name, pa.chunked_array([c for p in found for c in p.chunks], pa.string()))
    return long.filter(pc.or_(pc.is_valid(long["score"]), pc.greater(long["flaw"], 0)))
