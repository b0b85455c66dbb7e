-- One row: the steps in a file, a checksum of them that no order of rows changes, their days and students,
-- and whether half of them are by students whose work is in a known order.
{% set row = "hash(student, problem, problem_view, step, %s, score, corrects, incorrects, time, position)" %}
with students as (
    select
        count(*) as steps,
        -- Outside an `if` of its own, a list is made once for each distinct cell.
        sum(hash(if(skills = '', {{ row % "[]::text[]" }}, {{ row % "string_split(skills, chr(9))" }})))
            as total,
        min(time) as began, max(time) as ended,
        began < ended or min(position) < max(position) as is_ordered
    from {{ steps }}
    group by student
)

select
    coalesce(sum(steps), 0), sum(total)::varchar, min(began)::date, max(ended)::date, count(*),
    coalesce(2 * sum(steps) filter (where is_ordered) >= sum(steps), false)
from students
