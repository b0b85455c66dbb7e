"""A reading is checked against the data: it is the right one, or the run asks."""

import random
import re
import tomllib
from datetime import datetime, timedelta

import pytest

from prereqflow.errors import DataError, UsageError
from prereqflow.settings.call import CallSettings
from prereqflow.sources.frames import course_steps
from prereqflow.sources.survey import suggest_mapping
from tests.sources.files import as_csv, save
from tests.sources.known_log import (
    EXERCISES,
    PLAIN,
    Q_MATRIX,
    RESPONSES,
    ROUTES,
    ROWS,
    STUDENTS,
    export,
    routes,
    with_retries,
)
from tests.sources.logs import run, steps_of
from tests.sources.test_values import log_of

NAMES = [f"e{k}" for k in range(EXERCISES)]
SCORES = {(student, exercise): score for student, exercise, score in RESPONSES}
MARKS = [[SCORES[f"s{n}", name] for name in NAMES] for n in range(STUDENTS)]


def number(field):
    return lambda row: int(row[field][1:])


def by_student(term):
    scores = {}
    for student, _, score in steps_of(term):
        scores.setdefault(student, []).append(score)
    return sorted(scores.values())


def test_a_row_of_numbers_is_not_the_header(reader):
    q_matrix = as_csv([["exercise", "skill"], *([k, "a"] for k in range(99))])
    columns = {"UserId": number("student"), "QuestionId": number("exercise"), "IsCorrect": "score"}
    log = export(columns | {"Seconds": lambda row: row["time"].second, "Choice": "turn"})

    [term] = reader.stage(log, q_matrix=q_matrix, columns={"position": ""})

    assert by_student(term) == sorted(MARKS)
    with pytest.raises(DataError, match='no column "student"'):
        reader.stage("".join(log.splitlines(keepends=True)[9:]), q_matrix=q_matrix)


def test_a_row_of_known_words_is_not_the_header(reader):
    log = export(
        {"who": "student", "what": "exercise", "how": lambda row: ("wrong", "correct")[row["score"]]}
    )

    with pytest.raises(DataError, match='exercise = "what", score = "how"'):
        reader.stage(log, q_matrix=Q_MATRIX)


def quizzes(folder, headings, identity, footer=""):
    """Three weekly forms, each answered in another order."""
    for week in range(3):
        names, order = NAMES[2 * week : 2 * week + 2], random.Random(week).sample(range(STUDENTS), STUDENTS)
        header = [*headings, *(word + name for name in names for word in ("", "Punkte \u2013 "))]
        rows = (
            [
                *identity(row, n, datetime(2025, 10, 13 + 7 * week, 9) + timedelta(minutes=9 * row)),
                *(cell for name in names for cell in (7 + SCORES[f"s{n}", name], SCORES[f"s{n}", name])),
            ]
            for row, n in enumerate(order, 1)
        )
        save(folder / f"logs/quiz {week}.csv", as_csv([header, *rows]) + footer)
    return {"q_matrix": save(folder / "q.csv", Q_MATRIX)}


def test_a_forms_response_number_is_not_the_student(tmp_path):
    settings = quizzes(
        tmp_path,
        ["ID", "Startzeit", "Fertigstellungszeit", "Adresse"],
        lambda row, n, start: [row, start, start + timedelta(minutes=12), f"s{n}@example.test"],
        footer="Total,,,,,9,,9\n",
    )

    ingested = run(tmp_path, **settings)

    assert by_student(*ingested.terms) == sorted(MARKS)
    assert ingested.description == (
        '24 students, in a known order; student: "Adresse", exercise: 2 columns, time: "Startzeit"'
    )


@pytest.mark.parametrize(
    ("heading", "question"), [("Name", "they disagree on 2"), ("Wer", "they disagree on 2")]
)
def test_a_response_number_beside_names_is_a_question(tmp_path, heading, question):
    settings = quizzes(tmp_path, ["ID", "Start time", heading], lambda row, n, at: [row, at, f"Kim {n}"])

    with pytest.raises(DataError, match=question):
        run(tmp_path, **settings)
    assert by_student(*run(tmp_path, columns={"student": heading}, **settings).terms) == sorted(MARKS)


def test_the_response_numbers_of_anonymous_forms_join_nobody(tmp_path):
    settings = quizzes(tmp_path, ["ID", "Start time", "Email"], lambda row, n, at: [row, at, "anonymous"])

    with pytest.raises(DataError, match="numbers its rows"):
        run(tmp_path, **settings)
    assert run(tmp_path, overlaps="classes", **settings).terms[0].students == 3 * STUDENTS


