"""The one path from recognised logs to steps: load, decide, convert, merge."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import partial

from prereqflow import db
from prereqflow.sources import scales
from prereqflow.sources.convert import decide, stage
from prereqflow.sources.dates import read_times
from prereqflow.sources.load import load
from prereqflow.sources.merge import merge
from prereqflow.sources.names import MISSING
from prereqflow.sources.order import OpenQuestion
from prereqflow.sources.rejects import NOT_GRADED, Count
from prereqflow.sources.transcript import read_transcript
from prereqflow.sources.work import Work

CourseTerm = tuple[str, str]


@dataclass(frozen=True)
class Reading:
    """The rows are in the views `staged` and `steps`."""

    # None unless dates may be day-first too; then what that would change, if anything.
    dates_decide: str | None
    scales: dict[CourseTerm, list[scales.Scale]]
    counts: list[Count]
    terms: dict[int, CourseTerm]  # those with a readable row, by term_id
    # By term_id: the sound rows that became no step. Empty if `staged` needed no change at all.
    merged_away: dict[int, Counter[str]]
    questions: dict[CourseTerm, str]
    choices: dict[str, object]  # as in `Work`
    pass_mark: float | None  # as in `TermSteps`


def read(work: Work, *, any_scale: bool = False) -> Reading:
    """With `any_scale`, scores that have no scale are read all the same, to be counted."""
    missing = ", ".join(map(db.literal, MISSING))
    work.rows("staging/macros", missing=missing, time_zone=db.literal(work.source.time_zone))
    load(work)
    pass_mark = read_transcript(work) if work.source.transcript else None
    decide(work)
    times, dates_decide = read_times(work)
    stage(work, times, work.source.score_scale)
    found = scales.read_scales(work)
    if any_scale and any(map(scales.lack_a_scale, found.values())):
        stage(work, times, "range")
    counts = [Count(*row) for row in work.rows("staging/counts")]
    terms = {c.term_id: (c.course, c.term or "") for c in counts if c.reason in (None, NOT_GRADED)}
    merged_away, doubts = merge(work, counts)
    questions = {terms[number]: doubt for number, doubt in doubts.items()}
    questions |= {name: question for name in found if (question := scales.question(work, found[name]))}
    for log in work.logs:
        for doubt in filter(partial(_matters, work), log.roles.doubts):
            questions = dict.fromkeys(terms.values(), doubt.question) | questions
    work.choices["columns"] = sorted(
        {json.dumps(log.headings) for log in work.logs if not log.roles.exercises}
    )
    return Reading(dates_decide, found, counts, terms, merged_away, questions, work.choices, pass_mark)


def _matters(work: Work, doubt: OpenQuestion) -> bool:
    is_answered = doubt.is_of_students and work.source.overlaps == "classes"
    return not is_answered and (doubt.matters_alone or len(work.logs) > 1)
