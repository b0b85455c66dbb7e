-- One row per version and skill of an exercise.
create or replace view all_q_matrix as
select * from read_parquet('graphs/*/*/v*/q_matrix.parquet');
