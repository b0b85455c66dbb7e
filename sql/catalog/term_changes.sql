-- One row per edge that differs between the current versions of two terms of a course.
create or replace macro term_changes(course_name, old_term, new_term) as table
    select *
    from changes_between(
        course_name,
        old_term,
        (
            select v.version from current_versions as v
            where v.course = course_name and v.term = old_term
        ),
        new_term,
        (
            select v.version from current_versions as v
            where v.course = course_name and v.term = new_term
        )
    );
