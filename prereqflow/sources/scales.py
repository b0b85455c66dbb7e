"""Whether the scores of a course term bear out the full marks that they were read with."""

from collections import defaultdict
from typing import NamedTuple

from prereqflow.sources.work import Work

# With fewer scores, chance explains why nobody has full marks.
_ENOUGH = 20


class Scale(NamedTuple):
    """The scores of one exercise, in points."""

    problem: str
    file: int
    decided_by: str
    full_mark: float
    scores: int
    lowest: float
    highest: float
    at_highest: int
    outside: int  # below 0 or above the full mark
    outside_values: list[float]


def read_scales(work: Work) -> dict[tuple[str, str], list[Scale]]:
    scales = defaultdict(list)
    for course, term, *scale in work.rows("staging/scales") if work.is_free_form else ():
        scales[course, term].append(Scale(*scale))
    return scales


def lack_a_scale(scales: list[Scale]) -> list[Scale]:
    """A stray score outside 0 to 1 is a bad row. An exercise with several has a scale of its own."""
    return [one for one in scales if one.decided_by == "as written" and one.outside > max(1, one.scores / 20)]


def question(work: Work, scales: list[Scale]) -> str | None:
    """What the user must settle about one course term, if anything."""
    written = [one for one in scales if one.decided_by == "as written"]
    if unscaled := lack_a_scale(scales):
        return _no_scale(written, work.name(unscaled[0].file))
    beside = [one for one in scales if one.decided_by == "column" and one.full_mark >= 2]
    are_shares = sum(one.scores for one in beside) >= _ENOUGH and max(one.highest for one in beside) == 1
    if are_shares and "max_score" not in work.source.columns:
        return (
            f"no score in {work.name(beside[0].file)} is above 1, unlike its maxima. If they are shares, "
            'set columns = { max_score = "" }; if they are points, map max_score to its column'
        )
    # Extra credit takes a few students a little past the full mark, not a quarter of them far past it.
    over = [
        one for one in scales if one.outside > max(1, one.scores / 4) and one.highest > 1.2 * one.full_mark
    ]
    short = [
        one for one in scales if one.decided_by == "score_scale" and one.full_mark != 1 and _stops_short(one)
    ]
    # Among many exercises with partial credit, a few stop short by chance.
    if sum(map(_stops_short, written)) >= len(scales) / 20:
        short += filter(_stops_short, written)
    for one in [*over, *short]:
        other = (
            "list codes in missing_codes" if over else f"set full_marks = {one.full_mark:g} if all have that"
        )
        return (
            f'the scores of "{one.problem}" in {work.name(one.file)} reach {one.highest:g}, but its full '
            f"mark is taken to be {one.full_mark:g}. Give each such exercise its own, as in "
            f'full_marks = {{ "{one.problem}" = ... }}, or {other}'
        )
    return None


def _stops_short(one: Scale) -> bool:
    """Whether scores seem to be out of less than the full mark.

    Even on a hard exercise someone passes a fifth of it. And if a quarter of the students share the top
    score, at half marks or less, that score is the likelier full mark.
    """
    ceiling = one.full_mark / (2 if one.at_highest >= one.scores / 4 else 5)
    return one.scores >= _ENOUGH and 0 < one.highest <= ceiling


def _no_scale(scales: list[Scale], name: str) -> str:
    values = sorted({value for one in scales for value in one.outside_values})
    is_mostly_inside = 3 * sum(one.outside for one in scales) < sum(one.scores for one in scales)
    if is_mostly_inside and len(values) < 6 and not any(0 <= value <= 3 for value in values):
        codes = ", ".join(f"{value:g}" for value in values)
        return (
            f"most scores in {name} run from 0 to 1, but some are {codes}. If those mean missing, set "
            f"missing_codes = [{codes}]; if they are marks, set full_marks for their exercises"
        )
    lowest, highest = min(one.lowest for one in scales), max(one.highest for one in scales)
    return (
        f"{name} has scores from {lowest:g} to {highest:g}, not from 0 to 1. List any that mean missing in "
        "missing_codes. Then add a max_score column, give each exercise's full mark in full_marks, or set "
        'score_scale (--score-scale): to the full mark of all, such as 100; to "range"; or to "above-mean"'
    )
