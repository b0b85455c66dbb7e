-- The rows of one table, such as 'edges', in the current version of each term of one course.
create or replace macro course_current(table_name, course_name) as table
    select history.*
    from current_versions
    inner join course_history(table_name, course_name) as history using (course, term, version);
