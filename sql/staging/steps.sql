-- One row per step of a KDD Cup or DataShop student-step export. Its score is that of the first attempt.
select
    line,
    course,
    term,
    student,
    hierarchy,
    exercise,
    problem_view,
    step,
    skill,
    score,
    corrects,
    incorrects,
    time
from cells
