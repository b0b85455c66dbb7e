-- One row per graded step of a course term.
select student, problem, problem_view, step, skills, score, corrects, incorrects, time, position
from term_rows
{% if has_crowded %}
    anti join crowded on hash(student, problem, problem_view, step) = step_hash
    union all
    select * from rolled_up
{% endif %}
