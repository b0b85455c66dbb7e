-- One row per problem, numbered in the order of their names.
select
    problem,
    (row_number() over (order by problem))::integer as problem_id
from steps
group by problem
