-- One row per transaction of a DataShop export. A hint scores 0, but DataShop counts it as neither correct
-- nor incorrect.
select
    line,
    course,
    term,
    student,
    hierarchy,
    exercise,
    problem_view,
    step,
    attempt,
    skill,
    score,
    time,
    row_id,
    if(score ilike '%hint%', '0', null) as incorrects
from cells
