"""The noise that keeps a graph's figures from telling how a single student did.

Two versions can differ by one student, and the difference of two exact figures is that student's. Rounding
does not mend it, since a figure that crosses a step shows which way the student pulled. So each figure that
depends on results gets normal noise, four times as large as a typical student's pull on it. That pull
shrinks as 1/n and the sampling error as 1/sqrt(n), so the noise costs little.

Fresh noise in every version would average away. So it is drawn from keys, in three layers:

- The cell's records. Until they change, no number of versions gives a second draw.
- Those and the exact figure. A fitted figure also moves with work outside its cell, and that must not show.
- The cell's newest student. A late student's cells all share this draw, which their average cannot remove.
"""

from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from prereqflow.results.cell_keys import CellRecords, Cells, Floats, Keys, mix
from prereqflow.results.graph import MIN_STUDENTS_SHOWN, Graph
from prereqflow.results.published_fields import AS_IT_IS, P, Protection, protection_of

# The noise in two versions' difference is then that of 32 more students.
_NOISE = 4.0
# The size of the second and third layers, against the first.
_LAYER = 0.5
# No chance is moved across these, so that it still agrees with the grade that it earned.
_CHANCE_BANDS = np.array([0, 0.5, 0.9, 1])
# A cell's fitted figures need about this many students who differ from the rest. The count has noise too.
_LEAST_UNLIKE, _UNLIKE_NOISE = 5, 2.0
_FITTED = {P.SHARE, P.SHARE_OF_MASTERS, P.LOG_ODDS, P.CORRELATION, P.ESTIMATE, P.STANDARD_ERROR, P.FLAG}
# Of n students, a typical one moves a figure by `size / n ** power`: in log-odds for a chance, and in
# proportion where the noise multiplies.
_PULLS = {
    P.MEAN: (0.5, 1),
    P.MEAN_OF_HALF: (1, 1),
    P.CHANCE: (1, 0.5),
    P.Z_SCORE: (1, 0.5),
    P.LOG_LOSS: (0.3, 1),
    P.GAIN: (0.05, 1),
    P.ROUGH: (1, 0.5),
    P.TWO_DIGITS: (0.25, 0.5),
    P.TALLY: (0.5, 0),
    P.PRACTICE: (1, 0),
    P.SHARE: (0.5, 1),
    P.SHARE_OF_MASTERS: (0.5, 1),
    P.LOG_ODDS: (2, 1),
    P.CORRELATION: (1, 1),
    P.ESTIMATE: (1, 1),
    P.STANDARD_ERROR: (1, 1),
}
# A pair's figures that differ with the way round that it is taken.
_ONE_WAY = {P.CHANCE, P.SHARE_OF_MASTERS, P.MEAN_OF_HALF}
# Each is the other's figure for the pair turned round, and must not be a second draw of it.
_MIRRORS = {"a_without_b": "b_without_a", "reverse_confidence": "confidence"}
# Beside a figure in a dictionary, these say how many students it rests on at most.
_SIZES = ("students", "first_attempts")


def blur_graph(graph: Graph, records: CellRecords) -> Graph:
    """The graph as it may be shown. Every way to a graph ends here."""
    blurred = {}
    for name in (field.name for field in fields(graph)):
        if isinstance(value := getattr(graph, name), pd.DataFrame):
            is_exact = value.empty or all(protection_of(f"{name}.{column}") in AS_IT_IS for column in value)
            blurred[name] = value if is_exact else blur_table(name, value, records.cells(value), graph.skills)
        else:
            blurred[name] = blur_figures(name, value, records.whole)
    return replace(graph, **blurred)


def blur_table(table: str, frame: pd.DataFrame, cells: Cells, skills: pd.DataFrame) -> pd.DataFrame:
    kinds = {name: kind for name in frame if (kind := protection_of(f"{table}.{name}")) not in AS_IT_IS}
    blurred = {}
    too_alike = np.any(
        [unlike + _UNLIKE_NOISE * _normal(key, "unlike") < _LEAST_UNLIKE for key, unlike in cells.unlike],
        axis=0,
    )
    pulls = {name: _pull(kind, name, frame, cells, skills) for name, kind in kinds.items() if kind in _PULLS}
    for name, kind in kinds.items():
        column = frame[name]
        if kind is not P.FLAG:
            values = column.to_numpy(float, na_value=np.nan)
            if kind is P.STANDARD_ERROR:  # It is the error of the estimate as published.
                noise = _NOISE * np.hypot(1, _LAYER) * pulls[name.removesuffix("_error")]
                values = np.hypot(values, noise)
            values = _blurred(kind, name, values, pulls[name], cells)
            if kind is P.PRACTICE:
                values = values.clip(frame["students"].to_numpy(float))
            column = pd.Series(values, frame.index).astype(column.dtype)
        blurred[name] = column.mask(too_alike, None) if kind in _FITTED and too_alike.any() else column
    if "reverse_confidence" in blurred:
        # The two are chances of things that exclude each other. The smaller gives way.
        ahead, back = blurred["confidence"], blurred["reverse_confidence"]
        blurred["confidence"] = ahead.mask(ahead < back, np.minimum(ahead, 1 - back).round(2))
        blurred["reverse_confidence"] = back.mask(back <= ahead, np.minimum(back, 1 - ahead).round(2))
    return frame.assign(**blurred)


