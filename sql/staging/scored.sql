-- One row per source row, with its score as a number: `share` where the row says what it is out of, and
-- otherwise `points`, which still need a scale.
with amounts as (
    select
        source_rows.*,
        coalesce(scores.is_share, false) as is_share,
        coalesce(scores.amount, plain_number(source_rows.score)) as amount,
        coalesce(maxima.amount, plain_number(source_rows.max_score)) as own_maximum,
        odd_number(source_rows.score) is not null and scores.cell is null as has_bad_score,
        odd_number(source_rows.max_score) is not null and maxima.cell is null as has_bad_maximum
    from source_rows
    left join numbers as scores on source_rows.score = scores.cell
    left join numbers as maxima on source_rows.max_score = maxima.cell
),

bounded as (
    select
        *,
        {% if has_maxima %}
            -- People write an exercise's maximum once, on its first row.
            coalesce(own_maximum, max(own_maximum) over (partition by course, term, hierarchy, exercise, step))
        {% else %}
            own_maximum
        {% endif %} as maximum
    from amounts
)

select
    *,
    case
        when is_share then amount
        when maximum > 0 then amount / maximum
    end as share,
    if(not is_share and maximum is null, amount, null) as points
from bounded
