-- One row per skill, after all its prerequisites: skills of one stage can be taught in any order.
create or replace macro teaching_order(course_name, term_name) as table
with recursive graph as materialized (
    select e.prerequisite, e.skill
    from edges as e
    where e.course = course_name and e.term = term_name
),

walk as (
    select s.skill, 1 as stage
    from skills as s
    where s.course = course_name and s.term = term_name
    union
    select graph.skill, walk.stage + 1
    from walk
    inner join graph on walk.skill = graph.prerequisite
)

select row_number() over (order by max(stage), skill) as position, skill, max(stage) as stage
from walk
group by skill
order by position;
