"""From the staged rows of a source to the steps of each course term, with every response counted once."""

import logging
import re
from collections import Counter
from fnmatch import fnmatch
from math import ceil
from posixpath import splitext
from typing import Any

import numpy as np
import pyarrow as pa

from prereqflow import db
from prereqflow.sources.logs import Log
from prereqflow.sources.rejects import Count
from prereqflow.sources.students import agreement
from prereqflow.sources.work import Work

logger = logging.getLogger(__name__)

# The lists that a roll-up gathers cannot spill to disk, so it takes about this many rows at a time.
_BATCH_ROWS = 1_500_000
_TELLING_ROWS = 30_000
RETRY = "a later attempt at a step"
_NUMBERED_QUESTION = r"(?i)q(uestion)?\.? ?\d+( ?/.*)?"
# A query that finds a doubt gives its course term, its kind, the two files, and any figures.
_ELSEWHERE = "{one} and {other} give the same students the same exercises at other times. "
_QUESTIONS = {
    "responses": "{one} and {other} hold the same student and exercise {0:,} times, {1:,} with another "
    "score, and no time of day or id says whether these are the same responses. "
    'Set overlaps = "corrections" if a later export replaces them, "attempts" if each file holds '
    'further ones, or "classes" if each numbers its own students',
    "corrections": "{one} and {other} disagree on {0:,} of the same responses, and their rows do not show "
    'which is the later export. Name the one that corrects the other, as in corrections = ["..."]',
    "classes": _ELSEWHERE + 'Set overlaps = "attempts" if they are further attempts, '
    'or "classes" if each numbers its own students',
    "quizzes": _ELSEWHERE + 'Set overlaps = "attempts" if they are further attempts, '
    "or give each quiz's questions names of their own, in the log and in the Q-matrix",
    "aliases": "{student} and {alias} in {one} could both name the student, but they disagree on {0:,} of "
    'them. Name the right one, as in columns = {{ student = "..." }}',
    "names": "lines {0} and {1} of {one} have the same name and no id. If they are two students, add a "
    'column student_id; if they are attempts by one, set overlaps = "attempts"',
}


def merge(work: Work, counts: list[Count]) -> tuple[dict[int, Counter[str]], dict[int, str]]:
    """Make the view `steps`. By course term, give the rows that became no step, and any open question."""
    is_one_file, overlaps = len(work.logs) == 1, work.source.overlaps
    has_bad_rows = any(count.is_bad for count in counts)
    work.create("view", "steps/sound", has_bad_rows=has_bad_rows, is_one_file=is_one_file)
    # Only a step with several rows needs a closer look. Sorting finds them far sooner than a `group by`.
    hashes = np.sort(work.connection.execute("select step_hash from sound").fetchnumpy()["step_hash"])
    crowded = hashes[1:][hashes[1:] == hashes[:-1]]
    if batches := ceil(2 * len(crowded) / _BATCH_ROWS):
        work.connection.register("crowded", pa.table({"step_hash": crowded}))
        ranks = _precedence([log.table.name for log in work.logs], work.source.corrections)
        files = ((number, log.content, ranks[log.table.name]) for number, log in enumerate(work.logs))
        db.create_table(work.connection, "files", files, file="int", content="text", precedence="int")
        work.create("table", "steps/deliveries")
        work.create("table", "steps/compared", is_one_file=is_one_file, overlaps=overlaps)
    for batch in range(batches):
        roll_up = db.query("steps/roll_up", batch=batch, batches=batches, by_file=overlaps == "attempts")
        work.run(f"{'insert into rolled_up' if batch else 'create table rolled_up as'} {roll_up}")
    unordered = _unordered_terms(work)
    work.create("view", "steps/every_step", is_crowded=batches, unordered=unordered)
    left_out = {term: Counter[str]() for term in unordered} | _drop_retries(work, counts)
    if batches or has_bad_rows:
        for term, reason, rows in work.rows("steps/left_out", is_crowded=batches, has_bad_rows=has_bad_rows):
            left_out.setdefault(term, Counter())[reason] += rows
    return left_out, _questions(work, is_crowded=batches > 0)


