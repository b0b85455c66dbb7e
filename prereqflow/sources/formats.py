"""The formats of a log. A new one is an entry here and, if names are not enough, an SQL query."""

from dataclasses import dataclass
from functools import cached_property

from prereqflow.sources.columns import Names


@dataclass(frozen=True)
class Format:
    name: str
    # Our name of each column, and those that it has in this format, best first.
    spellings: dict[str, str]
    # Column names that together tell this format from every other.
    signature: str = ""
    # The file in sql/staging/ that corrects its rows, if any.
    query: str = ""
    # What a row is: a "step", a "transaction" (an attempt at one), or one skill of a "response".
    grain: str = "response"
    # Whether a further try at a problem is always a retry, as opposed to a retake or more practice.
    has_retries: bool = False

    @cached_property
    def columns(self) -> Names:
        return {column: names.split(", ") if names else [] for column, names in self.spellings.items()}

    @property
    def is_free_form(self) -> bool:
        """Whether people choose the scale of its scores and the way to list skills."""
        return self.name in ("long", "wide")


_STUDENT = (
    "student_id, anon_student_id, user_id, learner_id, student_number, sis_user_id, student, user, learner, "
    "username, pupil, student_name, org_defined_id, login_id, user_xid"
)
_EXERCISE = (
    "exercise, exercise_id, problem_id, item_id, question_id, problem, item, question, problem_name, "
    "exercise_name, item_name"
)
_COURSE_TERM = {
    "course": "course, course_id, course_code, course_name",
    "term": "term, term_id, term_code, term_name, semester",
}
_COMMON = _COURSE_TERM | {
    "student": _STUDENT,
    "exercise": _EXERCISE,
    "skill": "skill, skills, skill_name, kc, kcs, kc_name, knowledge_component, concept, attribute, "
    "skill_id, kc_id, concept_id, knowledge_code",
}
# Columns that mark a row as no response.
_FLAGS = {
    "original": "original, is_original",
    "scaffold": "scaffold, is_scaffold, scaffolding",
    "answer_type": "answer_type, problem_type, question_type",
}
_LONG = _COMMON | {
    **_FLAGS,
    "first": "is_first_attempt, first_attempt, is_first, first_try",
    "retry": "is_retry, retry, is_reattempt",
    "hint": "is_hint, hint, hint_request",
    "student": f"{_STUDENT}, email, email_address",
    "score": "score, correct, is_correct, points, points_earned, mark, marks, grade, outcome, percent, "
    "percentage, discrete_score, manual_score | auto_score",
    "max_score": "max_score, max_points, points_possible, possible_points, max_marks, out_of, maximum_score, "
    "maximum, max",
    "time": "timestamp, datetime, time, submitted_at, answered_at, start_time, date",
    "hierarchy": "problem_hierarchy, hierarchy",
    "step": "step, step_name",
    "attempt": "attempt, attempt_number, attempt_no, attempt_num, try, try_number, problem_view",
    "position": "position, order, order_id",
    "row_id": "response_id, row_id",
}
_DATASHOP = _COMMON | {
    "student": f"Anon Student Id, {_STUDENT}",
    "exercise": f"Problem Name, {_EXERCISE}",
    "step": "Step Name",
    "hierarchy": "Problem Hierarchy",
    "problem_view": "Problem View",
}
_STEPS = _DATASHOP | {
    "time": "First Transaction Time, Step Start Time, Step End Time",
    "corrects": "Corrects",
    "incorrects": "Incorrects",
}
_TRANSACTIONS = _DATASHOP | {
    **{"score": "Outcome", "time": "Time", "attempt": "Attempt At Step", "row_id": "Transaction Id"},
    "selection": "Selection",
}
_ASSISTMENTS = _COMMON | {
    **{"student": "user_id", "exercise": "problem_id", "score": "correct", "skill": "skill_name, skill"},
    **{"time": "start_time", "row_id": "order_id"},
    **{"skill_id": "skill_id", **_FLAGS},
}
# The releases of 2015, which names only the skill builder, and of 2017, which has a row for each action.
_SKILL_BUILDERS = {"exercise": "sequence_id", "skill": "sequence_id", "position": "log_id"}
_ACTIONS = {"student": f"{_STUDENT}, ITEST_id", "position": "actionId, action_num"}
_TORUS = {
    **{"exercise": "Activity ID, Activity Title", "skill": "Objective Title, Objective ID"},
    **{"score": "Part Score", "max_score": "Part Out Of"},
    **{"time": "Date Created", "row_id": "Part Attempt ID"},
}
_BRIGHTSPACE = {"exercise": "Q Text, Q Title, Q #", "time": "Attempt Start"}
_JUNYI = {"student": "uuid", "exercise": "upid", "skill": "ucid", "time": "timestamp_TW"}
_RIIID = {
    **{"exercise": "content_id", "score": "answered_correctly", "lecture": "content_type_id"},
    **{"time": "", "position": "timestamp"},
}
_CANVAS_OUTCOMES = {
    **{
        "student": "student id",
        "exercise": "assessment question id | assessment title",
        "attempt": "attempt",
    },
    **{"skill": "learning outcome name", "step": "learning outcome name", "time": "submission date"},
    **{"score": "outcome score", "max_score": "learning outcome points possible", "course": "course name"},
}
_SKILLS_ALONE = {"score": "Correct First Attempt", "skill": "KC(Default)", "time": _STEPS["time"]}
_PRAIRIELEARN = {"student": "UID", "time": "Submission date, Last submission date"}
_WIDE = _COURSE_TERM | {
    "student": f"{_STUDENT}, id, email, email_address, sid, id_number, name, full_name",
    "time": "submitted, started_on, started, submission_time, timestamp, start_time",
}

