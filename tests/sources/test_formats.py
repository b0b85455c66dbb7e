"""An invented file of each format, and how its columns are found."""

from datetime import datetime

import pytest

from prereqflow.errors import DataError, UsageError
from tests.sources.files import LONG, LONG_ROWS, tabbed

RULE = "[SkillRule: Drop it; {ax=b, positive; a/x}]"
KDD = tabbed(
    "Row|Anon Student Id|Problem Hierarchy|Problem Name|Problem View|Step Name|Step Start Time|"
    "First Transaction Time|Correct First Attempt|Incorrects|Hints|Corrects|KC(Default)|"
    "Opportunity(Default)\n"
    f"1|ann|Unit A, Section B|P1|1|2x = 4||2005-10-05 12:45:46.0|1|0|0|1|{RULE}~~Find X, any form|1~~1\n"
    "2|bob|Unit A, Section B|P1|2|R1C1||2005-10-06 08:00:00.0|0|3|1|1||\n"
    "3|cyd|Unit A, Section B|P2|1|R1C1|||||||add|1\n"
)
STEPS = tabbed(
    "Anon Student Id|Problem Hierarchy|Problem Name|Problem View|Step Name|First Attempt|Incorrects|"
    "KC (Book)|KC (Mine)|KC (Single-KC)|KC (Unique-step)\n"
    "a|unit A, module B|P|1|s|correct|0|add|one|Single-KC|KC1\n"
    "b|unit A, module B|P|1|s|incorrect|2|add|.|Single-KC|KC1\n"
    "c|unit A, module B|P|1|s|hint|.|add|NA|Single-KC|KC1\n"
    "d|unit A, module B|P|1|s||.|add|two|Single-KC|KC1\n"
)
TRANSACTIONS = tabbed(
    "Transaction Id|Anon Student Id|Time|Level (Unit)|Level (Module)|Problem Name|Problem View|Step Name|"
    "Attempt At Step|Outcome|KC (Book)|KC Category (Book)|KC (Book)|KC Category (Book)\n"
    "t1|a|2013-01-15 15:31:38|A|B|P|1|s|1|HINT|read|x|add|x\n"
    "t2|a|2013-01-15 15:31:40|A|B|P|1|s|2|INCORRECT|add|x||\n"
    "t3|a|2013-01-15 15:31:45|A|B|P|1|s|3|CORRECT||||\n"
    "t4|a|2013-01-15 15:32:00|A||Q|1|s|1|STUDY||||\n"
    "t5|a|2013-01-15 15:33:00|A|B|P|1|||||||\n"
)


def test_kdd_steps(reader):
    rows = reader.rows(KDD, "student problem problem_view step score corrects incorrects skills time")

    first, second = "Unit A, Section B / P1", "Unit A, Section B / P2"
    assert rows == [
        ("ann", first, 1, "2x = 4", 1, 1, 0, ["Find X, any form", RULE], datetime(2005, 10, 5, 12, 45, 46)),
        ("bob", first, 2, "R1C1", 0, 1, 3, [], datetime(2005, 10, 6, 8)),
        ("cyd", second, 1, "R1C1", None, None, None, ["add"], None),
    ]
    assert (reader.roles.format.name, reader.roles.kc_model) == ("kdd", "Default")
    assert list(reader.private.iterdir()) == [reader.terms[0].path]


def test_datashop_steps(reader):
    assert reader.rows(STEPS, "student score incorrects skills", kc_model="mine") == [
        ("a", 1, 0, ["one"]),
        ("b", 0, 2, []),
        ("c", 0, None, []),
        ("d", None, None, ["two"]),
    ]
    assert (reader.roles.format.name, reader.roles.kc_model) == ("datashop-steps", "Mine")


def test_datashop_transactions(reader):
    assert reader.rows(TRANSACTIONS, "row_id problem step attempt score corrects incorrects skills") == [
        ("t1", "Unit A, Module B / P", "s", 1, 0, 0, 0, ["add", "read"]),
        ("t2", "Unit A, Module B / P", "s", 2, 0, 0, 1, ["add"]),
        ("t3", "Unit A, Module B / P", "s", 3, 1, 1, 0, []),
        ("t4", "Unit A / Q", "s", 1, None, None, None, []),
        ("t5", "Unit A, Module B / P", None, None, None, None, None, []),
    ]
    assert reader.roles.format.grain == "transaction"


def test_a_problem_has_one_name_in_every_datashop_export(reader):
    backwards = "".join("\t".join(line.split("\t")[::-1]) + "\n" for line in TRANSACTIONS.splitlines())
    exports = [STEPS, TRANSACTIONS, backwards, TRANSACTIONS.replace("Level (Unit)", "LEVEL (UNIT)")]

    names = {reader.rows(export, "problem", kc_model="Book")[-1] for export in exports}

    assert names == {("Unit A, Module B / P",)}


def test_kc_columns_that_pandas_has_numbered(reader):
    resaved = TRANSACTIONS.replace("KC (Book)\tKC Category (Book)\n", "KC (Book).1\tKC Category (Book).1\n")

    assert reader.rows(resaved, "row_id skills")[0] == ("t1", ["add", "read"])


