"""`prereqflow inspect` and `prereqflow init`."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from prereqflow.cli import main
from prereqflow.settings.load import load_settings
from tests.sources.files import LONG, save, tabbed, workbook

TRANSACTIONS = tabbed(
    "Anon Student Id|Time|Problem Name|Step Name|Attempt At Step|Outcome|KC (Book)|KC (Mine)|KC (Single-KC)\n"
    "secret1|01/02/2024 10:00|P|s|1|INCORRECT|add|x|Single-KC\n"
    "secret1|01/02/2024 10:01|P|s|2|CORRECT|add|x|Single-KC\n"
    "secret2|03/02/2024 10:00|P|s|1|CORRECT||x|Single-KC\n"
    "secret3|03/02/2024 10:00|P|||||x|Single-KC\n"
    "secret3|03/02/2024 10:00|P|s|1|perhaps|add|x|Single-KC\n"
)
POINTS = "student,e1,e2\nsecret1,3,10\nsecret2,4,\n"
SETTINGS = Path("prereqflow.toml")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def inspect(capsys):
    def run(content, *words):
        save(Path("log.txt"), content)
        assert main(["inspect", "log.txt", "--json", *words]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def test_inspect_needs_no_kc_model_and_counts_bad_rows(inspect):
    expected = {
        "format": "datashop-transactions",
        "rows": 5,
        "students": 3,
        "steps": 2,
        "correct_first_attempts": 1,
        "kc_models": ["Book", "Mine", "Single-KC"],
        "skills": None,
        "rows_left_out": {"unreadable score": 1},
        "ambiguous_dates": True,
    }

    assert inspect(TRANSACTIONS).items() >= expected.items()
    assert inspect(TRANSACTIONS, "--kc-model", "Book").items() >= {"skills": 1, "tagged_steps": 1}.items()
    assert [path.name for path in Path().iterdir()] == ["log.txt"]


def test_inspect_needs_no_q_matrix_or_scale(inspect):
    expected = {"format": "wide", "steps": 3, "correct_first_attempts": None, "unscaled_scores": [3, 10]}

    assert inspect(POINTS).items() >= expected.items()


def test_inspect_adds_up_the_logs_of_one_file(inspect):
    rows = [line.split(",") for line in LONG.splitlines()]

    found = inspect(workbook(Red=rows, Blue=rows[:2]))

    assert (found["rows"], found["students"], [part["rows"] for part in found["parts"]]) == (4, 2, [3, 1])


def test_inspect_knows_a_kc_model_export(inspect):
    found = inspect("Step ID\tProblem Name\tStep Name\tKC (A)\tKC (B)\n1\tP\ts\tx\ty\n")

    assert (found["format"], found["rows"], found["kc_models"]) == ("datashop-kc-model", 1, ["A", "B"])


def test_inspect_reads_as_the_settings_do(inspect):
    save(SETTINGS, 'score_scale = 2\n[[sources]]\npaths = ["*.txt"]\ncolumns = { student = "who" }\n')

    found = inspect("who,exercise,score\na,e,2\nb,e,1\n", "--config", str(SETTINGS))

    assert (found["students"], found["correct_first_attempts"]) == (2, 1)


def test_inspect_says_what_a_run_needs_and_names_no_student(capsys):
    assert main(["inspect", str(save(Path("log.txt"), TRANSACTIONS))]) == 0

    text = capsys.readouterr().out
    assert re.search(r"graded steps +2\n", text)
    assert "choose a KC model with --kc-model" in text
    assert "secret" not in text


def test_inspect_tells_bad_usage_from_bad_data():
    assert main(["inspect", "absent.csv"]) == 2
    assert main(["inspect", str(save(Path("empty.csv"), ""))]) == 3


def turn_on(*keys):
    """Take the # from the first example of each key, and load the settings."""
    text = SETTINGS.read_text(encoding="utf-8")
    for key in keys:
        text, found = re.subn(rf"(?m)^# ({key} = )", r"\1", text, count=1)
        assert found, key
    return load_settings(save(SETTINGS, text))


