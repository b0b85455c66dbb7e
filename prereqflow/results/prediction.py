"""Prediction from a graph's published figures, and the fit of the layer that the graph keeps for it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from prereqflow.errors import DataError
from prereqflow.matrices import Matrices
from prereqflow.methods.cohort import Floats, Ints
from prereqflow.methods.cohort.episodes import changes
from prereqflow.methods.cohort.numbering import order_by
from prereqflow.methods.students import prediction
from prereqflow.methods.students.tracing import TERMS, Course, Questions, Work, trace
from prereqflow.results.cell_keys import CellRecords
from prereqflow.results.graph import MIN_STUDENTS_SHOWN, SCHEMAS, Graph, arrow_table
from prereqflow.results.privacy import blur_figures, blur_table
from prereqflow.results.student_model import course_of, trust

# About this many answers settle the weights of a later answer, and this many questions are held at once.
_ENOUGH, _BLOCK = 100_000, 50_000
# With this many students, the noise on a weight is as large as weights are.
_NOISY_STUDENTS = 40
_BRIEF = TERMS.index("brief")


@dataclass(frozen=True)
class Predictor:
    """Some students' work, numbered by a graph's skills. No student's chances depend on another's work."""

    graph: Graph
    course: Course
    work: Work
    students: pd.Index  # as the matrices have them

    @classmethod
    def of(cls, graph: Graph, matrices: Matrices) -> "Predictor":
        skills = pd.Index(graph.skills["skill"])
        tags = matrices.q_matrix[matrices.q_matrix["skill"].isin(skills)]
        if tags.empty:
            raise DataError(
                "no response is on a skill of this graph; check the course, and the Q-matrix or KC model"
            )
        tagged, exercises = pd.factorize(tags["exercise"], sort=True)
        q = np.zeros((len(exercises), len(skills)), dtype=bool)
        q[tagged, skills.get_indexer(tags["skill"])] = True
        return cls(graph, course_of(graph, exercises, q), *_work(matrices, exercises))

    @property
    def n_skills(self) -> int:
        return len(self.course.loadings)

    def responses(self) -> Ints:
        """(D, K) each student's on each skill."""
        place, skill = prediction.tags_of(self.course, self.work.exercise)
        cell = prediction.students_of(self.work)[place] * self.n_skills + skill
        return np.bincount(cell, minlength=len(self.students) * self.n_skills).reshape(-1, self.n_skills)

    def usual_exercise(self, skill: Ints, *, first: bool) -> Ints:
        return len(self.course.ease) - (1 + first) * self.n_skills + skill

    def chances_now(self, student: Ints, skill: Ints, *, first: bool) -> Floats:
        """Of a right answer on the skill, were it made next. The students are in ascending order."""
        start = np.searchsorted(student, np.arange(len(self.work.start)))
        exercise = self.usual_exercise(skill, first=first)
        return self.chances(Questions(start, self.work.start[student + 1], exercise), first=first)

    def chances(self, questions: Questions, *, first: bool) -> Floats:
        """`first` questions are on a new skill's usual first exercise. Others may be on any."""
        odds, work, weights = np.empty(len(questions.heard)), self.work, self._weights(first)
        # Work without an order has no last response, and so gets the model alone.
        is_ordered = (work.position[work.start[1:] - 1] > 0).repeat(np.diff(questions.start))
        cuts = np.r_[np.flatnonzero(changes(questions.start[:-1] // _BLOCK)), len(self.students)]
        for low, high in zip(cuts, cuts[1:] + 1, strict=False):
            start = questions.start[low:high]
            rows = slice(start[0], start[-1])
            block = Questions(start - start[0], questions.heard[rows], questions.exercise[rows])
            terms = trace(self.course, work._replace(start=work.start[low:high]), block)
            layer = terms @ weights + (self._shifts[self.transitions(block, terms)] if first else 0)
            odds[rows] = prediction.log_odds(terms, 0 * weights) + is_ordered[rows] * layer
        return expit(odds)

    def transitions(self, questions: Questions, terms: Floats) -> tuple[Ints, Ints, Ints]:
        """The columns `skill`, `before` and `brief`. Of an exercise's skills, the first by name counts."""
        first_tag = self.course.tag[self.course.tag_start[:-1]]
        last = self.work.exercise[questions.heard - 1]
        return first_tag[questions.exercise], first_tag[last], terms[:, _BRIEF].astype(np.int64)

    def _weights(self, first: bool) -> Floats:
        published = self.graph.diagnostics.get("prediction", {}).get("first" if first else "next", {})
        students = float(self.graph.skills["students"].max())
        weights = np.array([published.get(term) or 0.0 for term in TERMS])
        return weights * students**2 / (students**2 + _NOISY_STUDENTS**2)

    @cached_property
    def _shifts(self) -> Floats:
        rows, skills = self.graph.transitions.dropna(subset="shift"), pd.Index(self.graph.skills["skill"])
        skill, before = (skills.get_indexer(rows[name]) for name in ("skill", "before"))
        brief, shift = (
            rows["brief"].to_numpy(int),
            rows["shift"].to_numpy() * trust(rows["students"].to_numpy()),
        )
        shifts, named = np.zeros((len(skills), len(skills), 2)), before >= 0
        shifts[skill[~named], :, brief[~named]] = shift[~named, None]
        shifts[skill[named], before[named], brief[named]] = shift[named]
        return shifts


def _work(matrices: Matrices, exercises: pd.Index) -> tuple[Work, pd.Index]:
    """A student whose work has no order has it all at position 0."""
    cells, rows = matrices.responses, matrices.ordered
    rows = rows.assign(position=rows["position"] - rows["position"].min() + 1)
    if (unordered := ~cells["student"].isin(rows["student"].unique())).any():
        rows = pd.concat([rows, cells[unordered].assign(position=0)])
    codes, names = pd.factorize(rows["exercise"])
    exercise = exercises.get_indexer(names)[codes]
    if not (known := exercise >= 0).all():
        rows, exercise = rows[known], exercise[known]
    student, students = pd.factorize(rows["student"], sort=True)
    position, score = rows["position"].to_numpy(np.int64), rows["score"].to_numpy(float)
    order = order_by(student, position, ties=exercise + score / 2)
    start = np.searchsorted(student[order], np.arange(len(students) + 1))
    return Work(start, exercise[order], score[order], position[order]), students


def add_prediction(graph: Graph, matrices: Matrices, records: CellRecords) -> Graph:
    """The layer is fitted on the figures with their noise, as it will meet them, and then gets its own."""
    if graph.route.empty:
        return graph
    predictor = Predictor.of(graph, matrices)
    course, work = predictor.course, predictor.work
    student = prediction.students_of(work)
    sample = np.flatnonzero((student % (1 + len(student) // _ENOUGH) == 0) & (work.position > 0))
    terms = trace(course, work, prediction.questions_on(work, sample, work.exercise[sample]))
    weights = {"next": prediction.fit_weights(terms, work.score[sample])}

    response, skill = prediction.first_attempts(course, work)
    if len(response):
        questions = prediction.questions_on(work, response, predictor.usual_exercise(skill, first=True))
        terms = trace(course, work, questions)
        _, before, brief = predictor.transitions(questions, terms)
        weights["first"], shift, information = prediction.fit_first_attempts(
            terms, work.score[response], skill, before, brief
        )
        member = records.students.get_indexer(predictor.students)[student[response]]
        attempts = {
            "skill": skill,
            "before": before,
            "brief": brief > 0,
            "member": member,
            "shift": shift,
            "information": information,
        }
        graph = replace(graph, transitions=_transitions(graph, pd.DataFrame(attempts), records))
    named = {name: dict(zip(TERMS, values.tolist(), strict=True)) for name, values in weights.items()}
    figures = blur_figures("diagnostics.prediction", named, records.whole)
    return replace(graph, diagnostics=graph.diagnostics | {"prediction": figures})


def _transitions(graph: Graph, attempts: pd.DataFrame, records: CellRecords) -> pd.DataFrame:
    """As it may be shown. Ways that few students took are one row, so no two rows share an attempt."""
    keys, names = ["skill", "before", "brief"], np.array([*graph.skills["skill"], ""], dtype=object)
    is_common = attempts.groupby(keys)["member"].transform("size") >= MIN_STUDENTS_SHOWN
    groups = attempts.assign(before=attempts["before"].where(is_common, -1)).groupby(keys)
    rows = groups.agg(
        students=("shift", "size"), shift=("shift", "mean"), information=("information", "sum")
    ).reset_index()
    rows = rows.assign(
        skill=names[rows["skill"]],
        before=names[rows["before"]],
        shift_error=prediction.shift_errors(rows["information"].to_numpy()),
    )
    members = np.split(
        attempts["member"].to_numpy()[groups.ngroup().argsort()], rows["students"].cumsum()[:-1]
    )
    skills = records.skills.get_indexer(rows["skill"])
    cells = records.group_cells(list(zip(members, skills, strict=True)), rows[keys].astype(str))
    shown = blur_table(
        "transitions", arrow_table(rows, SCHEMAS["transitions"]).to_pandas(), cells, graph.skills
    )
    return shown[np.minimum(shown["students"], rows["students"]) >= MIN_STUDENTS_SHOWN].reset_index(drop=True)
