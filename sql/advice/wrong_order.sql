-- One row per strong edge, or link of the map, whose skill most students met before its prerequisite.
create or replace view advice_wrong_order as
with claimed as (
    select
        course,
        term,
        version,
        prerequisite,
        skill,
        'map' as source,
        confidence,
        met_backwards as met_skill_first
    from graph_rows('course_map')
    where followed and status != 'missing from the map'
    union all
    -- The order of work may give the other grades their direction, so they cannot speak against it.
    select
        e.course,
        e.term,
        e.version,
        e.prerequisite,
        e.skill,
        'edge' as source,
        e.confidence,
        round(1 - p.a_first_share, 4) as met_skill_first
    from graph_rows('edges') as e
    inner join graph_rows('pairs') as p
        on
            e.course = p.course and e.term is not distinct from p.term
            and e.prerequisite = p.skill_a and e.skill = p.skill_b
    where e.evidence = 'strong'
),

fared as (
    select
        course,
        term,
        prerequisite,
        skill,
        any_value(students) filter (where taken = 'skill first') as students,
        any_value(mean_score) filter (where taken = 'skill first') as score_if_backwards,
        round(
            sum(students * mean_score) filter (where taken = 'prerequisite first')
            / sum(students) filter (where taken = 'prerequisite first'),
            3
        ) as score_if_in_order
    from graph_rows('link_groups')
    group by all
)

select
    c.course,
    c.term,
    c.version,
    c.prerequisite,
    c.skill,
    c.confidence,
    c.met_skill_first,
    c.source,
    f.students,
    f.score_if_backwards,
    f.score_if_in_order
from claimed as c
left join fared as f
    on
        c.course = f.course and c.term is not distinct from f.term
        and c.prerequisite = f.prerequisite and c.skill = f.skill
where c.met_skill_first >= {{ clear_order }}
qualify row_number() over (partition by c.course, c.term, c.prerequisite, c.skill order by c.source) = 1
order by c.course asc, c.term asc, c.source asc, f.students desc nulls last, c.prerequisite asc, c.skill asc;

comment on column advice_wrong_order.course is 'The name of the course.';
comment on column advice_wrong_order.term is 'The name of the term, or null for the graph over all terms.';
comment on column advice_wrong_order.version is 'The current version of that graph.';
comment on column advice_wrong_order.prerequisite is 'The skill to teach first.';
comment on column advice_wrong_order.skill is 'The skill that needs it.';
comment on column advice_wrong_order.confidence is 'As in edges or course_map.';
comment on column advice_wrong_order.met_skill_first
is 'The share of students who met them the other way round.';
comment on column advice_wrong_order.source is 'edge if a strong edge gives the order, else map.';
comment on column advice_wrong_order.students is 'About how many met them the other way round.';
comment on column advice_wrong_order.score_if_backwards is 'Their mean score on the skill.';
comment on column advice_wrong_order.score_if_in_order is 'That of those who met the prerequisite first.';
