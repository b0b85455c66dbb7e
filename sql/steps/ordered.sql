-- One row: the students, and whether half of the steps are by those whose work is in a known order.
with students as (
    select
        student, count(*) as steps,
        coalesce(min(time) < max(time) or min(position) < max(position), false) as is_ordered
    from {{ steps }}
    group by student
)

select count(*), coalesce(2 * sum(steps) filter (where is_ordered) >= sum(steps), false) from students