def _pull(kind: Protection, name: str, frame: pd.DataFrame, cells: Cells, skills: pd.DataFrame) -> Floats:
    """How far a typical student moves each figure of a column."""
    (size, power), students = _PULLS[kind], cells.students
    if name.startswith("carry_over") and "students_in_order" in frame:
        students = frame["students_in_order"].to_numpy(float, na_value=1).clip(1)
    if kind is P.PRACTICE and cells.practice_spread is not None:
        return cells.practice_spread
    if f"{name}_error" in frame:
        size, power = frame[f"{name}_error"].to_numpy(float, na_value=np.nan), 0.5
    if kind is P.LOG_ODDS and "mean_score" in frame:
        # The rarer one outcome is, the further it moves the log-odds.
        mean = frame["mean_score"].to_numpy(float, na_value=0.5).clip(0.02, 0.98)
        size = size / np.sqrt(4 * mean * (1 - mean))
    if kind is P.SHARE_OF_MASTERS:
        rates = skills.set_index("skill")["mastery_rate"].fillna(1).clip(0.1)
        students = students * rates[frame["skill_a" if name in _MIRRORS else "skill_b"]].to_numpy()
    if cells.turned is not None and kind not in (P.CHANCE, P.ROUGH):
        # K figures a skill hold a student's results as one eigenvector, unless noise grows as sqrt(K).
        size = size * np.sqrt(1 + 2 * frame[name].count() / len(skills) / _NOISE**2)
    return size / students**power


def blur_figures(path: str, value: Any, cell: Cells) -> Any:
    """A value of the whole cohort, or dictionaries and lists of them."""
    if isinstance(value, dict):
        students = min(
            [cell.students[0], *(value[size] for size in _SIZES if isinstance(value.get(size), int))]
        )
        cell = replace(cell, students=np.array([float(students)]))
        return {key: blur_figures(f"{path}.{key}", item, cell) for key, item in value.items()}
    if isinstance(value, list | tuple):
        keys = mix(cell.key, np.arange(len(value)))[:, None]
        return type(value)(
            blur_figures(path, item, replace(cell, key=key)) for item, key in zip(value, keys, strict=True)
        )
    if (kind := protection_of(path)) in AS_IT_IS or value is None:
        return value
    if cell.students[0] < MIN_STUDENTS_SHOWN and kind is not P.TWO_DIGITS:
        return None
    size, power = _PULLS[kind]
    figure = float(
        _blurred(kind, path, np.array([float(value)]), size / cell.students.clip(1) ** power, cell)[0]
    )
    return round(figure) if isinstance(value, int) else figure


def _blurred(kind: Protection, name: str, values: Floats, pull: Floats, cells: Cells) -> Floats:
    key = cells.key
    if cells.turned is not None:
        key = cells.turned if name in _MIRRORS else key if kind in _ONE_WAY else key + cells.turned
    name = _MIRRORS.get(name, name)
    # One draw at two sizes would give itself away, so the size moves in steps and each has its own draw.
    with np.errstate(divide="ignore"):
        step = (4 * np.log2(pull)).round() + 0.0
    key = mix(key, name, step)
    draw = _normal(key) + _LAYER * _normal(key, values + 0.0)
    if cells.newest is not None:
        draw += _LAYER * _normal(cells.newest, name)
    noise = _NOISE * 2 ** (step / 4) * draw
    match kind:
        case P.MEAN | P.MEAN_OF_HALF | P.SHARE | P.SHARE_OF_MASTERS:
            return _tidy((values + noise).clip(0, 1))
        case P.CORRELATION:
            return _tidy((values + noise).clip(-1, 1))
        case P.STANDARD_ERROR:
            return _tidy(values * np.exp(noise))
        case P.LOG_LOSS | P.GAIN:
            return (values + noise).round(4)
        case P.CHANCE:
            return _shift_odds(values, noise)
        case P.TALLY | P.PRACTICE:
            return (values + noise).round().clip(0)
        case P.ROUGH:
            return _two_digits(values * np.exp(noise)).round()
        case P.TWO_DIGITS:
            return _two_digits(values * np.exp(noise))
    return _tidy(values + noise)


def _normal(key: Keys, *more: ArrayLike) -> Floats:
    return ndtri(((mix(key, *more) >> 12) + 0.5) / 2**52)


def _tidy(values: Floats) -> Floats:
    return values.round(3) + 0.0


def _two_digits(values: Floats) -> Floats:
    known = ~np.isnan(values)
    values[known] = [float(f"{value:.2g}") for value in values[known].tolist()]
    return values


def _shift_odds(chances: Floats, noise: Floats) -> Floats:
    band = (np.searchsorted(_CHANCE_BANDS, chances, side="right") - 1).clip(0, len(_CHANCE_BANDS) - 2)
    lowest, highest = _CHANCE_BANDS[band], _CHANCE_BANDS[band + 1] - 0.01
    weight = chances * np.exp(noise)
    return (weight / (weight + 1 - chances)).clip(lowest, highest).round(2)
