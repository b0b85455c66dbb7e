-- One row per source row, with its score on the scale from 0 to 1.
select
    *,
    coalesce(
        fraction,
        {% if scale == "range" %}
            (points - min(points) over exercise_rows)
            / nullif(max(points) over exercise_rows - min(points) over exercise_rows, 0),
            -- An exercise on which all scores are equal tells no one apart, whatever it is given.
            (points > 0)::double
        {% elif scale == "above-mean" %}
            -- Rounding keeps a score that equals the mean from depending on the order of the sum.
            (round(points - avg(points) over exercise_rows, 9) > 0)::double
        {% else %}
            points / {{ scale }}
        {% endif %}
    ) as scaled_score
from scored_rows
{% if scale is string %}
    window exercise_rows as (partition by course, term, hierarchy, exercise, step)
{% endif %}
