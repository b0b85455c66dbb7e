-- One row per skill that others rest on, ranked by its weak students times the number of those skills.
create or replace view advice_bottlenecks as
with recursive founded as materialized (
    select * from advice_links
    where source = 'map' or (source = 'edge' and confidence >= {{ firm }})
),

walk as (
    select
        course,
        term,
        prerequisite as origin,
        skill,
        source
    from founded
    union
    select
        walk.course,
        walk.term,
        walk.origin,
        founded.skill,
        founded.source
    from walk
    inner join founded
        on
            walk.course = founded.course
            and walk.term is not distinct from founded.term
            and walk.skill = founded.prerequisite
),

counted as (
    select
        s.course,
        s.term,
        s.version,
        s.skill,
        floor(s.weak_share * s.students + 0.5)::bigint as weak_students,
        s.weak_share,
        count(distinct walk.skill) as skills_resting,
        string_agg(distinct walk.source, ' and ' order by walk.source) as source
    from graph_rows('skills') as s
    inner join walk
        on s.course = walk.course and s.term is not distinct from walk.term and s.skill = walk.origin
    where s.weak_share is not null
    group by all
)

select
    *,
    row_number() over (
        partition by course, term order by weak_students * skills_resting desc, skill asc
    ) as rank
from counted
order by course, term, rank;

comment on column advice_bottlenecks.course is 'The name of the course.';
comment on column advice_bottlenecks.term is 'The name of the term, or null for the graph over all terms.';
comment on column advice_bottlenecks.version is 'The current version of that graph.';
comment on column advice_bottlenecks.skill is 'The name of the skill.';
comment on column advice_bottlenecks.weak_students is 'About how many students are weak in it.';
comment on column advice_bottlenecks.weak_share is 'Their share of its students.';
comment on column advice_bottlenecks.skills_resting
is 'The skills that it leads to, by the map and by edges of 70% confidence or more.';
comment on column advice_bottlenecks.source is 'What those paths follow: map, edge, or both.';
comment on column advice_bottlenecks.rank is 'From 1 within a graph.';
