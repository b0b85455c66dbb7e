-- One row per direct or indirect prerequisite of a skill: depth is the fewest edges between them.
create or replace macro prerequisites_of(course_name, term_name, skill_name) as table
    select
        reached.skill as prerequisite,
        reached.depth
    from reachable_from(course_name, term_name, skill_name, false) as reached
    order by reached.depth, reached.skill;
