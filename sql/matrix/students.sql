-- One row per student, numbered from 0 in the order of their ids, with the time of their first step.
select
    student,
    (row_number() over (order by student) - 1)::integer as student_id,
    min(time) as first_time
from steps
group by student