def test_roll_numbers_beside_shared_surnames_are_students(reader):
    rows = ([n + 1, f"Name{n % 20}", *marks] for n, marks in enumerate(MARKS))

    assert by_student(*reader.stage(as_csv([["ID", "Surname", *NAMES], *rows]), q_matrix=Q_MATRIX)) == sorted(
        MARKS
    )


def test_two_columns_that_could_name_the_student_must_agree(reader):
    agreeing = export(PLAIN | {"user_id": lambda row: row["student"].upper()})
    teachers = export(PLAIN | {"user_id": lambda row: number("student")(row) % 3})

    assert by_student(*reader.stage(agreeing)) == sorted(MARKS)
    with pytest.raises(DataError, match=r'"user_id" and "student" in log\.csv could both name the student'):
        reader.stage(teachers)


MONTHS = {"14. Oktober 2025, 15:10": "14. März 2026, 00:05", "14 octobre 2025 15:10": "14 mars 2026 00:05"}
MONTHS |= {"2025/10/14 3:10:00 午後 GMT+0": "2026/03/14 5:35:00 午前 GMT+5:30"}
MONTHS |= {"2025/10/14 8:40:00 PM GMT+5:30": "2026/03/13 7:05:00 p. m. GMT-5"}
MONTHS |= {"2025. 10. 14 오후 3:10:00": "2026. 3. 14 오전 12:05:00"}


@pytest.mark.parametrize("written", MONTHS.items())
def test_zones_and_other_languages(reader, written):
    times = reader.column(log_of(time=written), "time")

    assert times == [datetime(2025, 10, 14, 15, 10), datetime(2026, 3, 14, 0, 5)]


@pytest.mark.parametrize(
    "columns",
    [
        {"time_done": lambda row: int(row["time"].timestamp() * 1e6)},
        {"fin": lambda row: row["time"] + timedelta(minutes=1), "début": "time"},
        {"Datum": lambda row: f"{row['time']:%d.%m.%Y}", "Uhrzeit": lambda row: f"{row['time']:%H:%M:%S}"},
        {"date": lambda row: "2025-10-01", "created": "time"},
        {"set": lambda row: f"2025-09-1{row['exercise'][1]}", "born": lambda _: "2001-01-01", "at": "time"},
    ],
    ids=lambda columns: ", ".join(columns),
)
def test_times_under_any_heading_are_the_order_of_work(reader, columns):
    assert routes(*reader.stage(export(PLAIN | columns))) == ROUTES


@pytest.mark.parametrize(
    ("columns", "answer"),
    [
        ({"a": "time", "b": lambda row: datetime(2026, 1, 1) - (row["time"] - datetime(2025, 1, 1))}, "time"),
        ({"a": "turn"}, "position"),
        ({"days": lambda row: 7 * row["turn"]}, "position"),
    ],
)
def test_an_order_that_may_not_be_that_of_work_is_a_question(reader, columns, answer):
    with pytest.raises(
        DataError, match=f'"{(heading := min(columns))}".* is the order of work, set columns = {{ {answer} = '
    ):
        reader.stage(export(PLAIN | columns))
    assert routes(*reader.stage(export(PLAIN | columns), columns={answer: heading})) == ROUTES


def test_an_exercises_own_date_is_a_question(reader):
    log = export(PLAIN | {"due": lambda row: f"2025-09-1{row['exercise'][1]}"})

    with pytest.raises(DataError, match=r'"due" in log\.csv holds times'):
        reader.stage(log)
    assert set(steps_of(*reader.stage(log, columns={"time": ""}), "time")) == {(None,)}


@pytest.mark.parametrize(
    "order",
    [
        {"time": "time"},
        {"attempt": "try"},
        {"Versuch": "try"},
        {"first_attempt": lambda row: row["try"] == 1},
    ],
    ids=min,
)
def test_retries_are_not_responses(reader, order):
    log = export(PLAIN | order, tried := with_retries())

    [term] = reader.stage(log)

    assert steps_of(term) == RESPONSES
    assert term.rows_left_out == {"a later attempt at a step": len(tried) - len(ROWS)}
    assert reader.stage(log, retries="keep")[0].steps == len(tried)


def test_retries_stay_for_the_last_or_best_to_be_chosen_among(tmp_path):
    log = save(tmp_path / "log.csv", export(PLAIN | {"attempt": "try"}, tried := with_retries()))

    steps, _ = course_steps(log, None, CallSettings(matrix={"repeats": "best"}), tmp_path / "private")

    assert steps.steps == len(tried)


def test_a_retake_is_a_response(reader):
    rows = [row | {"try": n} for n in (1, 2) for row in ROWS]

    assert reader.stage(export(PLAIN | {"attempt": "try"}, rows))[0].steps == len(rows)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [("original", "10"), ("is_scaffold", ("no", "yes")), ("problem_type", ("x", "Open Response"))],
)
def test_scaffolds_are_left_out_in_any_format(reader, heading, cells):
    extra = [
        row | {"exercise": row["exercise"] + "b", "score": 1, "is": 1} for row in ROWS if not row["score"]
    ]
    log = export(PLAIN | {heading: lambda row: cells[row.get("is", 0)]}, ROWS + extra)

    assert steps_of(*reader.stage(log)) == RESPONSES


