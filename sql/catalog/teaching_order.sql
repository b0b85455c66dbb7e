-- One row per skill, after all its prerequisites: skills of one stage can be taught in any order.
create or replace macro teaching_order(course_name, term_name) as table
    with recursive graph as materialized (
        select
            e.prerequisite,
            e.skill
        from course_current('edges', course_name) as e
        where e.term = term_name
    ),

    walk as (
        select
            s.skill,
            1 as stage
        from course_current('skills', course_name) as s
        where s.term = term_name
        union
        select
            graph.skill,
            walk.stage + 1 as stage
        from walk
        inner join graph on walk.skill = graph.prerequisite
    )

    select
        row_number() over (order by max(stage), skill) as position,
        skill,
        max(stage) as stage
    from walk
    group by skill
    order by position;
