-- One row per skill that still has responses: how widely it is measured, and the range of its scores.
select
    needs.skill,
    count(distinct cells.student_id) as students,
    count(distinct cells.exercise_id) as exercises,
    min(cells.score) as lowest,
    max(cells.score) as highest
from cells
inner join needs on cells.exercise_id = needs.exercise_id
group by needs.skill
