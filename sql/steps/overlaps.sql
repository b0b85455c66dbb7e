-- One row per row of a crowded step, with the reason to leave it out if it is a copy or has been corrected.
with identified as (
    select
        term_rows.*,
        deliveries.grain,
        -- What stays the same when a row is exported again. Within a view the time is cut to the minute,
        -- as a spreadsheet cuts it.
        (
            student, problem, problem_view, step, attempt, row_id,
            case
                when row_id is not null then null
                when problem_view is not null then date_trunc('minute', time)
                else time
            end,
            if(row_id is null and problem_view is null, position, null),
            if(grain = 'response', skills, null)
        ) as row_key,
        -- Without any of these, two equal rows in one file are two attempts.
        (
            row_id is not null or problem_view is not null or position is not null
            or (time is not null and has_clock)
        ) as is_one_event
    from term_rows
    inner join deliveries on term_rows.delivery = deliveries.delivery
    semi join crowded on hash(student, problem, problem_view, step) = step_hash
),

compared as (
    select
        *,
        max(delivery) over (partition by row_key) as last_delivery,
        max(delivery) over (partition by row_key, score, skills) as last_equal_delivery,
        row_number() over (
            partition by row_key, score, skills, delivery, time, position, corrects, incorrects
        ) as occurrence
    from identified
)

select
    * exclude (row_key, is_one_event, last_delivery, last_equal_delivery, occurrence),
    case
        when last_equal_delivery < last_delivery then 'replaced by a correction'
        when delivery < last_delivery or (is_one_event and occurrence > 1) then 'delivered twice'
    end as left_out
from compared
