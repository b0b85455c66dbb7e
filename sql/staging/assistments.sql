-- One row per response and skill of an ASSISTments skill builder file. A skill without a name keeps its id.
-- The collapsed edition has one row a response, with ids such as 1_13 but only one of their names.
with responses as (
    select * replace (regexp_replace(skill_id, '[.,]0$', '') as skill_id) from cells
),

skill_names as (
    select skill_id, min(skill) as skill from responses
    where not is_missing(skill)
    group by skill_id
),

id_lists as (
    select distinct skill_id, unnest(string_split(skill_id, '_')) as one_id from responses
),

named_lists as (
    select
        id_lists.skill_id,
        string_agg(coalesce(skill_names.skill, id_lists.one_id), '~~' order by id_lists.one_id) as skill
    from id_lists
    left join skill_names on id_lists.one_id = skill_names.skill_id
    where not is_missing(id_lists.skill_id)
    group by id_lists.skill_id
)

select
    responses.* replace (
        row_id as position,
        coalesce(whole_number(row_id)::varchar, row_id) as row_id,
        if(is_missing(responses.skill) or contains(skill_id, '_'), named_lists.skill, responses.skill)
            as skill
    )
from responses
left join named_lists using (skill_id)
