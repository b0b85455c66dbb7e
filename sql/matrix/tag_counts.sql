-- One row per set of tags in the log.
select
    skills as tags,
    count(*) as steps
from steps
group by tags
