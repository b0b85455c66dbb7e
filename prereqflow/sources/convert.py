"""Deciding once for a source how its cells are read, and converting them to the view `staged`."""

import logging
from collections.abc import Iterable
from itertools import compress
from typing import Any

from prereqflow import db
from prereqflow.errors import DataError
from prereqflow.settings.reading import SKILL_LEVELS
from prereqflow.sources import names as text
from prereqflow.sources.scores import read_numbers
from prereqflow.sources.skills import split_skills
from prereqflow.sources.work import Work

logger = logging.getLogger(__name__)
DEFAULT_NAME = "default"
# More are rows that have lost a cell.
_MOST_LABELS = 30


def decide(work: Work) -> None:
    """Make the view `source_rows`, and work out what each distinct cell means."""
    _create_source_rows(work)
    _look_up_names(work)
    _look_up_tags(work)
    _look_up_full_marks(work)
    _look_up_numbers(work)


def stage(work: Work, times: str, scale: float | str | None) -> None:
    """Write every row, with the reason why it is left out, if any. `times` is as `dates.py` names it."""
    source, target = work.source, work.scratch / "staged.parquet"
    marks = {"full_marks": source.full_marks, "score_scale": scale, "as written": 1.0}
    rule, full_mark = next((rule, mark) for rule, mark in marks.items() if isinstance(mark, float | str))
    gaps = "select count(max_score) between 1 and count(score) - 1 from loaded"
    has_gaps = "max_score" in work.texts and work.run(gaps)[0][0]
    work.choices.update(times=times, has_gaps=has_gaps, is_free_form=work.is_free_form)
    converted = db.query(
        "staging/converted",
        times=times,
        joins=" ".join(work.joins),
        nulls=", ".join(["*", *work.nulls]),
        has_gaps=has_gaps,
        course=db.literal(source.course or DEFAULT_NAME),
        term=db.literal(source.term or DEFAULT_NAME),
        calendar=[(db.literal(entry.term), entry.start, entry.end) for entry in source.calendar],
        rule=full_mark if isinstance(full_mark, str) else rule,
        skills_from=None if work.q_matrix else source.skills_from,
        has_flags=work.texts & {"original", "scaffold", "answer_type", "lecture", "first", "retry", "hint"},
        full_mark="null" if isinstance(full_mark, str) else full_mark,
    )
    names = {log.table.header[place] for log in work.logs for place in log.roles.columns.get("student", [])}
    context = {"headings": ", ".join(map(db.literal, {"", *names})), "is_free_form": work.is_free_form}
    context |= {"labels": _summary_labels(work), "has_alias": "alias" in work.texts}
    staged = db.query("staging/staged", converted=converted, scale=scale, summary=text.SUMMARY, **context)
    work.run(f"copy ({staged}) to {db.literal(target)} (row_group_size 61440)")
    work.run(f"create or replace view staged as select *, file_row_number from {db.scan([target])}")


def _summary_labels(work: Work) -> str | None:
    """What stands in place of a student or an exercise in a long table's summary rows, as an SQL list."""
    if not any(log.roles.format.name == "long" for log in work.logs):
        return None
    found = [row for row in work.rows("staging/labels", summary=text.SUMMARY) if row[0]]
    if not 0 < len(found) <= _MOST_LABELS:
        return None
    labels, words = (_list(cell for cell, is_word in found if is_word == kind) for kind in (False, True))
    summaries = sorted(cell for (cell,) in work.rows("staging/summaries", labels=labels, words=words))
    work.choices.update({"summaries": summaries} if summaries else {})
    return _list(summaries)


def _create_source_rows(work: Work) -> None:
    """Undo what programs do to ids: pandas adds `.0`, and a spreadsheet drops leading zeros."""
    ids, source, logs = {"student": "student", "exercise": "exercise"}, work.source, work.logs
    tests = (f"bool_or(prefix({column}, '0') or suffix({column}, '.0'))" for column in ids)
    for column in compress(ids, work.run(f"select {', '.join(tests)} from loaded")[0]):
        [(floats, padded, bare)] = work.rows("staging/ids", column=column)
        ids[column] = f"if(file in {floats}, {column}[:-3], {column})" if floats else column
        if source.leading_zeros == "ignore":
            ids[column] = rf"regexp_replace({ids[column]}, '^0+(\d+)$', '\1')"
        elif padded is not None and not source.leading_zeros:
            raise DataError(
                f"{work.name(bare)} has {column} ids that are those of "
                f"{work.name(padded)} without their leading zeros, as a spreadsheet saves them; "
                'set leading_zeros = "ignore" if they are the same, or else "keep"'
            )
    if source.overlaps == "classes":
        ids["student"] += f" || ' in ' || {[log.content for log in logs]}[file + 1]"
    elif logs[1:] and (log := next((log for log in logs if "student" not in log.roles.columns), None)):
        raise DataError(
            f"{log.table.name} has no student ids; add them, or "
            'set overlaps = "classes" if no other file has its students'
        )
    replaced = ", ".join(f"{value} as {column}" for column, value in ids.items())
    work.run(f"create view source_rows as select * replace ({replaced}) from loaded")


