-- One row: figures of the whole matrix that tell a sound export from a shuffled or doubled one.
with residuals as (
    select
        student_id,
        hash(exercise_id + round(score, 6) / 2) as response,
        score - avg(score) over (partition by exercise_id) as residual
    from scores
),

by_student as (
    select
        sum(response) as responses,
        -- The sums, over ordered pairs of a student's responses, of the residuals' product and its square.
        sum(residual) ^ 2 - sum(residual ^ 2) as products,
        sum(residual ^ 2) ^ 2 - sum(residual ^ 4) as squared_products
    from residuals
    group by student_id
),

alike as (
    select count(*) as students
    from by_student
    group by responses
),

-- A retake repeats each step too, but not each score. Some thousands of students are enough to tell.
copies as (
    select hash(student, problem, step) as step_hash, count(*) as copies
    from steps
    where hash(student) % (select 1 + count(*) // 3000 from by_student) = 0
    group by step_hash, score
),

repeats as (
    select sum(copies) as steps, bool_and(copies % 2 = 0) as is_doubled
    from copies
    group by step_hash
)

select
    -- A z-score, near 0 when a student's score on one exercise says nothing about that on another.
    coalesce(sum(products) / sqrt(2 * greatest(sum(squared_products), 1e-9)), 0) as consistency,
    -- Short tests give many equal records too, but as often an odd number of them.
    (
        select coalesce(sum(alike.students) filter (alike.students % 2 = 0) / sum(alike.students), 0)
        from alike
    ) as paired_share,
    -- Of the repeated steps, where most are. The night's new ones may not have been doubled yet.
    (
        select
            coalesce(sum(repeats.steps) filter (repeats.is_doubled), 0)
            / greatest(sum(repeats.steps) filter (repeats.steps > 1), sum(repeats.steps) * 0.75, 1)
        from repeats
    ) as doubled_share
from by_student
