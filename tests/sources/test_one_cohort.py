"""One cohort, written in each format, gives one matrix."""

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from prereqflow.matrices import build_matrices, read_matrices
from prereqflow.settings.matrix import MatrixSettings
from prereqflow.settings.source import SourceSettings
from prereqflow.sources import ingest
from tests.sources.files import as_csv, save, workbook

STUDENTS = ["007", "7", "1e5", "100000", "é"]
EXERCISES = ["9", "10", "P, part 2", "x = 4"]
SKILLS = ["a'b", 'left of "to"', "[Rule: a; {b, c}]", "=1+1"]
EVERYTHING = MatrixSettings(min_students_per_exercise=1, min_students_per_skill=1)


def logs(scores, tags):
    """Each format's file, and the Q-matrix that it needs, if any."""
    responses = [(student, exercise, score, tags[exercise]) for (student, exercise), score in scores.items()]
    keys = ["Anon Student Id", "Problem Name", "Problem View", "Step Name"]
    long_q = [["exercise", "skill"], *([e, skill] for e in tags for skill in tags[e])]
    wide_q = [["exercise", *SKILLS], *([e, *(int(skill in tags[e]) for skill in SKILLS)] for e in tags)]
    kc_model = [
        ["Step ID", "Problem Name", "Step Name", "KC (M)"],
        *([0, e, "s", "~~".join(tags[e])] for e in tags),
    ]
    kdd = [[s, e, 1, "s", score, "~~".join(skills)] for s, e, score, skills in responses]
    steps = [[s, e, 1, "s", "correct" if score else "hint", "old"] for s, e, score, _ in responses]
    transactions = [
        [s, e, 1, "s", attempt, outcome, *skills, *[""] * (len(SKILLS) - len(skills))]
        for s, e, score, skills in responses
        for attempt, outcome in enumerate(["CORRECT"] if score else ["INCORRECT", "CORRECT"], 1)
    ]
    assistments = [
        [n, s, e, score, skill] for n, (s, e, score, skills) in enumerate(responses) for skill in skills
    ]
    long = [["student", "exercise", "score"], *(response[:3] for response in responses)]
    wide = [["student", *EXERCISES], *([s, *(scores.get((s, e)) for e in EXERCISES)] for s in STUDENTS)]
    return {
        "long": (as_csv(long), long_q),
        "wide": (workbook(Marks=wide), wide_q),
        "kdd": (as_csv([[*keys, "Correct First Attempt", "KC(Default)"], *kdd], "\t"), None),
        "datashop-steps": (as_csv([[*keys, "First Attempt", "KC (Old)"], *steps], "\t"), kc_model),
        "datashop-transactions": (
            as_csv([[*keys, "Attempt At Step", "Outcome", *["KC (M)"] * len(SKILLS)], *transactions], "\t"),
            None,
        ),
        "assistments": (
            as_csv([["order_id", "user_id", "problem_id", "correct", "skill_name"], *assistments]),
            None,
        ),
    }


# Each example runs six ingests, which makes shrinking a failure take minutes.
@settings(max_examples=3, phases=[Phase.generate])
@given(
    st.dictionaries(
        st.tuples(st.sampled_from(STUDENTS), st.sampled_from(EXERCISES)), st.integers(0, 1), min_size=3
    ),
    st.fixed_dictionaries({e: st.lists(st.sampled_from(SKILLS), min_size=1, unique=True) for e in EXERCISES}),
)
def test_every_format_gives_the_same_matrix(tmp_path_factory, scores, tags):
    # Two students answer everything, and their ids differ only as text.
    scores = scores | {(student, e): int(student == "7") for student in ("007", "7") for e in EXERCISES}
    matrices = {}
    for name, (log, q_matrix) in logs(scores, tags).items():
        folder = tmp_path_factory.mktemp(name)
        q_path = q_matrix and save(folder / "q.csv", as_csv(q_matrix))
        [term] = ingest(
            SourceSettings(paths=[save(folder / "log.txt", log)], q_matrix=q_path), folder / "work"
        ).terms
        build_matrices(term.path, EVERYTHING, folder / "term.duckdb")
        matrices[name] = read_matrices(folder / "term.duckdb")
        assert [source.format for source in term.inputs] == [name]

    expected = matrices.pop("long")
    assert sorted(expected.responses["score"]) == sorted(scores.values())
    for name, found in matrices.items():
        assert found.responses.to_dict("list") == expected.responses.to_dict("list"), name
        assert found.q_matrix.to_dict("list") == expected.q_matrix.to_dict("list"), name
