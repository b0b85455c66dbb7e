-- One row per course term and pair of skills, in the current version.
create or replace view pairs as
select all_pairs.*
from current_versions
inner join all_pairs using (course, term, version);