LONG = Format("long", _LONG)
# A gradebook's exercises are found by gradebook.py.
WIDE = Format("wide", _WIDE, query="wide")
# Read only where the settings say so. transcript.py makes responses of its grades and terms.
TRANSCRIPT = Format(
    "transcript",
    {
        "student": f"{_STUDENT}, emplid, pidm, id, email",
        "exercise": "course, course_code, module_code, catalog_number, catalog_nbr, course_number, "
        "crse_numb, course_id, course_name, course_title, module, subject",
        "grade": "grade, final_grade, letter_grade, official_grade, course_grade, mark, marks, final_mark, "
        "score, percent, percentage, grade_points, grade_point, result",
        "taken": f"{_COURSE_TERM['term']}, strm, academic_term, academic_period, quarter, year, "
        "academic_year",
    },
)
FORMATS = (
    LONG,
    Format(
        "kdd",
        _STEPS | {"score": "Correct First Attempt"},
        "Correct First Attempt, Problem Name",
        grain="step",
    ),
    Format(
        "datashop-steps", _STEPS | {"score": "First Attempt"}, "First Attempt, Problem Name", grain="step"
    ),
    Format("datashop-transactions", _TRANSACTIONS, "Outcome, Step Name", grain="transaction"),
    Format("assistments", _ASSISTMENTS, "order_id, user_id, problem_id, correct", "assistments"),
    Format(
        "assistments",
        _ASSISTMENTS | {"row_id": "problem_log_id"},
        "problem_log_id, user_id, problem_id, correct",
        "assistments",
    ),
    Format("long", _LONG | _SKILL_BUILDERS, "user_id, log_id, sequence_id, correct"),
    Format("long", _LONG | _ACTIONS, "problemId, original, hint, attemptCount, correct", has_retries=True),
    Format("long", _LONG | _TORUS, "Part Attempt ID, Activity ID, Part Score", has_retries=True),
    Format("long", _LONG | _BRIGHTSPACE, "Q #, Attempt Start, Out Of"),
    Format("long", _LONG | _JUNYI, "uuid, upid, is_correct"),
    Format("long", _LONG | _RIIID, "content_id, content_type_id, answered_correctly"),
    # Kahoot's scores reward speed.
    Format("long", _LONG | {"student": "Player", "score": "Correct"}, "Player, Question, Correct"),
    Format("long", _LONG | _CANVAS_OUTCOMES, "learning outcome name, outcome score"),
    # In PrairieLearn, `Score` is a share already, and `Max points` belongs to `Question points`.
    Format("long", _LONG | _PRAIRIELEARN | {"max_score": ""}, "UID, Question instance, Score"),
    Format("long", _LONG | _PRAIRIELEARN | {"score": "Question points"}, "UID, Question points, Max points"),
    # KDD Cup columns without the problems, as pyBKT takes them.
    Format("long", _LONG | _SKILLS_ALONE, "Correct First Attempt, KC(Default)"),
    # The Item Response Warehouse.
    Format("long", _LONG | {"student": "id", "score": "resp"}, "id, item, resp"),
    # Canvas fills its own id for everyone, and the school's only for some.
    Format("wide", _WIDE | {"student": "ID"}, "ID, SIS Login ID, Section", "wide"),
)
