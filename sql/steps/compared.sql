-- One row per row that is a copy of another or has been corrected, with the file whose rows stand instead.
-- Rows are compared by 64-bit hashes; the odds that any two of 20 million are confused are 1 in 100,000.
with timed as (
    select
        sound.*, age, deliveries.precision, content,
        -- Times are compared as coarsely as the coarsest file has them, since a spreadsheet drops seconds.
        {{ "precision" if is_one_file else "min(precision) over (partition by step_hash, time::date)" }}
            as unit
    from sound
    inner join deliveries using (file)
    semi join crowded using (step_hash)
),

identified as materialized (
    select
        file_row_number, term_id, file, age, precision, score,
        row_id is not null or (time is not null and unit > 0) as is_plain,
        coalesce(problem_view, position, epoch(time)) is null as is_bare,
        -- What stays the same when a row is exported again.
        hash(
            step_hash, attempt, row_id, if(grain = 'response', hash(skills), null),
            if(row_id is null, epoch_us(time) // [86400000000, 60000000, 1000000, 1][unit + 1], null),
            if(row_id is null and problem_view is null and not is_plain, position, null)
            {% if overlaps == "attempts" %}, if(is_plain, null, content){% endif %}
        ) as row_hash,
        hash(row_hash, score, skills) as value_hash,
        -- Without any of these, two equal rows in one file are two attempts.
        if(
            coalesce(problem_view, position) is not null or row_id is not null
            or (time is not null and precision > 0),
            hash(value_hash, file, time, position, corrects, incorrects), file_row_number
        ) as event_hash
    from timed
),

{% if not is_one_file %}
    versions as (
        select
            row_hash, file, age, precision, sum(distinct value_hash) as content,
            arg_max(sum(distinct value_hash), age) over (partition by row_hash) as latest
        from identified
        group by row_hash, file, age, precision
    ),

    -- The latest file says what a response is. Of those that agree, the one with the finest times is kept.
    winners as (
        select
            row_hash, arg_max(file, (content = latest, precision, age)) as winner,
            arg_max(file, age) as corrector
        from versions
        group by row_hash
    ),

    standing as (
        select distinct value_hash, true as stands from identified inner join winners using (row_hash)
        where file = winner
    ),
{% endif %}

originals as (
    select event_hash, min(file_row_number) as original from identified
    group by event_hash
    having count(*) > 1
)

select
    file_row_number, term_id, file, score, is_plain, is_bare,
    {% if is_one_file %}file as winner, true as stands,{% else %}winner, corrector,{% endif %}
    case
        when stands is null then 'replaced by a correction'
        when file <> winner or file_row_number > original then 'delivered twice'
    end as reason
from identified
left join originals using (event_hash)
{% if not is_one_file %}
    inner join winners using (row_hash)
    left join standing using (value_hash)
{% endif %}
where reason is not null
