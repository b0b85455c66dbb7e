-- One row per student and skill of the matrices: how early it was met. 1 is first; ties share a rank.
with members as (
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
        practice.student_id,
        numbered.skill_id,
        min(practice.time) as time,
        min(practice.position) as position
    from practice
    inner join members on practice.skill_set = members.skill_set
    inner join numbered on members.skill = numbered.skill
    where practice.time is not null or practice.position is not null
    group by practice.student_id, numbered.skill_id
    -- A meeting without a time cannot be placed among those that have one.
    qualify
        min(practice.time) is not null
        or count(min(practice.time)) over (partition by practice.student_id) = 0
)

select
    student_id,
    skill_id,
    dense_rank() over (partition by student_id order by time, position) as rank
from by_skill
where student_id in (select distinct cells.student_id from cells)
