-- The rows of one table, such as 'edges', in every version of one course. It opens only that course's files.
create or replace macro course_history(table_name, course_name) as table
    select *
    from read_parquet('graphs/*/*/v*/' || table_name || '.parquet')
    where
        course = course_name
        -- A course's folder is its name or, where that would be unsafe, ends in a digest of its name.
        and (
            parse_path(filename)[2] = course_name
            or ends_with(parse_path(filename)[2], substr(sha256(course_name), 1, 16))
        );
