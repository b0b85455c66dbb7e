-- Views and macros over the graphs that prereqflow publishes. They need nothing but DuckDB 1.1 or later:
--     duckdb -init catalog.sql
-- They read the folder in the variable `published`, else the current one if it is a published folder, else
-- the one that this file was written in.
set variable published = coalesce(getvariable('published'), (select '.' from glob('current.parque[t]')));

create or replace macro published_folder() as coalesce(getvariable('published'), {{ folder }});

create or replace macro published_current(table_name) as table
    select *
    from read_parquet({{ current }} || '/current/' || table_name || '.parquet', hive_partitioning = false);

-- A folder is called by its course's or term's name or, where that would be unsafe, ends in a digest of it.
create or replace macro is_folder_of(folder, name) as
folder = name or ends_with(folder, substr(sha256(name), 1, 16));

-- DuckDB opens files as it defines a view or macro on them. So these stand in until the end of the file,
-- and only a query on past versions opens any.
create or replace macro published_history(table_name, pattern) as table
    select * from published_current(table_name);

create or replace macro course_files(table_name, course_name) as table
    select * from published_current(table_name);

create or replace macro version_rows(table_name, course_name, term_name, version_number) as table
    select * from published_current(table_name);
