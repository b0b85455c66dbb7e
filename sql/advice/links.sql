-- One row per link that advice follows: those of the course's map, if it has one, and the well-founded edges.
create or replace view advice_links as
with mapped as materialized (
    select * from graph_rows('course_map')
    where followed
)

select
    course,
    term,
    version,
    prerequisite,
    skill,
    if(status = 'missing from the map', 'edge', 'map') as source,
    confidence
from mapped
union all
select
    e.course,
    e.term,
    e.version,
    e.prerequisite,
    e.skill,
    if(e.evidence = 'required', 'settings', 'edge') as source,
    e.confidence
from graph_rows('edges') as e
where
    -- A suggestive edge may say only that one skill is harder. A map's rows hold the edges that fit it.
    e.evidence != 'suggestive'
    and not exists (
        select 1 from mapped as m
        where
            m.course = e.course and m.term is not distinct from e.term
            and (e.evidence != 'required' or (m.prerequisite = e.prerequisite and m.skill = e.skill))
    );

comment on column advice_links.course is 'The name of the course.';
comment on column advice_links.term is 'The name of the term, or null for the graph over all terms.';
comment on column advice_links.version is 'The current version of that graph.';
comment on column advice_links.prerequisite is 'The skill that comes first.';
comment on column advice_links.skill is 'The skill that needs it.';
comment on column advice_links.source is 'map, edge, or settings.';
comment on column advice_links.confidence is 'As in course_map or edges.';
