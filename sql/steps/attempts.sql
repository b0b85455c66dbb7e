-- One row per step, with whether it tries its problem again: by its number, or straight after the last try.
with numbered as (
    select *, dense_rank() over (partition by term_id, student order by time, position) as moment
    from every_step
    where {{ wanted }}
)

select
    * exclude (moment),
    lag(score) over tries as score_before,
    coalesce(
        problem_view > min(problem_view) over (partition by term_id, student, problem, step),
        moment = lag(moment) over tries + 1,
        false
    ) as is_again
from numbered
window tries as (partition by term_id, student, problem, step order by moment, problem_view, score)
