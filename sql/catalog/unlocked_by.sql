-- One row per skill that needs a skill, directly or not: depth is the fewest edges between them.
create or replace macro unlocked_by(course_name, term_name, skill_name) as table
    with recursive graph as materialized (
        select
            e.prerequisite as tail,
            e.skill as head
        from course_current('edges', course_name) as e
        where e.term = term_name
    ),

    walk as (
        select
            graph.head as reached,
            1 as depth
        from graph
        where graph.tail = skill_name
        union
        select
            graph.head,
            walk.depth + 1 as depth
        from walk
        inner join graph on walk.reached = graph.tail
    )

    select
        reached as skill,
        min(depth) as depth
    from walk
    group by reached
    order by min(depth), reached;
