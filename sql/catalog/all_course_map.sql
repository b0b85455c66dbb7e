-- One row per version and edge that the course's own map has or lacks.
create or replace view all_course_map as
select * from read_parquet('graphs/*/*/v*/course_map.parquet');
