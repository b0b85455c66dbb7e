"""Everything that may be published, and what keeps it from telling how one student did.

A field that is not listed here stops the run. To publish a new one, add its line.
"""

from enum import Enum, auto
from fnmatch import fnmatchcase
from functools import cache


class Protection(Enum):
    # Published as they are.
    NO_SCORES = auto()  # names, settings, and who took part in what order
    VERDICT = auto()  # a decision that rests on the whole cohort, or a count of decisions
    DERIVED = auto()  # computed from protected fields alone
    DIGEST = auto()  # of too many rows to try every outcome against it

    # With noise.
    MEAN = auto()  # of scores, from 0 to 1
    MEAN_OF_HALF = auto()  # the same, among half of a pair's students
    CHANCE = auto()  # of a hypothesis
    Z_SCORE = auto()
    LOG_LOSS = auto()
    GAIN = auto()  # the share of a log loss that a model removes
    ROUGH = auto()  # a number of students that is estimated, and of which only the size matters
    TWO_DIGITS = auto()  # a figure of a fit, such as its likelihood
    TALLY = auto()  # a number of students that depends on results
    PRACTICE = auto()  # a skill's responses: tutors give more to the weak
    ROWS = auto()  # a count of rows, which is coarse wherever it may count retries
    OBSERVED = auto()  # a check's figure, withheld unless it is a size

    # With noise, and null where all but a few students did alike: the first to differ moves these far.
    SHARE = auto()  # estimated, from 0 to 1
    SHARE_OF_MASTERS = auto()  # the same, among the students who have the pair's second skill
    LOG_ODDS = auto()  # of a right answer, or a spread or slope of them
    CORRELATION = auto()  # from -1 to 1
    ESTIMATE = auto()  # of any size
    STANDARD_ERROR = auto()  # `<name>_error`, which sets the noise of `<name>` and is widened by it
    FLAG = auto()  # a verdict on one skill or exercise, which takes no noise


P = Protection