def test_init_offers_what_the_log_leaves_open(tmp_path, capsys):
    log = save(tmp_path / 'our "logs"' / "é.txt", TRANSACTIONS)

    assert main(["init", str(log.parent)]) == 0

    assert "To do: choose the KC model" in capsys.readouterr().out
    assert "secret" not in SETTINGS.read_text(encoding="utf-8")
    assert load_settings(SETTINGS).sources[0].kc_model is None
    [source] = turn_on("kc_model", "date_order", "course", "calendar", "grain", "repeats").sources
    assert (source.paths, source.kc_model, source.calendar[0].term) == ((log.parent,), "Book", "2024")


def test_init_sorts_out_a_folder(tmp_path):
    save(Path("data/marks.csv"), POINTS)
    save(Path("data/tags.csv"), "exercise,skill\ne1,add\ne2,add\n")
    save(Path("data/map.csv"), "prerequisite,skill\nadd,halve\n")

    assert main(["init", "data"]) == 0

    [source] = load_settings(SETTINGS).sources
    assert (source.paths, source.q_matrix) == ((tmp_path / "data/marks.csv",), tmp_path / "data/tags.csv")
    assert "To do: marks.csv has scores from 3 to 10" in SETTINGS.read_text()


@pytest.mark.parametrize(
    ("log", "columns"),
    [
        ("who,what,result\na,e1,1\n", ("...", "...", "result")),
        ("excercise_no,result,studnet\n11,correct,1\n12,correct,2\n", ("studnet", "excercise_no", "result")),
        ("secret1,e1,1\nsecret2,e1,0\n", ("...", "...", "...")),
    ],
    ids=["not by order", "by name", "no header"],
)
def test_init_suggests_a_mapping(log, columns):
    assert main(["init", str(save(Path("log.csv"), log))]) == 0

    assert turn_on("columns").sources[0].columns == dict(
        zip(("student", "exercise", "score"), columns, strict=True)
    )


def test_init_leaves_the_method_at_its_default():
    assert main(["init", str(save(Path("log.csv"), LONG))]) == 0

    assert "method" not in load_settings(SETTINGS).model_fields_set


def test_inspect_says_whether_the_work_is_in_order(inspect):
    timed = "student,exercise,score,time\na,e1,1,2025-01-20\na,e2,1,2025-01-{}\n"

    assert [inspect(log)["ordered"] for log in (timed.format(21), timed.format(20), LONG)] == [
        True,
        False,
        False,
    ]


def test_init_never_overwrites():
    assert main(["init"]) == 0
    written = SETTINGS.read_text()

    assert main(["init", str(save(Path("log.csv"), LONG))]) == 2
    assert SETTINGS.read_text() == written
    assert load_settings(SETTINGS).sources == ()


def test_inspect_says_how_each_scale_was_decided(inspect):
    found = inspect("student,e1 /4,e2 (2 pts)\na,1,2\nb,3,1\n")

    assert (found["exercises"], found["mean_score"]) == (2, 0.625)
    assert [(one["decided_by"], one["full_mark"]) for one in found["scales"]] == [
        ("heading", 2),
        ("heading", 4),
    ]


@pytest.mark.parametrize("student", ["student", "pupil_ref"])
def test_init_and_inspect_read_a_warehouse(capsys, student):
    with closing(sqlite3.connect("logs.db")) as connection:
        connection.execute(f"create table log as select 'a' {student}, 'e' exercise, 's' skill, 0.5 score")

    assert main(["init", "--query", "select * from log", "--database", "logs.db"]) == 0
    turn_on(*["columns"] * (student != "student"))
    assert main(["inspect"]) == 0

    assert re.search(r"mean score +0.5000\n", capsys.readouterr().out)
