-- One row per skill that needs a skill, directly or not: depth is the fewest edges between them.
create or replace macro unlocked_by(course_name, term_name, skill_name) as table
    select
        reached.skill,
        reached.depth
    from reachable_from(course_name, term_name, skill_name, true) as reached
    order by reached.depth, reached.skill;
