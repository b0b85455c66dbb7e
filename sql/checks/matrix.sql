-- One row per exercise of the matrix: what the matrix suite checks.
with cells as (
    select
        exercise,
        count(*) as responses,
        count(student) - count(distinct student) as duplicates,
        count(*) filter (student is null or score is null or isnan(score)) as incomplete,
        min(score) as min_score,
        max(score) as max_score
    from responses
    group by exercise
),

tags as (
    select
        exercise,
        count(*) as skills
    from q_matrix
    group by exercise
)

select
    cells.*,
    coalesce(tags.skills, 0) as skills
from cells
left join tags on cells.exercise = tags.exercise
