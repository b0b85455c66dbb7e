-- One row per exercise that is left, with a readable name that no other has.
with kept as (
    select distinct
        exercise_id,
        ' [' || array_to_string(skills, ' + ') || ']' as skill_label,
        if(is_pooled, null, problem) as problem,
        if(is_pooled, null, piece) as piece
    from pieces
    where exercise_id in (select cells.exercise_id from cells)
),

named as (
    select
        exercise_id,
        case
            when problem is null then 'Other problems' || skill_label
            {% if grain == "problem_view" %}
                else problem || ' (view ' || piece || ')'
            {% else %}
                when count(*) over (partition by problem) > 1 then problem || skill_label
                else problem
            {% endif %}
        end as exercise
    from kept
),

-- A problem may itself be called `P [a]`, and a skill `a + b`. Such twins are numbered, after more `#` than
-- any name holds.
numbered as (
    select
        *,
        count(*) over (partition by exercise) as twins,
        row_number() over (partition by exercise order by exercise_id) as twin,
        max(len(exercise) - len(replace(exercise, '#', ''))) over () as most_marks
    from named
)

select
    exercise_id,
    if(twins = 1, exercise, concat(exercise, ' ', repeat('#', most_marks + 1), twin)) as exercise
from numbered
