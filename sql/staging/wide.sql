-- One row per filled cell of a gradebook. A blank is missing, never zero.
with every_cell as (
    select
        line,
        course,
        term,
        student,
        unnest(exercise) as exercise,
        unnest(score) as score,
        unnest(max_score) as max_score
    from cells
),

filled as (
    select * replace (clean(score) as score, clean(max_score) as max_score) from every_cell
)

select * from filled
where score is not null
