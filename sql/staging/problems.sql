-- One row per problem of a log or, for a Q-matrix that names steps, per step.
select distinct
    hierarchy,
    exercise,
    {% if by_step %}step{% else %}null as step{% endif %}
from source_rows
where exercise is not null
