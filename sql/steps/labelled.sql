-- One row per staged row, with its course term. The term is null for a row that the calendar cannot place.
-- `delivery` numbers the files in the variable `paths`, oldest first.
select
    staged.* exclude (course, term),
    staged.file_index::integer as delivery,
    (staged.file_index::bigint << 40) + staged.file_row_number as row_index,
    coalesce(staged.course, getvariable('course')) as course,
    {% if has_calendar %}
        coalesce(staged.term, calendar.term) as term,
        staged.term is null
        and staged.swapped_time is not null
        and coalesce(swapped.term, '') <> coalesce(calendar.term, '') as is_in_doubt
    {% else %}
        coalesce(staged.term, getvariable('term')) as term,
        false as is_in_doubt
    {% endif %}
from read_parquet(getvariable('paths'), hive_partitioning = false) as staged
{% if has_calendar %}
    left join calendar on staged.time::date between calendar.first_day and calendar.last_day
    left join calendar as swapped on staged.swapped_time::date between swapped.first_day and swapped.last_day
{% endif %}
