-- One row per strong edge whose skill most students met before its prerequisite.
create or replace view advice_wrong_order as
select
    e.course,
    e.term,
    e.version,
    e.prerequisite,
    e.skill,
    e.confidence,
    1 - p.a_first_share as met_skill_first
from graph_rows('edges') as e
inner join graph_rows('pairs') as p
    on
        e.course = p.course
        and e.term is not distinct from p.term
        and e.prerequisite = p.skill_a
        and e.skill = p.skill_b
-- The order of work gives the other grades their direction, so they cannot speak against it.
where e.evidence = 'strong' and p.a_first_share <= {{ most_in_order }}
order by e.course, e.term, e.prerequisite, e.skill;

comment on column advice_wrong_order.course is 'The name of the course.';
comment on column advice_wrong_order.term is 'The name of the term, or null for the graph over all terms.';
comment on column advice_wrong_order.version is 'The current version of that graph.';
comment on column advice_wrong_order.prerequisite is 'The skill to teach first.';
comment on column advice_wrong_order.skill is 'The skill that needs it.';
comment on column advice_wrong_order.confidence is 'The chance that the edge is true.';
comment on column advice_wrong_order.met_skill_first
is 'The share of students who met them the other way round.';
