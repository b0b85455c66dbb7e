"""A registrar's grades as scores from 0 to 1."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from prereqflow.errors import DataError, UsageError
from prereqflow.settings.reading import ReadSettings
from prereqflow.sources.names import MISSING, loose
from prereqflow.sources.scores import read_number

# Each letter's grade points, over 4.
_POINTS = {"A": 4, "AB": 3.5, "B": 3, "BC": 2.5, "C": 2, "CD": 1.5, "D": 1}
LETTERS = {name: points / 4 for name, points in _POINTS.items()} | {
    letter + sign: round(min(1, (_POINTS[letter] + step) / 4), 3)
    for letter in "ABCD"
    for sign, step in (("+", 0.3), ("-", -0.3))
}
LETTERS |= dict.fromkeys(["E", "F", "FX", "WF", "WU", "FN", "XF", "UW"], 0.0)
_PASS_OR_FAIL = dict.fromkeys(["P", "S", "CR", "PASS", "PASSED", "CREDIT", "SATISFACTORY"], 1.0)
_PASS_OR_FAIL |= dict.fromkeys(["NP", "U", "NC", "NCR", "NOPASS", "NOCREDIT", "UNSATISFACTORY"], 0.0)
_NO_GRADE = {
    "a withdrawal": "W, WP, WD, WX, EW, MW, Q, DR, DROP, DROPPED, WITHDRAWN, WITHDREW, WITHDRAWAL",
    "an incomplete": "I, IN, INC, IP, INCOMPLETE, INPROGRESS, DEF, NR, NG, RD, X",
    "an audit or a transfer": "AU, AUD, AUDIT, T, TR, TC, TA, TB, TRANSFER, AP, EX, EXEMPT",
}
_REASONS = {code: reason for reason, codes in _NO_GRADE.items() for code in codes.split(", ")}
# A+ counts 4.33 in some colleges.
_MOST_POINTS = 4.34


class Grade(NamedTuple):
    score: float | None = None
    is_pass_or_fail: bool = False
    left_out: str | None = None


class Grades(NamedTuple):
    by_cell: dict[str, Grade]  # without those that cannot be read
    pass_mark: float  # the lowest score that passes
    # Whether 0 is far below a fail, as in percentages, and so means that no work was marked.
    zero_is_absence: bool


def read_grades(cells: Mapping[str, int], settings: ReadSettings, name: str) -> Grades:
    """`cells` says how often each occurs."""
    declared = {_code(cell): Grade(score) for cell, score in settings.outcomes.items()}
    declared |= {_code(cell): Grade() for cell in (*MISSING, *settings.missing_codes)}
    codes = Counter[str]()
    for cell, rows in cells.items():
        codes[_code(cell)] += 0 if _code(cell) in declared else rows
    numbers = {code: value for code in +codes if (value := _number(code)) is not None}
    letters = sum(rows for code, rows in codes.items() if LETTERS.get(code))
    full_mark = _full_mark(Counter({numbers[code]: codes[code] for code in numbers}), letters, settings, name)
    is_points = full_mark == 4
    known = {code: Grade(score, is_pass_or_fail=True) for code, score in _PASS_OR_FAIL.items()}
    known |= {code: Grade(left_out=reason) for code, reason in _REASONS.items()}
    # Letters and percentages have no common scale, except in a fail.
    known |= {code: Grade(score) for code, score in LETTERS.items() if is_points or not score}
    known |= dict.fromkeys(["FAIL", "FAILED"], Grade(0.0))
    if is_points and codes["E"] and codes["F"]:
        known["E"] = Grade(0.125)  # The lowest pass, as in Europe.

    def scaled(number: float) -> Grade:
        return Grade(min(number / full_mark, 1) if number <= _MOST_POINTS else number / full_mark)

    known |= {code: scaled(number) for code, number in numbers.items()} | declared
    pass_mark: float | None = 0.1 if is_points else 0.5
    if settings.pass_grade:
        number = _number(code := _code(settings.pass_grade))
        pass_mark = known.get(code, Grade() if number is None else scaled(number)).score
    if not pass_mark or pass_mark > 1:
        raise UsageError(f'pass_grade "{settings.pass_grade}" is not a passing grade on the scale of {name}')
    by_cell = {cell: known[_code(cell)] for cell in cells if _code(cell) in known}
    return Grades(by_cell, pass_mark, full_mark >= 10)


def _code(cell: str) -> str:
    """Without spaces, a needless .0, or the star or (R) that marks a repeated course."""
    text = loose(cell).upper().replace("\u2212", "-")
    return re.sub(r"\s|\*|\(R\)|%|(?<=[A-C])/(?=[B-D])|(?<=\d)[.,]0+$", "", text)


def _number(code: str) -> float | None:
    number = read_number(code) if re.fullmatch(r"-?[\d.,]+", code) else None
    return number.value if number else None


def _full_mark(numbers: Counter[float], letters: int, settings: ReadSettings, name: str) -> float:
    if isinstance(settings.score_scale, float):
        return settings.score_scale
    if letters >= numbers.total():
        return 4
    marks = sorted(numbers.elements())
    lowest, highest = marks[0], marks[-1 - len(marks) // 100]  # A stray mark is a bad row.
    # Grade points that never fall below 1 may be of a scale on which 1 is the best.
    if 1 < highest <= _MOST_POINTS and (lowest < 1 or letters or len(marks) < 100):
        return 4
    if highest <= 1 or 40 < highest <= 100:
        return 1 if highest <= 1 else 100
    raise DataError(
        f"{name} has grades from {lowest:g} to {highest:g}. If the highest is best, set score_scale "
        "(--score-scale) to the full mark. If not, give each grade its score from 0 to 1 in outcomes"
    )
