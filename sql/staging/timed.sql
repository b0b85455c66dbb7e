-- One row per source row, with its time in the source's zone. Null where it has none or it cannot be read.
{% if odd_times %}
    with parts as (
        select
            *,
            day_part(clean(time)) as written_day,
            clock_part(clean(time)) as clock,
            try_cast(replace(time, ',', '.') as double) as time_number
        from named_rows
    )

    select
        parts.*,
        coalesce(written_time(days.calendar_day, parts.clock), numeric_time(parts.time_number)) as local_time,
        written_time(days.swapped_day, parts.clock) as swapped_time
    from parts
    left join days on parts.written_day = days.cell
{% else %}
    select
        *,
        try_cast(time as timestamp) as local_time,
        null as swapped_time
    from named_rows
{% endif %}
