-- One row per row of a long table. A further attempt at an exercise is a further meeting with it.
select
    line,
    course,
    term,
    student,
    hierarchy,
    exercise,
    attempt as problem_view,
    step,
    skill,
    score,
    max_score,
    time,
    position,
    row_id
from cells
