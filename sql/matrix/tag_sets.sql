-- One row per set of tags in the log: the skills that it stands for, or why its steps are left out.
with counted as (
    select
        skills as tags,
        count(*) as steps
    from steps
    group by tags
),

single_tags as (
    select
        tags,
        unnest(tags) as tag
    from counted
),

named as (
    select
        single_tags.tags,
        list_sort(list(distinct tag_names.skill) filter (where not tag_names.is_excluded)) as skills
    from single_tags
    inner join tag_names on single_tags.tag = tag_names.tag
    group by single_tags.tags
)

select
    counted.tags,
    counted.steps,
    named.skills,
    (dense_rank() over (order by named.skills))::integer as skill_set,
    named.tags is not null as is_tagged,
    named.skills is not null as is_kept
from counted
left join named on counted.tags = named.tags
