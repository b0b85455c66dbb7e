-- One row: how many skills and exercises the matrix has at least, known before it is built.
with certain as (
    select distinct
        problems.problem_id,
        tag_sets.skills
    from problems
    inner join tag_sets on problems.tags = tag_sets.tags
    where
        tag_sets.is_kept
        and problems.least_students >= greatest({{ min_students_per_exercise }}, {{ min_students_per_skill }})
)

select
    coalesce(list_unique(flatten(list(distinct skills))), 0) as skills,
    count(*) as exercises
from certain
