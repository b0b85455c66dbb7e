-- One row per course term and edge, in the current version.
create or replace view edges as
select all_edges.*
from current_versions
inner join all_edges using (course, term, version);
