-- One row per course term and skill, in the current version.
create or replace view skills as
select all_skills.*
from current_versions
inner join all_skills using (course, term, version);
