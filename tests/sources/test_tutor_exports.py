"""Exports that give the order of work, or are no plain table, with invented rows."""

import json
from itertools import groupby

import pytest

from prereqflow.errors import DataError
from tests.sources.files import as_csv
from tests.sources.known_log import Q_MATRIX, RESPONSES, ROUTES, ROWS, export, routes, with_retries
from tests.sources.logs import steps_of

TRIED = with_retries()
SCAFFOLDED = [
    *ROWS,
    *(row | {"exercise": "help", "score": 1, "original": 0} for row in ROWS if not row["score"]),
]
STUDENTS = [list(rows) for _, rows in groupby(ROWS, key=lambda row: row["student"])]


def stamp(row):
    return int(row["time"].timestamp())


def key(row):
    return f"{stamp(row)}{row['student'][1:]:0>2}{row.get('original', 1)}"


def listed(rows, field, padding=0):
    return ",".join([*(str(row[field]).strip("eskil ") for row in rows), *["-1"] * padding])


def statement(row, verb="answered", **more):
    return {
        "id": key(row) + verb,
        "actor": {"account": {"homePage": "http://example.test", "name": row["student"]}},
        "verb": {"id": f"http://adlnet.gov/expapi/verbs/{verb}"},
        "object": {"id": row["exercise"]},
        "result": {"score": {"raw": 1 + 4 * row["score"], "min": 1, "max": 5}},
        "timestamp": f"{row['time']:%Y-%m-%dT%H:%M:%S}Z",
    } | more


MISTAKE = statement(ROWS[0], id="mistake")
STATEMENTS = [
    *map(statement, ROWS),
    *(statement(row | {"exercise": "lesson"}, "completed") for row in ROWS[::6]),
    MISTAKE,
    statement(ROWS[0], "voided", object={"objectType": "StatementRef", "id": "mistake"}, result=None),
]
ASSISTMENTS = {"user_id": "student", "problem_id": "exercise", "correct": "score"}
EXPORTS = {
    "ASSISTments 2012": export(
        {"problem_log_id": key, **ASSISTMENTS, "start_time": "time", "position": lambda _: 3}
        | {"original": lambda row: row.get("original", 1)},
        SCAFFOLDED,
    ),
    "ASSISTments 2015": export(
        {"user_id": "student", "log_id": key, "sequence_id": "exercise", "correct": "score"}
    ),
    "ASSISTments 2017": export(
        {
            "ITEST_id": "student",
            "actionId": key,
            "problemId": "exercise",
            "startTime": stamp,
            "correct": "score",
        }
        | {"original": lambda row: row.get("original", 1), "hint": lambda row: 1 - row["score"]}
        | {"attemptCount": lambda row: row.get("try", 1)},
        TRIED + SCAFFOLDED[len(ROWS) :],
    ),
    "ASSISTments 2020": export(
        {"log_id": "student", "student_id": "student", "problem_id": "exercise", "start_time": "time"}
        | {"attempt_count": "turn", "correct": lambda row: bool(row["score"])}
    ),
    "Torus": export(
        {"Part Attempt ID": key, "Activity ID": "exercise", "Activity Title": lambda _: "Multiple Choice"}
        | {"Attempt Number": "try", "Part Score": "score", "Part Out Of": lambda _: 1.0}
        | {"Date Created": "time", "Student ID": "student"},
        TRIED,
        "\t",
    ),
    "Brightspace, with a row for each choice": export(
        {"Org Defined ID": lambda _: "", "Username": "student", "Attempt #": lambda _: 1}
        | {
            "Attempt Start": lambda row: f"{row['time']:%m/%d/%Y %I:%M %p}",
            "Q #": "turn",
            "Q Title": "exercise",
        }
        | {"Q Text": lambda _: "Which?", "Answer": "choice", "Score": lambda row: 2 * row["score"]}
        | {"Out Of": lambda _: 2},
        [row | {"choice": choice} for row in ROWS for choice in "abc"],
    ),
    "Junyi 2020": export(
        {"timestamp_TW": "time", "uuid": "student", "upid": "exercise", "is_correct": "score"}
    ),
    "Riiid": export(
        {"timestamp": lambda row: 900 * row["turn"], "user_id": "student", "content_id": "exercise"}
        | {"content_type_id": lambda row: int(row["score"] < 0), "answered_correctly": "score"},
        [*ROWS, *(row | {"score": -1, "turn": 9} for row in ROWS[::6])],
    ),
    "Gradescope, with each assignment's time": as_csv(
        [
            [
                "SID",
                *(f"e{k}{word}" for k in range(6) for word in ("", " - Max Points", " - Submission Time")),
            ],
            *(
                [rows[0]["student"]]
                + [c for r in sorted(rows, key=lambda r: r["exercise"]) for c in (r["score"], 1, r["time"])]
                for rows in STUDENTS
            ),
        ]
    ),
    "xAPI lines": "".join(json.dumps(one) + "\n" for one in STATEMENTS),
    "xAPI as a store answers": json.dumps({"statements": STATEMENTS, "more": ""}, indent=1),
    "pyKT": as_csv(
        [
            ["fold", "uid", "questions", "concepts", "responses"],
            *(
                [0, part[0]["student"], *(listed(part, field, 2) for field in ("exercise", "skill", "score"))]
                for rows in STUDENTS
                for part in (rows[:4], rows[4:])
            ),
        ]
    ),
    "three lines": "".join(f"6\n{listed(rows, 'skill')},\n{listed(rows, 'score')},\n" for rows in STUDENTS),
}


