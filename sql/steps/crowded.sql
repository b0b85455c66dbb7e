-- One row per step that has several rows: repeats, copies, corrections, attempts or skills.
-- Only these need a closer look, and a collision of hashes merely gives two more steps one.
select hash(student, problem, problem_view, step) as step_hash
from term_rows
group by step_hash
having count(*) > 1
