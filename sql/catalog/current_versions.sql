-- One row per course term: the version that is in force.
create or replace view current_versions as
select
    course,
    term,
    version,
    published_at
from read_parquet('current.parquet');