def _drop_retries(work: Work, counts: list[Count]) -> dict[int, Counter[str]]:
    """Make the view `steps`, and count by course term the retries that it leaves out."""
    rows, rule = Counter[int](), work.source.retries
    for count in counts:
        rows[count.term_id] += 0 if count.reason else count.rows
    long = [log.roles for log in work.logs if log.roles.format.name == "long"]
    work.choices["has_retries"] = has_retries = any(roles.format.has_retries for roles in long)
    terms = [term for term in rows if rule == "drop" or (has_retries and not rule)]
    if not (terms or rule) and any(roles.columns.keys() & {"time", "position", "attempt"} for roles in long):
        # Some of the students are enough to tell. The first condition only spares reading the others.
        one_in = {term: 1 << (n // _TELLING_ROWS).bit_length() for term, n in rows.items()}
        cases = " ".join(f"when {term} then {n}" for term, n in one_in.items())
        divisors = min(one_in.values(), default=1), f"case term_id {cases} end"
        wanted = " and ".join(f"hash(student) % {divisor} = 0" for divisor in divisors)
        sample = db.query("steps/attempts", wanted=wanted)
        terms = [term for (term,) in work.rows("steps/retried", attempts=sample)] if rows else []
    if not terms:
        work.run("create view steps as from every_step")
        return {}
    work.create("table", "steps/attempts", wanted=f"term_id in {terms}")
    work.run(
        f"create view steps as from every_step where term_id not in {terms} "
        "union all select * exclude (score_before, is_again) from attempts where not is_again"
    )
    dropped = work.run("select term_id, count(*) from attempts where is_again group by all")
    return {term: Counter({RETRY: retries}) for term, retries in dropped}


def _precedence(names: list[str], patterns: tuple[str, ...]) -> dict[str, int]:
    """0 for a file that `corrections` does not name. Numbers in a name count as such: 10 comes after 9."""
    named: list[str] = []
    for pattern in patterns:
        found = (n for n in names if any(f == pattern or fnmatch(f, pattern) for f in (n, n.split("/")[0])))
        named += sorted(found, key=lambda n: re.sub(r"\d+", lambda m: m[0].zfill(20), splitext(n)[0]))
    return dict.fromkeys(names, 0) | {name: rank for rank, name in enumerate(named, 1)}


def _unordered_terms(work: Work) -> list[int]:
    if work.source.transcript:
        return []
    is_mapped = "position" in work.source.columns
    loose = [number for number, log in enumerate(work.logs) if "order" in log.table.keys and not is_mapped]
    found = dict(work.rows("steps/restarted", loose_files=loose) if work.logs[1:] or loose else [])
    for name in map(work.name, set(found.values())):
        logger.warning("positions start again in %s, so they are not read as the order of work", name)
    return list(found)


def _questions(work: Work, is_crowded: bool) -> dict[int, str]:
    doubts, named = [], [number for number, log in enumerate(work.logs) if _has_names_alone(log)]
    if work.logs[1:] and is_crowded:
        doubts += work.rows("steps/undecided")
    if work.logs[1:] and not work.source.overlaps:
        doubts += work.rows("steps/namesakes", is_crowded=is_crowded, numbered=_NUMBERED_QUESTION)
        doubts += work.rows("steps/doubts") if is_crowded else []
    if named and work.source.overlaps != "attempts":
        doubts += work.rows("steps/same_name", files=named)
    doubts += _aliases(work) if "alias" in work.texts and work.source.overlaps != "classes" else []
    return {
        term: _QUESTIONS[kind].format(
            *figures, one=work.name(one), other=work.name(other), **_headings(work.logs[one])
        )
        for term, kind, one, other, *figures in doubts
    }


def _aliases(work: Work) -> list[Any]:
    files = {"exact": [-1], "ids": [-1], "names": [-1]}
    for number, log in enumerate(work.logs):
        if "alias" in log.roles.columns:
            files[agreement(log.table, log.roles.columns)].append(number)
    return work.rows("steps/aliases", numbered=files["exact"], shared=files["names"])


def _headings(log: Log) -> dict[str, str]:
    return {name: f'"{log.table.header[places[0]]}"' for name, places in log.roles.columns.items()}


def _has_names_alone(log: Log) -> bool:
    keys = [log.table.keys[place] for place in log.roles.columns.get("student", []) if log.roles.exercises]
    return any(not re.search("id$|user|mail|login", key) for key in keys)
