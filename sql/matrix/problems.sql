-- One row per problem and cell of tags. Problems are numbered in the order of their names.
select
    problem,
    skills as tags,
    (dense_rank() over (order by problem))::integer as problem_id,
    count(*) as steps,
    -- Each student sets one of 64 bits, which is far cheaper than to count them.
    bit_count(bit_or(1::ubigint << (hash(student) & 63))) as least_students
from steps
group by problem, skills
