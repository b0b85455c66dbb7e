-- One row per skill that needs a skill, directly or not: depth is the fewest edges between them.
create or replace macro unlocked_by(course_name, term_name, skill_name) as table
with recursive graph as materialized (
    select e.prerequisite as tail, e.skill as head
    from edges as e
    where e.course = course_name and e.term = term_name
),

walk as (
    select graph.head as reached, 1 as depth
    from graph
    where graph.tail = skill_name
    union
    select graph.head, walk.depth + 1
    from walk
    inner join graph on walk.reached = graph.tail
)

select reached as skill, min(depth) as depth
from walk
group by reached
order by min(depth), reached;