def test_open_responses_that_were_marked_stay(reader):
    assert steps_of(*reader.stage(export(PLAIN | {"question_type": lambda _: "Open response"}))) == RESPONSES


def test_hints_are_not_responses(reader):
    hints = [row | {"score": 0, "hint": 1} for row in ROWS[::3]]

    assert (
        steps_of(*reader.stage(export(PLAIN | {"is_hint": lambda row: "hint" in row}, ROWS + hints)))
        == RESPONSES
    )


@pytest.mark.parametrize("heading", ["scaffold", "hint", "retry", "first_attempt"])
def test_a_flag_on_the_response_itself_leaves_nothing_out(reader, heading):
    assert steps_of(*reader.stage(export(PLAIN | {heading: lambda row: 1 - row["score"]}))) == RESPONSES


def test_a_total_in_any_language_is_no_exercise(reader):
    rows = ([f"s{n}", f"{sum(marks) / EXERCISES:.2f}", *marks] for n, marks in enumerate(MARKS))

    assert (
        steps_of(*reader.stage(as_csv([["student", "Gesamt", *NAMES], *rows]), skills_from="exercise"))
        == RESPONSES
    )


@pytest.mark.parametrize("cells", [["11", "12", "11 12"], ["11", "12", "11_12"], ["7 9", "11 12"]])
def test_numbered_tags_are_split(reader, cells):
    assert reader.column(log_of(skill=cells), "skills")[-1] == ["11", "12"]


@pytest.mark.parametrize("mark", [" ", "_", " / ", "+", " & ", "::", "\u3001"])
def test_any_mark_between_skills_that_also_stand_alone_is_a_question(reader, mark):
    log, answer = log_of(skill=["add", "halve", f"add{mark}halve"]), mark.strip() or " "

    with pytest.raises(DataError, match=re.escape(f'skill_separator = "{answer}"')):
        reader.stage(log)
    assert reader.column(log, "skills", skill_separator=answer)[-1] == ["add", "halve"]


COLUMNS = list(zip(*MARKS, strict=True))
MEANS, TOTALS = [f"{sum(one) / STUDENTS:.2f}" for one in COLUMNS], list(map(sum, COLUMNS))


@pytest.mark.parametrize(
    ("student", "above", "below"),
    [
        ("s{}".format, [], [["", "% réussite", *(f"{100 * total / STUDENTS:.0f}" for total in TOTALS)]]),
        ("s{}".format, [], [["", "Moyenne générale", *MEANS]]),
        ("s{}".format, [["Fragetext", "", *["Wie viel?"] * EXERCISES]], [["Summe", "", *TOTALS]]),
        (
            lambda n: "Kim " + "abcdefghijklmnopqrstuvwxyz"[n],
            [],
            [["Summa", "", *TOTALS], ["Medel", "", *MEANS]],
        ),
        (lambda n: "Kim " + "abcdefghijklmnopqrstuvwxyz"[n], [["平均", "", *MEANS]], []),
    ],
)
def test_summary_and_heading_rows_in_any_language(reader, student, above, below):
    rows = [
        ["student", "Klasse", *NAMES],
        *above,
        *([student(n), "7b", *m] for n, m in enumerate(MARKS)),
        *below,
    ]

    [term] = reader.stage(as_csv(rows), q_matrix=Q_MATRIX)

    assert by_student(term) == sorted(MARKS)
    assert term.rows_left_out == {"note, repeated header or summary row": len(above + below)}


def test_a_row_of_full_marks_in_any_language(reader):
    rows = [["student", *NAMES], ["Punkte möglich", *[4] * EXERCISES]]
    rows += [[f"s{n}", *(3 * mark for mark in marks)] for n, marks in enumerate(MARKS)]

    assert set(reader.column(as_csv(rows), "score", q_matrix=Q_MATRIX)) == {0, 0.75}


def test_summary_rows_of_a_long_table(reader):
    below = [["Gesamt", "", "", 85], *(["Mittel", name, "", m] for name, m in zip(NAMES, MEANS, strict=True))]

    [term] = reader.stage(export(PLAIN) + as_csv(below))

    assert (steps_of(term), term.rows_left_out) == (RESPONSES, {"note, repeated header or summary row": 7})


NOISE = {"when": "time", "Question Number": number("exercise"), "secs": lambda row: row["time"].second}


