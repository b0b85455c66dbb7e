-- One table in one version, in the columns that all formats have. A null term is the course's graph.
create or replace macro version_rows(table_name, course_name, term_name, version_number) as table
    select * exclude (filename)
    from
        read_parquet(
            published_folder() || '/[cg]*/**/v*/' || table_name || '.parquet',
            filename = true,
            hive_partitioning = false
        )
    where
        parse_path(filename)[-2] = printf('v%04d', version_number)
        and is_folder_of(parse_path(filename)[-3], coalesce(term_name, course_name))
        and if(
            term_name is null,
            parse_path(filename)[-4] = 'courses' and parse_path(filename)[-5] is distinct from 'graphs',
            is_folder_of(parse_path(filename)[-4], course_name) and parse_path(filename)[-5] = 'graphs'
        );