def test_several_kc_models_are_listed_without_the_automatic_ones(reader):
    with pytest.raises(UsageError, match=r"log\.csv has KC models Book and Mine; choose one with --kc-model"):
        reader.stage(STEPS)
    with pytest.raises(UsageError, match="no KC model Boook; it has Book and Mine"):
        reader.stage(STEPS, kc_model="Boook")


def test_assistments(reader):
    log = (
        ",order_id,user_id,problem_id,correct,position,skill_id,skill_name,answer_text\n"
        '0,31,7,50,1,9,1.0,Table,"1,000"\n'
        "1,31,7,50,1,9,10.0,Mean,\n"
        "2,32,7,51,0,9,12.0,,\n"
        "3,33,7,52,0,9,,,\n"
        "4,34,7,53,1.0,9,1_10,Table,\n"
    )

    assert reader.rows(log, "row_id position problem score skills") == [
        ("31", 31, "50", 1, ["Mean"]),
        ("31", 31, "50", 1, ["Table"]),
        ("32", 32, "51", 0, ["12"]),
        ("33", 33, "52", 0, []),
        ("34", 34, "53", 1, ["Mean", "Table"]),
    ]
    assert (reader.roles.format.name, reader.roles.format.grain) == ("assistments", "response")


def test_a_long_table_with_every_optional_column(reader):
    log = (
        "Course,Term,User ID,Item,Step,Attempt,Points,Max Points,Skill 1,Skill 2,Date,Time,Response ID\n"
        "Algebra,2024,ann,e1,a,2,3,4,add,halve,2024-03-01,9:05,r1\n"
    )

    assert reader.rows(log, "course term student problem step problem_view score skills time row_id") == [
        ("Algebra", "2024", "ann", "e1", "a", 2, 0.75, ["add", "halve"], datetime(2024, 3, 1, 9, 5), "r1")
    ]


@pytest.mark.parametrize("corner", ["student", "", "Pupil no."])
def test_a_gradebook(reader, corner):
    log = f"{corner},E1,e2\nann,1,0\nbob,0.5,\nAverage,0.75,0\n"

    assert reader.rows(log, q_matrix="exercise,skill\ne1,add\ne2,halve\n") == LONG_ROWS
    assert (reader.roles.format.name, reader.terms[0].rows) == ("wide", 4)


def test_a_gradebook_with_full_marks_and_other_columns(reader, caplog):
    log = "Student,ID,e1,e2,Essay,Total\nPoints Possible,,4,10,5,\nAnn,ann,4,0,3,7\nBob,bob,2,,1,3\n"

    rows = reader.rows(log, q_matrix="exercise,skill\ne1,add\ne2,halve\n", columns={"student": "ID"})

    assert rows == LONG_ROWS
    assert "not in the Q-matrix, so not read: Essay" in caplog.text


@pytest.mark.parametrize("log", ["student,e1,e2\nann,1,0\n", "student,exercise,score\nann,e1,1\n"])
def test_a_log_without_skills_asks_for_a_q_matrix(reader, log):
    with pytest.raises(UsageError, match="names no skills; give a Q-matrix"):
        reader.stage(log)


def test_mapped_columns_win_over_the_usual_names(reader):
    log = "who,student,what,Result,score,topic\nann,x,e1,1,9,add\nann,x,e2,0,9,halve\nbob,x,e1,0.5,9,add\n"
    columns = {"student": "who", "exercise": "what", "score": "result", "skill": "topic"}

    assert reader.rows(log, columns=columns) == LONG_ROWS


@pytest.mark.parametrize(
    ("log", "columns", "message"),
    [
        (LONG.replace("exercise", "excercise"), {}, 'no column "exercise"; the nearest is "excercise"'),
        (LONG.replace("score", "result"), {}, 'no column "score"; the nearest is "result"'),
        (LONG, {"skill": "skils"}, 'no column "skils"; the nearest is "skill"'),
        (
            KDD.replace("Correct First Attempt", "First Try"),
            {},
            '"Correct First Attempt"; the nearest is "First T',
        ),
        (LONG.replace("skill", "score"), {}, "2 columns named score"),
        ("exercise,skill\ne1,add\n", {}, "is a Q-matrix, not a log"),
    ],
    ids=["misspelt", "renamed", "mapped", "kdd", "twice", "q-matrix"],
)
def test_a_missing_column_is_named(reader, log, columns, message):
    with pytest.raises(DataError, match=message):
        reader.stage(log, columns=columns)


def test_a_mapping_is_never_ignored(reader):
    with pytest.raises(UsageError, match="kdd format, which has no max_score column"):
        reader.stage(KDD, columns={"max_score": "Hints"})


def test_a_first_row_that_is_data_is_not_quoted(reader):
    with pytest.raises(DataError, match='no column "student"') as refusal:
        reader.stage("student7,e1,1\nstudent8,e1,0\n")

    assert "student7" not in str(refusal.value)
