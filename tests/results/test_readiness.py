"""Each student's chance on the skills ahead."""

import stat
from dataclasses import replace

import pandas as pd
import pytest

import prereqflow
from prereqflow.errors import DataError, UsageError
from prereqflow.store.publish import publish
from prereqflow.store.versions import Version
from tests.conftest import ROOT
from tests.graphs import complete_graph
from tests.published import frame, invented_draft, publish_graph

GRAPH = complete_graph(["ac", "bc"], "d")


def log_of(**students):
    """Each student is a list of skills and the score on six exercises of each."""
    rows = [
        (student, f"{skill}{number}", skill, score, 10 * place + number)
        for student, work in students.items()
        for place, (skill, score) in enumerate(work.items())
        for number in range(6)
    ]
    return pd.DataFrame(rows, columns=["student", "exercise", "skill", "score", "position"])


LOG = log_of(
    able={"a": 1, "b": 1, "d": 1},
    weak_a={"a": 0, "b": 1, "d": 1},
    weak_b={"a": 1, "b": 0, "d": 1},
    weak_d={"a": 1, "b": 1, "d": 0},
    skipped={"b": 0},
)


def test_a_weak_prerequisite_counts_for_more_than_another_weak_skill():
    rows = prereqflow.readiness(GRAPH, LOG)
    assert list(rows) == ["student", "skill", "chance", "weakest_prerequisite", "ready"]
    on_c = rows[rows["skill"] == "c"].set_index("student")
    assert 1 > on_c["chance"]["able"] > on_c["chance"]["weak_d"] > on_c["chance"]["weak_a"] > 0
    assert on_c["weakest_prerequisite"][["weak_a", "weak_b", "skipped"]].tolist() == ["a", "b", "a"]
    others = rows[rows["skill"] != "c"]
    assert others[["student", "skill"]].to_numpy().tolist() == [["skipped", "a"], ["skipped", "d"]]
    assert others["weakest_prerequisite"].isna().all()


def test_a_student_is_ready_unless_a_prerequisite_is_weak_or_not_begun():
    rows = prereqflow.readiness(GRAPH, LOG)
    on_c = rows[rows["skill"] == "c"].set_index("student")
    assert set(on_c.index[on_c["ready"]]) == {"able", "weak_d"}
    assert rows["ready"].equals(rows["weakest_prerequisite"].isna())


def test_ready_follows_the_courses_map():
    link = {"prerequisite": "d", "skill": "c", "status": "not testable", "followed": True}
    rows = prereqflow.readiness(replace(GRAPH, course_map=frame("course_map", [link])), LOG)
    assert rows.set_index(["student", "skill"])["weakest_prerequisite"]["weak_d", "c"] == "d"


def test_mastery_covers_the_skills_begun_and_trusts_many_answers_over_one():
    log = log_of(able={"a": 1, "b": 1}, weak_a={"a": 0, "b": 1})
    rows = prereqflow.mastery(GRAPH, pd.concat([log, log.head(1).assign(student="once")]))
    assert list(rows) == ["student", "skill", "responses", "chance"]
    assert rows["responses"].tolist() == [6, 6, 1, 6, 6]
    chance = rows.set_index(["student", "skill"])["chance"]
    assert chance["able", "a"] > chance["once", "a"] > 0.5 > chance["weak_a", "a"]
    assert chance["able", "b"] > chance["weak_a", "b"] > 2 / 3


@pytest.mark.parametrize("stored", ["format_1", "format_2"])
def test_graphs_of_earlier_formats_serve(stored):
    graph = Version(ROOT / "tests/pipeline" / stored / "graphs/algebra/fall/v0001").graph()
    skill = graph.skills["skill"][0]
    log = log_of(able={skill: 1}, weak={skill: 0})
    for table in (prereqflow.mastery, prereqflow.readiness):
        chance = table(graph, log).groupby("student")["chance"].mean()
        assert 1 > chance["able"] > chance["weak"] > 0


def test_one_student_gets_the_same_answer_as_in_a_class_and_keeps_a_number_for_an_id():
    together = prereqflow.readiness(GRAPH, LOG).set_index("student").loc["weak_a"]
    alone = prereqflow.readiness(GRAPH, LOG[LOG["student"] == "weak_a"].assign(student=17))
    assert alone.to_numpy().tolist() == [[17, *together]]


def test_of_several_terms_one_is_chosen_and_its_students_keep_their_ids():
    log = LOG.assign(term=LOG["student"].str.startswith("weak").map({True: "fall", False: "spring"}))
    with pytest.raises(UsageError, match="fall and spring; choose one"):
        prereqflow.readiness(GRAPH, log)
    assert set(prereqflow.readiness(GRAPH, log, term="spring")["student"]) == {"able", "skipped"}


def test_a_log_without_an_order_will_do_but_not_one_of_another_course():
    assert len(prereqflow.readiness(GRAPH, LOG.drop(columns="position"))) == 7
    with pytest.raises(DataError, match="no response is on a skill of this graph"):
        prereqflow.readiness(complete_graph(["xy"]), LOG)


@pytest.fixture
def out(tmp_path):
    settings = {"reading": [{"columns": {"student": "who"}}], "matrix": {"rename_skills": {"old": "a"}}}
    publish(tmp_path / "published", replace(invented_draft(GRAPH), settings=settings))
    LOG.replace({"able": "=able", "a": "old"}).rename(columns={"student": "who"}).to_csv(
        tmp_path / "log.csv", index=False
    )
    return tmp_path / "published"


@pytest.mark.parametrize(
    ("table", "skill", "name"), [("readiness", "C", "ready.csv"), ("mastery", "B", "has.parquet")]
)
def test_the_command_writes_a_file_for_its_owner_alone(out, tmp_path, command, table, skill, name):
    (target := tmp_path / name).touch(0o644)
    said = command(out, table, tmp_path / "log.csv", "--to", target, "--skill", skill)
    assert "5 students" in said and "weak" not in said
    assert stat.S_IMODE(target.stat().st_mode) == 0o600
    students = (pd.read_csv if name.endswith("csv") else pd.read_parquet)(target)["student"]
    assert students[0] == ("'=able" if name.endswith("csv") else "=able")


def test_the_command_never_writes_into_a_published_folder_or_over_its_log(out, tmp_path, command):
    (tmp_path / "link").symlink_to(out)
    publish_graph(tmp_path / "other", GRAPH)
    for target in (out / "r.csv", tmp_path / "link" / "graphs" / "r.csv", tmp_path / "other" / "r.csv"):
        assert "is a published folder" in command(
            out, "readiness", tmp_path / "log.csv", "--to", target, code=2
        )
        assert not target.exists()
    assert "is an input" in command(
        out, "readiness", tmp_path / "log.csv", "--to", tmp_path / "log.csv", code=2
    )
