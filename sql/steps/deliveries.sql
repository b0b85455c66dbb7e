-- One row per file. Later ones correct earlier ones: as the setting `corrections` says, else by their reach.
select
    file, content, precedence,
    row_number() over (order by precedence, max(time) nulls first, count(*), content) as age,
    -- Whether its times are to the day (0), the minute, the second or finer.
    coalesce(max(
        (epoch_us(time) % 86400000000 > 0)::integer + (epoch_us(time) % 60000000 > 0)::integer
        + (epoch_us(time) % 1000000 > 0)::integer
    ), -1) as precision,
    count(*) filter (where left_out is null) as row_count,
    date_trunc('minute', min(time)) as began
from staged
inner join files using (file)
group by file, content, precedence
