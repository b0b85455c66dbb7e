"""Which columns of a table with a row for each student are exercises, and where their full marks stand."""

import logging
import re
from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from prereqflow.errors import DataError
from prereqflow.sources import contents
from prereqflow.sources.columns import Columns
from prereqflow.sources.names import SUMMARY, column_key, in_words, loose
from prereqflow.sources.q_matrix import QMatrix
from prereqflow.sources.scores import is_numeric, read_number, split_heading
from prereqflow.sources.table import NoTable, Table

logger = logging.getLogger(__name__)

# Headings that qualify an exercise's name, as Open edX, Gradescope, Google Forms and Microsoft Forms do.
_SCORE_OF = re.compile(r"(?i)(.+?) ?(?:\(Earned\)|\[Score\]|\.\.Earned\.)|Points - (.+)")
_MAXIMUM_OF = re.compile(r"(?i)(.+?)(?: ?\(Possible\)|\.\.Possible\.|[ ._-]+Max(?:[ ._](?:Points|Score))?)")
# Canvas writes a question's id and text over the answers, and its full mark over the scores beside them.
_QUESTION, _POINTS = re.compile(r"(\d+): (.*)"), re.compile(r"(\d+(?:[.,]\d+)?)(?:\.\d+)?")
_NO_EXERCISE = re.compile(
    r"(?i).*\b(total|(current|final) (score|points|grade)|id|count|n (in)?correct)\b.*|grade|score|attempt"
)


class Exercise(NamedTuple):
    """A number is the place of a column that holds the value, and text is the value itself."""

    name: str | int
    scores: list[int]  # the first that is filled counts
    full_mark: str | int | None
    aliases: tuple[str, ...]  # what a Q-matrix may call it
    time: int | None = None


def find_exercises(table: Table, columns: Columns, q_matrix: QMatrix | None) -> list[Exercise]:
    """The exercises that the Q-matrix names or, without one, all that look like scores."""
    claimed = {place for places in columns.values() for place in places}
    found = [_with_time(table, one) for one in _candidates(table) if one.scores[0] not in claimed]
    scored = [
        one
        for one in found
        if is_numeric([value for place in one.scores for value in table.values(place)])
        and not contents.holds_times(table, one.scores[0])
        and not any(re.fullmatch(SUMMARY, name) or _NO_EXERCISE.fullmatch(name) for name in one.aliases)
    ]
    scored = [one for one in scored if one.full_mark is not None] or scored
    if q_matrix is None:
        return _without_total(table, scored)
    named, unread = [], []
    for one in found:
        if name := next(filter(q_matrix.find, one.aliases), None):
            named.append(one._replace(name=name))
        elif isinstance(one.name, int) and any(map(q_matrix.find, table.values(one.name))):
            named.append(one)
        elif one in scored:
            unread.append(one.aliases[0])
    if len(unread) > 1 and not named and not repeats_students(table, columns):
        raise NoTable(
            f"no column of {table.name} is an exercise of {q_matrix.name}; give them the same names"
        )
    if answers := [name for name, *_ in named if re.fullmatch(r"(?i)(response|answer)\W*\d+", str(name))]:
        raise DataError(
            f'"{answers[0]}" in {table.name} holds answers, not scores; export the grades instead'
        )
    if len({one.name for one in named}) < len(named):
        raise DataError(
            f"several columns of {table.name} are one exercise of {q_matrix.name}; name each in full"
        )
    if named and unread:
        logger.warning("%s: not in the Q-matrix, so not read: %s", table.name, in_words(unread, 10))
    return named


def repeats_students(table: Table, columns: Columns) -> bool:
    """Whether students have more rows than retakes would give them."""
    students = [cell for place in columns.get("student", [])[:1] for cell in table.values(place)]
    return len(students) > 2 * len(set(students))


def _without_total(table: Table, exercises: list[Exercise]) -> list[Exercise]:
    """Under any heading and on any scale, a total rises and falls with the sum of the other columns."""
    if len(exercises) < 4 or len(table.sample) < contents.FEW:
        return exercises
    cells = [[row[one.scores[-1]] for row in table.sample] for one in exercises]
    numbers = {cell: number.value for cell in set[str]().union(*cells) if (number := read_number(cell))}
    scores = np.array([[numbers.get(cell) or 0.0 for cell in column] for column in cells])
    scores -= scores.mean(axis=1, keepdims=True)
    others = scores.sum(axis=0) - scores
    sizes = np.linalg.norm(scores, axis=1) * np.linalg.norm(others, axis=1)
    totals = np.flatnonzero((scores * others).sum(axis=1) > 0.995 * sizes)
    return [one for number, one in enumerate(exercises) if list(totals) != [number]]


