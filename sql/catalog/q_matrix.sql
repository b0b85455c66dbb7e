-- One row per course term and skill of an exercise, in the current version.
create or replace view q_matrix as
select all_q_matrix.*
from current_versions
inner join all_q_matrix using (course, term, version);
