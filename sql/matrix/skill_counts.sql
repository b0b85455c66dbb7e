-- One row per skill that still has responses: its exercises, and whether it has enough students.
-- Students are counted only for skills that no single exercise settles that for.
with by_exercise as (
    select
        exercise_id,
        count(*) as students
    from cells
    group by exercise_id
),

by_skill as (
    select
        needs.skill,
        max(by_exercise.students) >= {{ min_students_per_skill }} as is_settled,
        count(*) as exercises
    from by_exercise
    inner join needs on by_exercise.exercise_id = needs.exercise_id
    group by needs.skill
),

unsettled as (
    select
        needs.skill,
        count(distinct cells.student_id) as students
    from by_skill
    inner join needs on by_skill.skill = needs.skill
    inner join cells on needs.exercise_id = cells.exercise_id
    where not by_skill.is_settled
    group by needs.skill
)

select
    by_skill.skill,
    by_skill.is_settled or unsettled.students >= {{ min_students_per_skill }} as has_students,
    by_skill.exercises
from by_skill
left join unsettled on by_skill.skill = unsettled.skill
