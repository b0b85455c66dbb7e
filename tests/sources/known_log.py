"""One invented log whose right reading is known, to be dressed as any export."""

import random
from datetime import datetime, timedelta

from tests.sources.files import as_csv
from tests.sources.logs import steps_of

STUDENTS, EXERCISES = 24, 6
Q_MATRIX = as_csv([["exercise", "skill"], *([f"e{k}", f"skill {k // 2}"] for k in range(EXERCISES))])


def responses(seed=0):
    """Each student meets each exercise once, in an order of their own."""
    draw = random.Random(seed)
    return [
        {
            "student": f"s{n}",
            "exercise": f"e{k}",
            "skill": f"skill {k // 2}",
            "score": int(draw.random() < 0.6),
            "time": datetime(2025, 10, 13 + turn, 9) + timedelta(seconds=draw.randrange(30_000)),
            "turn": turn + 1,
        }
        for n in range(STUDENTS)
        for turn, k in enumerate(draw.sample(range(EXERCISES), EXERCISES))
    ]


ROWS = responses()
PLAIN = {name: name for name in ("student", "exercise", "skill", "score")}


def export(columns, rows=ROWS, separator=","):
    """`columns` gives each heading its field of a row, or a function of the row."""
    cells = ([row[one] if isinstance(one, str) else one(row) for one in columns.values()] for row in rows)
    return as_csv([list(columns), *cells], separator)


def with_retries(rows=ROWS):
    """Each wrong answer is tried again at once, until it is right."""
    draw, tried = random.Random(1), []
    for row in rows:
        tried.append(row | {"try": 1})
        while not (last := tried[-1])["score"]:
            again = {"try": last["try"] + 1, "time": last["time"] + timedelta(seconds=20)}
            tried.append(last | again | {"score": int(draw.random() < 0.7)})
    return tried


def routes(term):
    """Each student's scores in the order of work, which must be known."""
    by_student = {}
    for student, *moment, score in sorted(steps_of(term, "student time position score")):
        by_student.setdefault(student, {})[tuple(moment)] = score
    assert sum(map(len, by_student.values())) == term.steps
    return sorted(list(scores.values()) for scores in by_student.values())


ROUTES = sorted([row["score"] for row in ROWS if row["student"] == f"s{n}"] for n in range(STUDENTS))
RESPONSES = sorted(((row["student"], row["exercise"], row["score"]) for row in ROWS), key=repr)
