-- One row per set of tags in the log: the skills that it stands for, or why its steps are left out.
with single_tags as (
    select
        tags,
        unnest(tags) as tag
    from tag_counts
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
    tag_counts.tags,
    tag_counts.steps,
    named.skills,
    (dense_rank() over (order by named.skills))::integer as skill_set,
    named.tags is not null as is_tagged,
    named.skills is not null as is_kept
from tag_counts
left join named on tag_counts.tags = named.tags
