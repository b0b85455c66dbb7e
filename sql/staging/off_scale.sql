-- One row: how many exercises have more scores outside 0 to 1 than a slip of the hand explains, and the
-- range of the file's scores.
with exercises as (
    select
        count(points) as scores,
        count(*) filter (where points not between 0 and 1) as outside,
        min(points) as lowest,
        max(points) as highest
    from scored_rows
    where exercise is not null
    group by exercise
)

select
    count(*) filter (where outside > 1 and outside > 0.05 * scores) as exercises,
    min(lowest) as lowest,
    max(highest) as highest
from exercises
