-- One row: whether any student's days fall in another order when ambiguous dates are read day first.
with days as (
    select distinct
        student,
        time::date as month_first,
        coalesce(swapped_time, time)::date as day_first
    from term_rows
    where time is not null
),

ranked as (
    select
        dense_rank() over (partition by student order by month_first) as month_first_rank,
        dense_rank() over (partition by student order by day_first) as day_first_rank
    from days
)

select count(*) > 0 as is_in_doubt
from ranked
where month_first_rank <> day_first_rank
