-- One row per problem, or part of one under the grain: its skills, and the exercise that it falls in.
with counted as (
    select
        problem,
        part,
        count(distinct student_id) as students
    from practice
    group by problem, part
),

skill_sets as (
    select distinct
        skill_set,
        skills
    from tag_sets
),

uses as (
    select distinct
        problem,
        part,
        skill_set
    from practice
    where is_solved or not $solved_only
),

tagged as (
    select
        uses.problem,
        uses.part,
        list_sort(list_distinct(flatten(list(skill_sets.skills)))) as skills
    from uses
    inner join skill_sets on uses.skill_set = skill_sets.skill_set
    group by uses.problem, uses.part
),

pooled as (
    select
        counted.problem,
        counted.part,
        tagged.skills,
        counted.students < $pool_below as is_pooled
    from counted
    left join tagged on counted.problem = tagged.problem and counted.part = tagged.part
)

select
    *,
    (dense_rank() over (order by if(is_pooled, null, (problem, part)), skills))::integer as exercise_id
from pooled
