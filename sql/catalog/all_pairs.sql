-- One row per version and pair of skills.
create or replace view all_pairs as
select * from read_parquet('graphs/*/*/v*/pairs.parquet');
