-- One row per skill to split, and per pair of skills to merge. Nothing is retagged.
create or replace view advice_regrouping as
with to_merge as (
    select
        course,
        term,
        version,
        least(skill, merge_with) as skill,
        'merge with ' || greatest(skill, merge_with) as suggestion,
        max(merge_gain) as gain
    from graph_rows('skills')
    where merge_with is not null
    group by all
),

to_split as (
    select
        s.course,
        s.term,
        s.version,
        s.skill,
        concat(
            'split',
            ' off '
            || array_to_string(
                list_slice(list(x.exercise order by x.students desc, x.exercise asc), 1, 3), ', '
            ),
            if(count(*) > 3, concat(' and ', count(*) - 3, ' more'), '')
        ) as suggestion,
        s.split_gain as gain
    from graph_rows('skills') as s
    left join graph_rows('exercises') as x
        on s.course = x.course and s.term is not distinct from x.term and s.skill = x.split_from
    where s.split
    group by all
),

suggestions as (
    select * from to_merge
    union all
    select * from to_split
)

select * from suggestions
order by course asc, term asc, gain desc, skill asc, suggestion asc;

comment on column advice_regrouping.course is 'The name of the course.';
comment on column advice_regrouping.term is 'The name of the term, or null for the graph over all terms.';
comment on column advice_regrouping.version is 'The current version of that graph.';
comment on column advice_regrouping.skill is 'The name of the skill.';
comment on column advice_regrouping.suggestion is 'A skill to merge it with, or exercises to split off.';
comment on column advice_regrouping.gain is 'The share of held-out log loss that this saves.';
