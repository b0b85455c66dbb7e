-- One row per exercise that is left, with a readable name that no other has.
with kept as (
    select distinct
        exercise_id,
        skills,
        if(is_pooled, null, problem) as problem,
        if(is_pooled, null, part) as part
    from parts
    where exercise_id in (select cells.exercise_id from cells)
),

named as (
    select
        exercise_id,
        case
            when problem is null then 'Other problems [' || array_to_string(skills, ' + ') || ']'
            when $grain = 'problem_view' then problem || ' (view ' || part || ')'
            when count(*) over (partition by problem) = 1 then problem
            else problem || ' [' || array_to_string(skills, ' + ') || ']'
        end as exercise
    from kept
),

-- A problem may itself be called `P [a]`, and a skill `a + b`. A run of `#` longer than any in a name
-- cannot be taken for part of one.
marked as (
    select repeat('#', 1 + coalesce(max(len(exercise) - len(replace(exercise, '#', ''))), 0)) as mark
    from named
)

select
    named.exercise_id,
    if(
        count(*) over (partition by named.exercise) = 1,
        named.exercise,
        concat(named.exercise, ' ', marked.mark, row_number() over (partition by named.exercise order by named.exercise_id))
    ) as exercise
from named
cross join marked
