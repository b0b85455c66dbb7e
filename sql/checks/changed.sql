-- One row per list of skills, and one for all: what became of the published steps that are still there.
{% set key = "hash(student, problem, problem_view, step, time)" %}
with earlier as (
    select
        {{ key }} as step_hash,
        min(hash(student)) as student_hash,
        min(skills) as tags,
        count(*) as steps,
        sum(score) as total
    from {{ before }}
    group by step_hash
),

later as (
    select {{ key }} as step_hash, count(*) as steps, sum(score) as total
    from {{ now }}
    group by step_hash
),

compared as (
    select earlier.*, round(later.total - earlier.total, 6) as gain
    from earlier
    inner join later using (step_hash, steps)
)

select
    tags,
    sum(steps) as steps,
    count(distinct student_hash) filter (gain <> 0) as students,
    -- The share of right answers that became wrong or, if larger, of wrong ones that became right.
    greatest(
        sum(greatest(-gain, 0)) / greatest(sum(total), 1),
        sum(greatest(gain, 0)) / greatest(sum(steps - total), 1)
    ) as changed_share
from compared
group by rollup (tags)
order by tags nulls first
