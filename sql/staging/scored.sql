-- One row per source row, with its score as a number: `fraction` where the row says what it is out of, and
-- otherwise `points`, which still need a scale.
with amounts as (
    select
        timed_rows.*,
        coalesce(scores.is_fraction, false) as is_fraction,
        coalesce(scores.amount, plain_number(timed_rows.score)) as amount,
        coalesce(maxima.amount, plain_number(timed_rows.max_score)) as own_maximum,
        odd_number(timed_rows.score) is not null and scores.cell is null as has_bad_score,
        odd_number(timed_rows.max_score) is not null and maxima.cell is null as has_bad_maximum
    from timed_rows
    left join numbers as scores on timed_rows.score = scores.cell
    left join numbers as maxima on timed_rows.max_score = maxima.cell
)

select
    *,
    {% if has_maxima %}
        -- People write an exercise's maximum once, on its first row.
        coalesce(own_maximum, max(own_maximum) over (partition by course, term, hierarchy, exercise, step))
    {% else %}
        own_maximum
    {% endif %} as maximum,
    case
        when is_fraction then amount
        when maximum > 0 then amount / maximum
    end as fraction,
    if(not is_fraction and maximum is null, amount, null) as points
from amounts
