-- One row per exercise that is left, with a readable name that no other has.
with kept as (
    select distinct
        pieces.exercise_id,
        ' [' || array_to_string(pieces.skills, ' + ') || ']' as skill_label,
        if(pieces.is_pooled, null, problems.problem) as problem,
        if(pieces.is_pooled, null, pieces.piece) as piece
    from pieces
    inner join problems on pieces.problem_id = problems.problem_id
    where pieces.exercise_id in (select needs.exercise_id from needs)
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
