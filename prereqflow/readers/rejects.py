"""Rows that are left out of a file: kept in the private folder, counted, and never shown in a message."""

import csv
import heapq
from itertools import groupby, repeat
from pathlib import Path

from prereqflow.errors import DataError
from prereqflow.readers.table import Table

NOTE = "note, repeated header or summary row"
# These are not data, so they do not count towards the share of bad rows.
_HARMLESS = (NOTE, "no exercise and no score")
_ADVICE = {
    "unreadable time": 'If that column holds no dates, set columns = { time = "" }',
    "unreadable problem view or attempt": 'If that column holds no counts, set columns = { attempt = "" }',
    "unreadable position": 'If that column holds no order, set columns = { position = "" }',
    "score out of range": "If the scores have another scale, set score_scale or map max_score",
    "too many cells": "A cell that holds the separator, as 0,5 may, needs quotes",
    "student id rounded by a spreadsheet": "Export the file again, without saving it in a spreadsheet",
}

# Line numbers by reason. A gradebook's line is there once for each of its bad cells.
Rejects = dict[str, list[int]]


def keep_rejects(table: Table, rejects: Rejects, path: Path) -> None:
    """Add each rejected line, with its reason, to the file `path`."""
    in_order = heapq.merge(*(zip(sorted(lines), repeat(reason)) for reason, lines in rejects.items()))
    rows, is_new = table.rows(), not path.exists()
    with path.open("a", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        if is_new:
            writer.writerow(["file", "line", "reason", "row"])
        for line, faults in groupby(in_order, key=lambda reject: reject[0]):
            text = next((row.text for row in rows if row.line == line), "")
            reasons = "; ".join(dict.fromkeys(reason for _, reason in faults))
            writer.writerow([_inert(table.name), line, reasons, _inert(text.rstrip("\n"))])


def check_share(name: str, rejects: Rejects, rows: int, max_share: float, path: Path) -> None:
    counts = {reason: len(lines) for reason, lines in sorted(rejects.items()) if reason not in _HARMLESS}
    if (bad := sum(counts.values())) <= max_share * rows:
        return
    reason = max(counts, key=counts.__getitem__)
    sentences = [
        f"{name}: {reason}, first on line {min(rejects[reason])}",
        _ADVICE.get(reason),
        f"In all, {bad:,} of {rows:,} rows cannot be read, which is more than max_bad_share ({max_share:g})",
        f"They are in {path}",
    ]
    raise DataError(". ".join(filter(None, sentences)))


def _inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
