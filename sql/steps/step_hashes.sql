-- One row per row of a course term: a hash of the step that it belongs to.
select hash(student, problem, problem_view, step) as step_hash
from term_rows
