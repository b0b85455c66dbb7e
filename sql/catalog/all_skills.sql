-- One row per version and skill.
create or replace view all_skills as
select * from read_parquet('graphs/*/*/v*/skills.parquet');