def _look_up_names(work: Work) -> None:
    """Give each hierarchy, skill, course and term its one spelling."""
    source = work.source
    tags = {} if work.q_matrix or source.skills_from in SKILL_LEVELS else work.distinct("skill")
    hierarchies = [(cell, text.hierarchy_name(cell) or None) for cell in work.distinct("hierarchy")]
    work.look_up(["hierarchy"], hierarchies, own_hierarchy="text")
    skills = split_skills(tags, source, work.name(), work.is_free_form)
    work.look_up(["skill"], [(cell, "\t".join(skills[cell])) for cell in skills], own_skills="text")
    for column in ("course", "term"):
        cells = work.distinct(column, "not is_missing(cell)")
        spellings = {cell: cell for cell in cells} if source.match_case else text.commonest_spellings(cells)
        are_numbers = all(name.removesuffix(".0").isdecimal() for name in spellings.values())
        rows = [(cell, name.removesuffix(".0" * are_numbers)) for cell, name in spellings.items()]
        work.look_up([column], rows, **{f"own_{column}": "text"})
        others = [getattr(source, column) or DEFAULT_NAME, *(entry.term for entry in source.calendar)]
        names = ", ".join(map(db.literal, {*dict(rows).values(), *others}))
        work.run(f"create type {column}_name as enum ({names})")


def _list(cells: Iterable[str]) -> str:
    return f"[{', '.join(map(db.literal, cells))}]::text[]"


def _exercises(work: Work, columns: list[str]) -> list[Any]:
    return work.run(f"select distinct {', '.join(columns)} from source_rows where exercise is not null")


def _look_up_tags(work: Work) -> None:
    """The Q-matrix's skills for each problem, or step. Its spelling of a name wins."""
    columns, rows = ["hierarchy", "exercise", "null"], []
    if q_matrix := work.q_matrix:
        columns[2] = "step" if any(step for _, _, step, _ in q_matrix.tags) else "null"
        steps = _exercises(work, columns)
        for step, (name, skills) in zip(steps, q_matrix.tag(steps), strict=True):
            rows.append((*step, name, "\t".join(sorted(skills))))
        if rows and not any(skills for *_, skills in rows):
            raise DataError(
                f"no exercise of {work.name()} is in {q_matrix.name}; spell their names alike in both"
            )
    work.look_up(columns, rows, given_name="text", given_skills="text")


def _look_up_full_marks(work: Work) -> None:
    given = work.source.full_marks if isinstance(work.source.full_marks, dict) else {}
    columns, wanted, found = ["hierarchy", "exercise"], {text.loose(name): name for name in given}, {}
    for key in _exercises(work, columns) if given else ():
        if name := wanted.get(text.loose(text.problem_name(*key))) or wanted.get(text.loose(key[1])):
            found[key] = name
    if unused := sorted(given.keys() - found.values()):
        logger.warning("full_marks names no exercise of the source: %s", text.in_words(unused, 10))
    work.look_up(columns, [(*key, given[name]) for key, name in found.items()], given_mark="double")


def _look_up_numbers(work: Work) -> None:
    """Read the scores and maxima that may be more than plain numbers, as 1.500 may."""
    source, is_odd = work.source, "plain_number(cell) is null or cell like '%.___'"
    scores = work.distinct("score", "true" if source.missing_codes or source.outcomes else is_odd)
    maxima = work.distinct("max_score", is_odd)
    numbers = read_numbers({*scores, *maxima}, source).items()
    for column, cells in {"score": scores, "max_score": maxima}.items():
        rows = [(cell, *number) for cell, number in numbers if cell in cells]
        work.look_up([column], rows, **{f"{column}_value": "double", f"{column}_is_fraction": "bool"})
