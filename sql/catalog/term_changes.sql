-- One row per edge that differs between the current versions of two terms of a course.
create or replace macro term_changes(course_name, old_term, new_term) as table
    select *
    from changes_between(
        course_name,
        old_term,
        (
            select v.version from graph_rows('versions') as v
            where v.is_current and v.course = course_name and v.term is not distinct from old_term
        ),
        new_term,
        (
            select v.version from graph_rows('versions') as v
            where v.is_current and v.course = course_name and v.term is not distinct from new_term
        )
    );
