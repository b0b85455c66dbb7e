"""Q-matrices and reference graphs."""

import pytest

from prereqflow.errors import DataError, UsageError
from prereqflow.sources import read_edges
from tests.sources.files import save, tabbed, workbook

LOG = "student,exercise,score,skill\na,e1,1,old\na,e2,1,old\na,e3,1,old\n"
STEPS = tabbed(
    "Anon Student Id|Problem Hierarchy|Problem Name|Step Name|First Attempt|KC (Old)|KC (Older)\n"
    "a|Unit A, Section B|P|s1|correct|x|y\n"
    "b|Unit A, Section B|P|s2|correct|x|y\n"
    "c|Unit C|P|s1|correct|x|y\n"
)
KC_MODEL = tabbed(
    "Step ID|Problem Hierarchy|Problem Name|Step Name|KC (New)|KC (New)|KC (new KC model name)\n"
    "1|(Unit) A, (Section) B|P|s1|add|halve\n"
    "2|(Unit) A, (Section) B|P|s2|add| |\n"
)
SHAPES = {
    "long": "exercise,skill\ne1,add\ne2,add\ne2,halve\n",
    "long, saved again": "Skills, week 3\n\nKC;Item ID;Note\nadd;e1;\n;;\nAdd;E2;x\nadd;e1;\nhalve;e2;\n",
    "lists": "exercise,skills\ne1,add\ne2,add~~halve\ne3,\n",
    "numbered columns": "exercise,skill1,skill2\ne1,add\ne2,add,halve\n",
    "melted": "exercise,skill,value\ne1,add,1\ne1,halve,0\ne2,add,1\ne2,halve,1\n",
    "wide": "exercise,add,halve\ne1,1,0\ne2,1.0,1\ne3,0,0\n",
    "wide, with crosses": "exercise,Text,add,halve,Total\ne1,2+2,x,,1\ne2,4/2,X,x,2\nTotal,,2,1,3\n",
    "wide, with no corner": ",add,halve\ne1,TRUE,FALSE\ne2,TRUE,TRUE\n",
    "wide, under another heading": "Aufgabe;add;halve\ne1;1;0\ne2;1;1\n",
    "wide, turned": "skill,e1,e2\nadd,1,1\nhalve,0,1\n",
    "xlsx": workbook(Notes=[["Ours"]], Q=[["Question", "add", "halve"], ["e1", 1], ["e2", 1, 1]]),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_q_matrix_replaces_the_tags(reader, shape):
    rows = reader.rows(LOG, "problem skills", q_matrix=SHAPES[shape])

    assert rows == [("e1", ["add"]), ("e2", ["add", "halve"]), ("e3", [])]


def test_exercises_that_both_files_tell_apart_stay_apart(reader):
    log = "student,exercise,score\na,007,1\na,7,1\na,ab,1\na,AB,1\n"

    rows = reader.rows(log, "problem skills", q_matrix="exercise,skill\n007,w\n7.0,x\nab,y\nAB,z\n")

    assert [skills for _, skills in rows] == [["w"], ["x"], ["z"], ["y"]]


def test_a_kc_model_export_tags_steps(reader):
    assert reader.column(STEPS, "skills", q_matrix=KC_MODEL) == [["add", "halve"], ["add"], []]
    assert reader.roles.kc_model == "New"


def test_a_kc_model_export_for_a_log_of_whole_problems(reader):
    assert reader.rows("student,exercise,score\na,P,1\n", q_matrix=KC_MODEL) == [
        ("a", "P", 1, ["add", "halve"])
    ]


def test_a_kc_model_export_with_several_models(reader):
    export = KC_MODEL.replace("add\t \t\n", "add\t \tmine\n")

    with pytest.raises(UsageError, match=r"q\.csv has KC models New and new KC model name"):
        reader.stage(STEPS, q_matrix=export)
    assert reader.column(STEPS, "skills", q_matrix=export, kc_model="new KC model name") == [[], ["mine"], []]


def test_a_step_log_with_a_q_matrix_of_problems(reader):
    q_matrix = "exercise,skill\nP,add\nUnit C / P,halve\n"

    assert reader.column(STEPS, "skills", q_matrix=q_matrix) == [["add"], ["add"], ["halve"]]


@pytest.mark.parametrize(
    ("q_matrix", "message"),
    [
        ("exercise,skil\ne1,add\n", 'no column "skill"; the nearest is "skil"'),
        ("e1,add\ne2,halve\n", 'no column "exercise"'),
        ("e1,1,0\ne2,0,1\n", 'no column "exercise"'),
        ("exercise,add\ne1,1\ne2,0\ne3,2\n", 'line 4 of q.csv has neither 0 nor 1 under "add"'),
        ("exercise,add,halve\ne1,1,0.5\ne2,0,0.7\n", 'line 2 of q.csv has neither 0 nor 1 under "halve"'),
        ("exercise,skill\ne1,add\n,halve\n", "line 3 of q.csv names no exercise"),
        ("exercise,skill\ne1,add, then halve\n", "line 2 of q.csv has 3 cells under 2 columns"),
        ("exercise,skill\n", "tags no exercise"),
        ("student,e1,e2\na,1,0\n", "not a Q-matrix"),
    ],
)
def test_a_bad_q_matrix_is_refused(reader, q_matrix, message):
    with pytest.raises(DataError, match=message):
        reader.stage(LOG, q_matrix=q_matrix)


@pytest.mark.parametrize(
    "content",
    [
        "prerequisite,skill\nadd,halve\n007,halve\n",
        "Our map\n\nSkill;Prerequisites\nhalve;add~~007\nadd;\nHALVE ; add\n".encode("utf-16"),
        workbook(Map=[["From", "To"], ["add", "halve"], ["007", "halve"]]),
    ],
    ids=["plain", "typed", "xlsx"],
)
def test_a_reference_graph(tmp_path, content):
    edges = read_edges(save(tmp_path / "map.csv", content))

    assert edges.to_dict("list") == {"prerequisite": ["007", "add"], "skill": ["halve", "halve"]}


def test_a_reference_graph_may_have_no_edges(tmp_path):
    assert read_edges(save(tmp_path / "map.csv", "prerequisite,skill\n")).shape == (0, 2)


def test_a_reference_graph_without_a_header_or_a_file(tmp_path):
    with pytest.raises(DataError, match=r'map\.csv has no column "prerequisite"'):
        read_edges(save(tmp_path / "map.csv", "add,halve\nhalve,divide\n"))
    with pytest.raises(DataError, match=r"absent\.csv: No such file"):
        read_edges(tmp_path / "absent.csv")