def _with_time(table: Table, one: Exercise) -> Exercise:
    """Gradescope writes when each assignment was handed in, under its name, a few columns on."""
    for place in range(one.scores[0] + 1, min(one.scores[0] + 4, len(table.header))):
        if table.header[place].startswith(f"{one.aliases[0]} ") and contents.holds_times(table, place):
            return one._replace(time=place)
    return one


def _named_above(table: Table) -> dict[int, Exercise]:
    """Columns of one heading that the rows above tell apart, as WeBWorK's set and problem number do."""
    exercises: dict[str, Exercise] = {}
    for heading, count in Counter(table.header if table.above else ()).items():
        places = [place for place, name in enumerate(table.header) if name == heading]
        rows = [row for row in ([cells[place] for place in places] for cells in table.above) if all(row)]
        depths = (n for n in range(1, len(rows) + 1) if len(set(zip(*rows[:n], strict=True))) == count)
        if count < 2 or not (depth := next(depths, 0)):
            continue
        for place, *labels in zip(places, *rows, strict=True):
            name = " / ".join(labels[:depth][-2:])
            highest = max((n.value or 0 for n in map(read_number, table.values(place)) if n), default=0)
            # Scores from 0 to 1 are shares, and the points above them are their weights.
            full_mark = (
                labels[-1] if labels[depth:] and highest > 1 and _POINTS.fullmatch(labels[-1]) else None
            )
            exercises.setdefault(name, Exercise(name, [place], full_mark, (name, labels[depth - 1])))
    return {one.scores[0]: one for one in exercises.values()}


def _scores_beside_answers(table: Table) -> set[int]:
    """In any language, a form heads the scores after a question's answers with its text and a word."""
    by_word = defaultdict[str, list[int]](list)
    for place, (question, heading) in enumerate(pairwise(map(loose, table.header)), 1):
        if question and question != heading and question in heading and not _MAXIMUM_OF.fullmatch(heading):
            by_word[heading.replace(question, "")].append(place)
    return {
        place
        for places in by_word.values()
        if places[1:]
        and all(table.values(p) and is_numeric(table.values(p)) for p in places)
        and any(_follows_answers(table, place) for place in places)
        for place in places
    }


def _follows_answers(table: Table, place: int) -> bool:
    """Answers that are numbers look like scores, but they decide the column after them, or it is a share."""
    is_share = all("/" in value for value in table.values(place))
    return is_share or not is_numeric(table.values(place - 1)) or contents.determines(table, place - 1, place)


def _candidates(table: Table) -> list[Exercise]:
    header, by_key = table.header, {key: place for place, key in enumerate(table.keys)}
    maxima = {m[1]: place for place, name in enumerate(header) if (m := _MAXIMUM_OF.fullmatch(name))}
    exercises, beside = _named_above(table), set[int | None]()
    scores_of = _scores_beside_answers(table)
    for place, (heading, following) in enumerate(zip(header, [*header[1:], ""], strict=True)):
        name, full_mark = split_heading(heading)
        if place in exercises:
            continue
        if (question := _QUESTION.fullmatch(heading)) and (points := _POINTS.fullmatch(following)):
            exercises[place] = Exercise(heading, [place + 1], points[1], (heading, *question.groups()))
            beside.add(place + 1)
        elif re.fullmatch(r"(earned)?points\d*", column_key(following)) and header.count(following) > 1:
            exercises[place] = Exercise(heading, [place + 1], None, (heading,))
            beside.add(place + 1)
        elif number := re.fullmatch(r"autoscore(\d+)", table.keys[place]):
            # Blackboard's test results. Questions may come in another order for each student.
            text, manual, maximum = (
                by_key.get(f"{key}{number[1]}") for key in ("question", "manualscore", "possiblepoints")
            )
            names = (f"Question {number[1]}", f"Question ID {number[1]}")
            exercises[place] = Exercise(text or names[0], [manual or place, place], maximum, names)
            beside |= {
                text,
                manual,
                maximum,
                by_key.get(f"questionid{number[1]}"),
                by_key.get(f"answer{number[1]}"),
            }
        elif heading:
            if (match := _SCORE_OF.fullmatch(heading)) or place in scores_of:
                name = match[1] or match[2] if match else header[place - 1]
                beside.add(by_key.get(column_key(name)))
            beside.add(maxima.get(name))
            aliases = (heading, name, re.sub(r" \(\d{3,}\)$|^[\d.]+: ", "", name))
            exercises[place] = Exercise(heading, [place], maxima.get(name, full_mark), aliases)
    return [exercise for place, exercise in exercises.items() if place not in beside]