# A column is `table.column`, and a key of a dictionary is its path. The items of a list share its path.
FIELDS = {
    "edges.prerequisite": P.VERDICT,
    "edges.skill": P.VERDICT,
    "edges.evidence": P.VERDICT,
    "edges.confidence": P.CHANCE,
    "edges.method": P.NO_SCORES,
    "edges.direction_from": P.VERDICT,
    "edges.against_teaching_order": P.NO_SCORES,
    "edges.q_matrix_artifact": P.VERDICT,
    "edges.score_if_weak": P.MEAN_OF_HALF,
    "edges.score_if_strong": P.MEAN_OF_HALF,
    "pairs.skill_a": P.VERDICT,
    "pairs.skill_b": P.VERDICT,
    "pairs.verdict": P.VERDICT,
    "pairs.confidence": P.CHANCE,
    "pairs.reverse_confidence": P.CHANCE,
    "pairs.students_shared": P.NO_SCORES,
    "pairs.exercises_shared": P.NO_SCORES,
    "pairs.correlation": P.CORRELATION,
    "pairs.b_without_a": P.SHARE_OF_MASTERS,
    "pairs.a_without_b": P.SHARE_OF_MASTERS,
    "pairs.csps": P.VERDICT,
    "pairs.eps": P.VERDICT,
    "pairs.a_first_share": P.NO_SCORES,
    "pairs.against_teaching_order": P.VERDICT,
    "pairs.carry_over": P.CORRELATION,
    "pairs.carry_over_error": P.STANDARD_ERROR,
    "pairs.students_in_order": P.ROUGH,
    "skills.skill": P.NO_SCORES,
    "skills.exercises": P.NO_SCORES,
    "skills.students": P.NO_SCORES,
    "skills.responses": P.PRACTICE,
    "skills.mean_score": P.MEAN,
    "skills.score_spread": P.SHARE,
    "skills.mastery_rate": P.SHARE,
    "skills.reliability": P.SHARE,
    "skills.well_measured": P.VERDICT,
    "skills.weak_share": P.SHARE,
    "skills.ease": P.LOG_ODDS,
    "skills.ability_loading": P.LOG_ODDS,
    "skills.standing_deviation": P.LOG_ODDS,
    "skills.learning_rate": P.ESTIMATE,
    "skills.learning_rate_error": P.STANDARD_ERROR,
    "skills.flag": P.DERIVED,
    "skills.merge_with": P.FLAG,
    "skills.merge_gain": P.GAIN,
    "skills.split": P.FLAG,
    "skills.split_gain": P.GAIN,
    "route.before": P.NO_SCORES,
    "route.skill": P.NO_SCORES,
    "route.share": P.NO_SCORES,
    "route.verdict": P.VERDICT,
    "route.students_needed": P.ROUGH,
    "exercises.exercise": P.NO_SCORES,
    "exercises.students": P.NO_SCORES,
    "exercises.mean_score": P.MEAN,
    "exercises.fit": P.CORRELATION,
    "exercises.suggested_skill": P.FLAG,
    "exercises.suggested_fit": P.CORRELATION,
    "exercises.ease": P.LOG_ODDS,
    "exercises.discrimination": P.LOG_ODDS,
    "exercises.discrimination_error": P.STANDARD_ERROR,
    "exercises.flag": P.FLAG,
    "exercises.tag_verdict": P.FLAG,
    "exercises.split_from": P.FLAG,
    "curves.skill": P.NO_SCORES,
    "curves.opportunity": P.NO_SCORES,
    "curves.students": P.TALLY,
    "curves.error_rate": P.MEAN,
    "curves.fitted": P.DERIVED,
    "transitions.skill": P.NO_SCORES,
    "transitions.before": P.NO_SCORES,
    "transitions.brief": P.NO_SCORES,
    "transitions.students": P.TALLY,
    "transitions.shift": P.ESTIMATE,
    "transitions.shift_error": P.STANDARD_ERROR,
    "q_matrix.exercise": P.NO_SCORES,
    "q_matrix.skill": P.NO_SCORES,
    "course_map.prerequisite": P.DERIVED,
    "course_map.skill": P.DERIVED,
    "course_map.status": P.DERIVED,
    "course_map.evidence": P.DERIVED,
    "course_map.reason": P.DERIVED,
    "course_map.carry_over": P.DERIVED,
    "course_map.low": P.DERIVED,
    "course_map.high": P.DERIVED,
    "course_map.students": P.DERIVED,
    "course_map.confidence": P.DERIVED,
    "course_map.met_backwards": P.DERIVED,
    "course_map.followed": P.DERIVED,
    "link_groups.prerequisite": P.NO_SCORES,
    "link_groups.skill": P.NO_SCORES,
    "link_groups.taken": P.NO_SCORES,
    "link_groups.grade": P.NO_SCORES,
    "link_groups.students": P.TALLY,
    "link_groups.mean_score": P.MEAN,
    "link_groups.pass_rate": P.MEAN,
    "link_groups.adjusted_pass_rate": P.MEAN,
    "link_groups.pass_mark": P.NO_SCORES,
    "changes.*": P.DERIVED,
    "terms.term": P.NO_SCORES,
    "terms.students": P.NO_SCORES,
    "terms.differs": P.VERDICT,
    "terms.skill": P.VERDICT,
    "terms.prerequisite": P.VERDICT,
    "check.result": P.VERDICT,
    "check.doubt": P.VERDICT,
    "check.students": P.NO_SCORES,
    "check.edges": P.VERDICT,
    "check.edges_held": P.VERDICT,
    "check.first_attempts": P.VERDICT,
    "check.log_loss": P.LOG_LOSS,
    "check.improvement": P.GAIN,
    "map_check.result": P.VERDICT,
    "map_check.z": P.Z_SCORE,
    "map_check.students": P.NO_SCORES,
    "map_check.links": P.VERDICT,
    "map_check.students_needed": P.ROUGH,
    "diagnostics.*.converged": P.VERDICT,
    "diagnostics.*.iterations": P.TWO_DIGITS,
    "diagnostics.*.log_likelihood": P.TWO_DIGITS,
    "diagnostics.search.blocks.skills": P.NO_SCORES,
    "diagnostics.search.blocks.students": P.VERDICT,
    "diagnostics.search.blocks.fits": P.VERDICT,
    "diagnostics.search.blocks.by_degrees": P.ESTIMATE,
    "diagnostics.search.blocks.leak": P.TWO_DIGITS,
    "diagnostics.form.own_share": P.TWO_DIGITS,
    "diagnostics.form.covariance.*": P.TWO_DIGITS,
    "diagnostics.prediction.*": P.ESTIMATE,
    # The rest of the manifest.
    "format_version": P.NO_SCORES,
    "course": P.NO_SCORES,
    "term": P.NO_SCORES,
    "version": P.NO_SCORES,
    "published_at": P.NO_SCORES,
    "package_version": P.NO_SCORES,
    "method": P.NO_SCORES,
    "finding": P.VERDICT,
    "warnings": P.VERDICT,
    "identity": P.DIGEST,
    "replaces": P.NO_SCORES,
    "accepted": P.VERDICT,
    "sources": P.NO_SCORES,
    "term_start": P.NO_SCORES,
    "term_end": P.NO_SCORES,
    "data_digest": P.DIGEST,
    "inputs.format": P.NO_SCORES,
    "inputs.sha256": P.DIGEST,
    "inputs.rows": P.ROWS,
    "inputs.files": P.NO_SCORES,
    "settings.*": P.NO_SCORES,
    "counts.rows": P.ROWS,
    "counts.rows_used": P.ROWS,
    "counts.rows_left_out.*": P.ROWS,
    "counts.rows_outside_terms.*": P.ROWS,
    "counts.steps": P.ROWS,
    "counts.students": P.NO_SCORES,
    "counts.exercises": P.NO_SCORES,
    "counts.skills": P.NO_SCORES,
    "counts.responses": P.NO_SCORES,
    "counts.density": P.NO_SCORES,
    "counts.skills_left_out.*": P.NO_SCORES,
    "checks.suite": P.NO_SCORES,
    "checks.name": P.NO_SCORES,
    "checks.severity": P.NO_SCORES,
    "checks.passed": P.VERDICT,
    "checks.observed": P.OBSERVED,
    "checks.advice": P.NO_SCORES,
    "checks.too_little_data": P.NO_SCORES,
    "files.*": P.DERIVED,
    # Drawn from the tables and the manifest, once those are protected.
    "graph.json": P.DERIVED,
    "report.html": P.DERIVED,
}
AS_IT_IS = frozenset({P.NO_SCORES, P.VERDICT, P.DERIVED, P.DIGEST})


class UnlistedField(LookupError):
    """A fault in prereqflow, and never in the data."""


@cache
def protection_of(field: str) -> Protection:
    if field in FIELDS:
        return FIELDS[field]
    for pattern, protection in FIELDS.items():
        if fnmatchcase(field, pattern):
            return protection
    raise UnlistedField(f"{field} names no protection; add its line to FIELDS in results/published_fields.py")


def fields_in(value: object, path: str = "") -> set[str]:
    """The path of every plain value in nested dictionaries and lists."""
    if isinstance(value, dict):
        paths = (fields_in(item, f"{path}.{key}" if path else key) for key, item in value.items())
        return set[str]().union(*paths)
    if isinstance(value, list | tuple):
        return set[str]().union(*(fields_in(item, path) for item in value))
    return {path}
