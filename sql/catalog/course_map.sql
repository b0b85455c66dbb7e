-- One row per course term and edge that the course's own map has or lacks, in the current version.
create or replace view course_map as
select all_course_map.*
from current_versions
inner join all_course_map using (course, term, version);
