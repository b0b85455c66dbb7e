-- One row per graded step that every model tags, with the tags of all. `tags` has each model's, renamed.
with tagged as (
    select
        steps.* exclude (skills),  -- noqa: RF02
        tags.model,
        tags.skills
    from read_parquet({{ paths }}, hive_partitioning = false, filename = true) as steps
    inner join tags on steps.filename = tags.path and steps.skills = tags.written
)

select
    * exclude (filename, model) replace (string_agg(skills, chr(9)) over same_step as skills)
from tagged
window same_step as (partition by student, problem, problem_view, step, time, position)
qualify model = 0 and count(distinct model) over same_step = {{ models }}
