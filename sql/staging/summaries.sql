-- One row per label whose rows sum up the others: it stands only in rows that are not whole, or its scores
-- are each exercise's mean or total.
with amounts as not materialized (
    select student, exercise, plain_number(replace(score, ',', '.')) as amount from loaded
    where flaw = 0 and student is not null and exercise is not null
),

figures as (
    select exercise, avg(amount) as mean, sum(amount) as total, stddev_pop(amount) / 5 as slack from amounts
    where student not in {{ words }}
    group by exercise
)

select student from amounts
inner join figures using (exercise)
where student in {{ words }} and slack > 0
group by student
having count(amount) > 2 and bool_and(least(abs(amount - mean), abs(amount - total)) <= slack)
union
select label from unnest({{ labels }}) as labels (label)
where label not in (select exercise from figures)
