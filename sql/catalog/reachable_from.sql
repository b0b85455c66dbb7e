-- One row per skill on a path from a skill, along the edges or against them: depth is the fewest edges.
create or replace macro reachable_from(course_name, term_name, skill_name, forwards) as table
    with recursive graph as materialized (
        select
            if(forwards, e.prerequisite, e.skill) as tail,
            if(forwards, e.skill, e.prerequisite) as head
        from graph_rows('edges') as e
        where e.course = course_name and e.term is not distinct from term_name
    ),

    -- `union` keeps each skill once a depth, so the work does not grow with the number of paths.
    walk as (
        select
            graph.head as skill,
            1 as depth
        from graph
        where graph.tail = skill_name
        union
        select
            graph.head as skill,
            walk.depth + 1 as depth
        from walk
        inner join graph on walk.skill = graph.tail
    )

    select
        skill,
        min(depth) as depth
    from walk
    group by skill;
