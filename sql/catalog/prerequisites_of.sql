-- One row per direct or indirect prerequisite of a skill: depth is the fewest edges between them.
create or replace macro prerequisites_of(course_name, term_name, skill_name) as table
    with recursive graph as materialized (
        select
            e.prerequisite as tail,
            e.skill as head
        from course_current('edges', course_name) as e
        where e.term = term_name
    ),

    -- `union` keeps each skill once a depth, so the work does not grow with the number of paths.
    walk as (
        select
            graph.tail as reached,
            1 as depth
        from graph
        where graph.head = skill_name
        union
        select
            graph.tail,
            walk.depth + 1 as depth
        from walk
        inner join graph on walk.reached = graph.head
    )

    select
        reached as prerequisite,
        min(depth) as depth
    from walk
    group by reached
    order by min(depth), reached;
