-- One row per row that is a copy of another or has been corrected.
-- Rows are compared by 64-bit hashes, which is several times as fast as by their columns. The odds that any
-- two of 20 million rows are confused are 1 in 100,000.
with identified as materialized (
    select
        term_rows.row_index,
        term_rows.delivery,
        -- What stays the same when a row is exported again. Within a view the time is cut to the minute,
        -- as a spreadsheet cuts it.
        hash(
            student, problem, problem_view, step, attempt, row_id,
            case
                when row_id is not null then null
                when problem_view is not null then date_trunc('minute', time)
                else time
            end,
            if(row_id is null and problem_view is null, position, null),
            if(grain = 'response', hash(skills), null)
        ) as row_hash,
        hash(row_hash, score, skills) as value_hash,
        -- Without any of these, two equal rows in one file are two attempts.
        if(
            row_id is not null or problem_view is not null or position is not null
            or (time is not null and has_clock),
            hash(value_hash, term_rows.delivery, time, position, corrects, incorrects),
            null
        ) as event_hash
    from term_rows
    inner join deliveries on term_rows.delivery = deliveries.delivery
    semi join crowded on hash(student, problem, problem_view, step) = step_hash
),

last_of_row as (
    select
        row_hash,
        max(delivery) as delivery
    from identified
    group by row_hash
),

last_of_value as (
    select
        value_hash,
        max(delivery) as delivery
    from identified
    group by value_hash
),

copies as (
    select
        event_hash,
        min(row_index) as original
    from identified
    group by event_hash
    having count(*) > 1
)

select
    identified.row_index,
    case
        when last_of_value.delivery < last_of_row.delivery then 'replaced by a correction'
        when identified.delivery < last_of_row.delivery or row_index > original then 'delivered twice'
    end as reason
from identified
inner join last_of_row on identified.row_hash = last_of_row.row_hash
inner join last_of_value on identified.value_hash = last_of_value.value_hash
left join copies on identified.event_hash = copies.event_hash
where reason is not null
