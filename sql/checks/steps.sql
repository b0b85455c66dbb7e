-- One row per problem: what the steps suite checks, summed here so that no student's row leaves DuckDB.
select
    problem,
    count(*) as steps,
    count(*) filter (student is null or score is null or isnan(score)) as incomplete,
    min(score) as min_score,
    max(score) as max_score
from steps
group by problem
