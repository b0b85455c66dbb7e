-- One course's files of one table, and no others. Only the columns that all its versions have can be chosen.
create or replace macro course_files(table_name, course_name) as table
    select * exclude (filename)
    from
        read_parquet(
            published_folder() || '/graphs/*/*/v*/' || table_name || '.parquet',
            filename = true,
            hive_partitioning = false
        )
    where course = course_name and is_folder_of(parse_path(filename)[-4], course_name);
