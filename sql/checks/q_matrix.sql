-- One row per row of the Q-matrix, with the responses on its exercise.
with answered as (
    select
        exercise,
        count(*) as responses
    from responses
    group by exercise
)

select
    q_matrix.exercise,
    q_matrix.skill,
    coalesce(answered.responses, 0) as responses
from q_matrix
left join answered on q_matrix.exercise = answered.exercise
