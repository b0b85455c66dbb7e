-- One row per edge that differs between two versions of a course term.
create or replace macro version_changes(course_name, term_name, old_version, new_version) as table
    select * from changes_between(course_name, term_name, old_version, term_name, new_version);
