"""The rows above and below a gradebook's students. Their figures tell them, whatever their language."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from prereqflow.sources.scores import read_number

Floats = NDArray[np.float64]
# Numbered as in sql/staging/wide.sql.
STUDENT, NOTE, FULL_MARKS = range(3)
_MOST, _FEWEST_STUDENTS = 8, 5


def row_kinds(ids: Sequence[str | None], columns: Sequence[pa.ChunkedArray]) -> NDArray[np.int8]:
    """The kind of each row, given its student's id and its cell in each exercise's column."""
    codes = pa.chunked_array([c for column in columns for c in column.chunks], pa.string())
    codes = codes.fill_null("").dictionary_encode().combine_chunks()
    facts = np.array([_facts(cell) for cell in codes.dictionary.to_pylist()]).reshape(-1, 3)
    values, rounding, is_text = facts[codes.indices.to_numpy()].reshape(len(columns), len(ids), 3).T
    kinds, has_number = np.full(len(ids), STUDENT, np.int8), ~np.isnan(values).all(axis=1)
    if len(columns) < 2 or len(rows := np.flatnonzero(has_number)) <= _FEWEST_STUDENTS:
        return kinds
    lacks_id = _lack_ids(ids, has_number | is_text.any(axis=1))
    first = rows[~lacks_id[rows]][:1].sum()
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # A column may be empty.
        highest = np.nanmax(values[~lacks_id], axis=0, initial=0)
        for row in np.flatnonzero(lacks_id[:first]):
            is_top = has_number[row] and not (values[row] < highest).any()
            kinds[row] = FULL_MARKS if is_top else STUDENT if has_number[row] else NOTE
        kinds[(kinds == STUDENT) & _are_no_scores(values, lacks_id)] = NOTE
        rows = rows[kinds[rows] == STUDENT]
        for inwards in (rows[::-1], rows):
            inwards = inwards[kinds[inwards] == STUDENT]
            kinds[inwards[: _summaries(values[inwards], rounding[inwards], lacks_id[inwards])]] = NOTE
    return kinds


def _facts(cell: str) -> tuple[float, float, bool]:
    """A cell's value, how far rounding may have moved it, and whether it is text."""
    number, decimals = read_number(cell), re.search(r"[.,](\d+)", cell)
    rounding = 0.51 * 10.0 ** -(len(decimals[1] if decimals else "") + 2 * ("%" in cell))
    return np.nan if not number or number.value is None else number.value, max(rounding, 1e-9), not number


def _lack_ids(ids: Sequence[str | None], is_filled: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """A word is no id where all but a few are numbers or addresses."""
    is_word = np.array([bool(one) and not re.search(r"[\d@]", one or "") for one in ids]) & is_filled
    are_few = is_word.sum() <= min(_MOST, is_filled.sum() / 4)
    return np.array([not one for one in ids]) | (is_word & are_few)


def _are_no_scores(values: Floats, lacks_id: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The rows without an id that mostly hold figures that no student has, where students have few."""
    scores = values[~lacks_id & ~np.isnan(values).all(axis=1)]
    usual, is_filled = np.unique(scores), ~np.isnan(values)
    is_new = is_filled & ~np.isin(values, usual)
    return lacks_id & (10 * len(usual) <= scores.size) & (2 * is_new.sum(axis=1) > is_filled.sum(axis=1))


def _summaries(values: Floats, rounding: Floats, lacks_id: NDArray[np.bool_]) -> int:
    """How many rows at the start sum up the rest: a mean or a total, and any other figures beside it."""
    for count in range(1, min(_MOST, len(values) - _FEWEST_STUDENTS) + 1):
        block, body = values[:count], values[count:]
        # A row without an id need only be near, since each program treats blanks in its own way.
        spread = np.nanstd(body, axis=0)
        slack = np.where(lacks_id[:count, None], spread / 3, np.minimum(rounding[:count], spread / 5))
        figures = [np.nanmean(body, 0), np.nansum(body, 0), np.nansum(body, 0) / len(body)]
        if not (is_summary := _equal_any(block, figures, slack)).any() or not np.nanmax(spread) > 0:
            continue
        figures = [how(body, 0) for how in (np.nanmedian, np.nanmin, np.nanmax)]
        figures += [spread, np.nanstd(body, 0, ddof=1), (~np.isnan(body)).sum(0)]
        if (is_summary | lacks_id[:count] | _equal_any(block, figures, slack)).all():
            return count + int(lacks_id[count:].argmin())
    return 0


def _equal_any(rows: Floats, figures: list[Floats], slack: Floats) -> NDArray[np.bool_]:
    """Whether each row equals one of the figures, in at least two columns and in all that it fills."""
    gaps = np.abs(rows - np.array(figures)[:, None])
    return np.asarray((~(gaps > slack + 1e-9).any(axis=2) & ((gaps < np.inf).sum(axis=2) > 1)).any(axis=0))
