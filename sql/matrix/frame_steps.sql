-- One row per graded row of the frame `given_responses`, as a step tagged from the frame `given_q_matrix`.
with tags as (
    select
        exercise,
        list_sort(list(distinct skill)) as skills
    from given_q_matrix
    group by exercise
)

select
    given_responses.student,
    given_responses.exercise as problem,
    null::integer as problem_view,
    null::varchar as step,
    coalesce(tags.skills, []) as skills,
    given_responses.score,
    null::integer as corrects,
    null::integer as incorrects,
    given_responses.time,
    null::bigint as position
from given_responses
left join tags on given_responses.exercise = tags.exercise
where given_responses.score is not null
