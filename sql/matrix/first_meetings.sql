-- One row per student and skill of the matrices: how early it was met. 1 is first; ties share a rank.
with by_set as (
    select
        student_id,
        skill_set,
        min(time) as time,
        min(position) as position
    from practice
    where (time is not null or position is not null) and student_id in (select cells.student_id from cells)
    group by student_id, skill_set
),

members as (
    select distinct
        skill_set,
        unnest(skills) as skill
    from tag_sets
),

numbered as (
    select
        skill,
        row_number() over (order by skill) - 1 as skill_id
    from needs
    group by skill
),

by_skill as (
    select
        by_set.student_id,
        numbered.skill_id,
        min(by_set.time) as time,
        min(by_set.position) as position
    from by_set
    inner join members on by_set.skill_set = members.skill_set
    inner join numbered on members.skill = numbered.skill
    group by by_set.student_id, numbered.skill_id
    -- A meeting without a time cannot be placed among those that have one.
    qualify min(by_set.time) is not null or count(min(by_set.time)) over (partition by by_set.student_id) = 0
)

select
    student_id,
    skill_id,
    dense_rank() over (partition by student_id order by time, position) as rank
from by_skill
