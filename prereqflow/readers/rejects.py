"""Rows that are left out of a file: kept in the private folder, counted, and never shown in a message."""

import csv
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from prereqflow.errors import DataError
from prereqflow.readers.table import Table

NOTE = "note, repeated header or summary row"
NO_RESPONSE = "no exercise and no score"
# These are not data, so they do not count towards the share of bad rows.
_HARMLESS = (NOTE, NO_RESPONSE)
_ADVICE = {
    "unreadable time": 'If that column holds no dates, set columns = { time = "" }',
    "unreadable problem view or attempt": 'If that column holds no counts, set columns = { attempt = "" }',
    "unreadable position": 'If that column holds no order, set columns = { position = "" }',
    "score out of range": "If the scores have another scale, set score_scale or map max_score",
}

# A line number and a reason.
Reject = tuple[int, str]


def keep_rejects(table: Table, rejects: Iterable[Reject], path: Path) -> None:
    """Add to the file `path` each rejected line with its reason."""
    reasons = dict(rejects)
    last, is_new = max(reasons), not path.exists()
    with path.open("a", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        if is_new:
            writer.writerow(["file", "line", "reason", "row"])
        for row in table.rows():
            if row.line in reasons:
                writer.writerow(
                    [_inert(table.name), row.line, reasons[row.line], _inert(row.text.rstrip("\n"))]
                )
            if row.line >= last:
                break


def check_share(name: str, rejects: list[Reject], rows: int, max_share: float, path: Path) -> None:
    bad = Counter(reason for _, reason in rejects if reason not in _HARMLESS)
    if bad.total() <= max_share * rows:
        return
    reason, count = bad.most_common(1)[0]
    line = min(line for line, other in rejects if other == reason)
    sentences = [
        f"{bad.total():,} of the {rows:,} rows of {name} cannot be read, which is more than max_bad_share "
        f"({max_share:g})",
        f"The commonest reason is: {reason} ({count:,}, first on line {line})",
        _ADVICE.get(reason),
        f"The rows are in {path}",
    ]
    raise DataError(". ".join(filter(None, sentences)))


def _inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