@pytest.mark.parametrize("platform", EXPORTS)
def test_first_attempts_in_their_order(reader, platform):
    q_matrix = None if platform in ("pyKT", "three lines") else Q_MATRIX

    [term] = reader.stage(EXPORTS[platform], q_matrix=q_matrix, max_bad_share=0)

    assert routes(term) == ROUTES
    assert len(set(map(str, steps_of(term, "skills")))) == 3


def test_webwork_names_its_problems_above_the_header(reader):
    scores = {(student, exercise): score for student, exercise, score in RESPONSES}
    above = {
        "SET NAME": "aaabbb",
        "PROB NUMBER": "123123",
        "CLOSE TIME": ["11:59 PM"] * 6,
        "PROB VALUE": "122122",
    }
    rows = [["NO OF FIELDS", *[""] * 7], *([label, "", *cells] for label, cells in above.items())]
    rows += [["STUDENT ID", "login ID", *["STATUS"] * 6]]
    rows += [["", f"s{n}", *(scores[f"s{n}", f"e{k}"] for k in range(6))] for n in range(len(STUDENTS))]
    names = {f"{'ab'[k // 3]} / {k % 3 + 1}": f"e{k}" for k in range(6)}

    [term] = reader.stage(as_csv(rows), q_matrix=as_csv([["exercise", "skill"], *names.items()]))

    assert [(student, names[name], score) for student, name, score in steps_of(term)] == RESPONSES


def test_kahoot_scores_what_is_correct_and_not_what_is_quick(reader):
    columns = {"Question Number": "turn", "Question": "exercise", "Player": "student", "Correct": "score"}
    log = export(columns | {"Score (points)": lambda row: 900 * row["score"]})

    assert steps_of(*reader.stage(log, q_matrix=Q_MATRIX, columns={"position": ""})) == RESPONSES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (EXPORTS["xAPI lines"][:-9], "line 170 of log.csv is cut off or not JSON"),
        ('{"actor": 1, "verb": 2}\n', "statement 1 of log.csv is not valid xAPI"),
        ("2\n1,2\n0,1\n5,6\n2\n1,2\n0,1\n", "is a knowledge-tracing sequence file, but line 4"),
        ('uid,concepts,responses\n1,"1,2",0\n', "sequences in line 2 of log.csv differ in length"),
    ],
    ids=["cut off", "no statement", "four lines", "uneven"],
)
def test_a_damaged_one_is_refused_by_name(reader, content, message):
    with pytest.raises(DataError, match=message):
        reader.stage(content)
