-- One row per version and edge.
create or replace view all_edges as
select * from read_parquet('graphs/*/*/v*/edges.parquet');