@pytest.mark.parametrize(
    ("headings", "suggested"),
    [
        (("Player", "Question", "Got it right"), ("Player", None, "Got it right")),
        (("uuid", "content", "ok"), ("uuid", "content", "ok")),
        (("Schüler", "Aufgabe", "Richtig"), ("Schüler", "Aufgabe", "Richtig")),
    ],
)
def test_a_mapping_is_suggested_from_what_the_columns_hold(tmp_path, headings, suggested):
    log = export(NOISE | dict(zip(headings, ("student", "exercise", "score"), strict=True)))

    found = suggest_mapping(save(tmp_path / "log.csv", log), save(tmp_path / "q.csv", Q_MATRIX))

    assert tuple(map(found.get, ("student", "exercise", "score"))) == suggested


def test_no_column_is_suggested_unless_its_cells_fit(reader):
    with pytest.raises(DataError, match=r'no column "student"\. .*student = "\.\.\."'):
        reader.stage(export(NOISE | {"exercise": "exercise", "score": "score"}))


def test_one_cause_is_reported_once(tmp_path):
    for week in range(7):
        save(tmp_path / f"logs/week {week}.csv", export({"student": "student", "exercise": "exercise"}))

    with pytest.raises(DataError, match=r"The same goes for week 1\.csv, .* and 3 more") as refusal:
        run(tmp_path)
    assert str(refusal.value).count("has no column") == 1


def test_a_log_without_skills_is_offered_some(reader):
    log = export({"student": "student", "exercise": "exercise", "score": "score", "Homework": "skill"})

    with pytest.raises(UsageError, match=r'skills_from = "exercise".*"Homework" would group them'):
        reader.stage(log)
    assert reader.column(log, "skills", skills_from="exercise")[:2] == [["e0"], ["e1"]]
    assert reader.column(log, "skills", skills_from="Homework")[:2] == [["skill 0"]] * 2
    units = log.replace("Homework", "hierarchy")
    assert reader.column(units, "skills", skills_from="unit")[:2] == [["Skill 0"]] * 2


def test_each_file_as_a_skill(tmp_path):
    for name in ("Ratios", "Slope"):
        save(tmp_path / f"logs/{name}.csv", "student,Q1,Q2\ns1,1,0\n")

    found = steps_of(*run(tmp_path, skills_from="file").terms, "problem skills")

    assert found == [(f"{name} / Q{n}", [name]) for name in ("Ratios", "Slope") for n in (1, 2)]


OTHER_NAMES = {
    "student": ["user_id", "Player", "uid", "Schüler"],
    "exercise": ["item", "content", "Aufgabe", "Task ID"],
    "skill": ["kc", "Thema", "objective"],
    "score": ["correct", "result", "Richtig"],
    "time": ["timestamp", "time_done", "Datum", "x"],
}
ADDED = {
    "id": lambda row: ROWS.index(row) + 1,
    "": ROWS.index,
    "seconds": lambda row: row["time"].second,
    "hints": lambda row: row["time"].second % 2,
    "user": lambda row: f"teacher {number('student')(row) % 3}",
    "email": lambda row: f"{row['student']}@example.test",
    "question_number": number("exercise"),
    "answer": lambda row: "abcd"[row["time"].minute % 4],
    "due": lambda row: f"2025-11-1{row['exercise'][1]} 23:59",
    "joined": lambda row: datetime(2025, 1, 1) + timedelta(number("student")(row)),
    "finished": lambda row: row["time"] + timedelta(seconds=40),
    "phone": lambda row: 1_700_000_000 + 9_876_543 * number("student")(row),
    "grade": lambda _: 7,
    "level": lambda row: row["turn"] // 3,
}


@pytest.mark.parametrize("seed", range(30))
def test_any_headings_give_the_right_reading_or_a_question(reader, seed):
    draw = random.Random(seed)
    own = {
        field: draw.choice(names) if draw.random() < 0.4 else field for field, names in OTHER_NAMES.items()
    }
    columns = [*((heading, field) for field, heading in own.items()), *draw.sample([*ADDED.items()], 5)]
    rows = draw.choice([ROWS, draw.sample(ROWS, len(ROWS)), sorted(ROWS, key=lambda row: row["time"])])
    log = export(dict(draw.sample(columns, len(columns))), rows)

    try:
        [term] = reader.stage(log)
    except (DataError, UsageError) as question:
        for advice in re.findall(r"columns = \{.*?\}", str(question)):
            for ours, theirs in tomllib.loads(advice)["columns"].items():
                assert theirs in (own.get(ours), "...", "", "email", "question_number"), question
        [term] = reader.stage(log, columns=own)

    assert routes(term) == ROUTES
    assert set(map(str, steps_of(term, "problem skills"))) == {
        str((r["exercise"], [r["skill"]])) for r in ROWS
    }
