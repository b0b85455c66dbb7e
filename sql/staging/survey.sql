-- One row: what a file holds. `steps` are its graded steps, and `staged_rows` all of its readable rows.
with row_counts as (
    select
        count(distinct student) as students,
        count(distinct problem) as problems,
        coalesce(list_sort(list(distinct course) filter (where course is not null)), []) as courses,
        coalesce(list_sort(list(distinct term) filter (where term is not null)), []) as terms,
        min(time)::date::varchar as first_day,
        max(time)::date::varchar as last_day,
        count(swapped_time) > 0 as ambiguous_dates
    from staged_rows
),

step_counts as (
    select
        count(*) as steps,
        count(*) filter (where score = 1) as correct_first_attempts,
        count(*) filter (where len(skills) > 0) as tagged_steps
    from steps
),

tags as (
    select distinct unnest(skills) as skill from staged_rows
)

select
    row_counts.*,
    step_counts.*,
    (select count(*) from tags) as skills
from row_counts
cross join step_counts
