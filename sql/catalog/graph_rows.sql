-- The current rows of one table, such as 'edges', for every graph. A course's own graph has a null term.
create or replace macro graph_rows(table_name) as table
    select * from published_current(table_name)
    union all by name
    select * from published_current('course_' || table_name);
