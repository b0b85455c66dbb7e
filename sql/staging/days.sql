-- One row per day that is not written as ISO 8601: what it plainly is, or else each thing that it may be.
with written as (
    -- Of numbers, only 20240131 is a written day.
    select distinct
        if(regexp_full_match(time, '(\d{1,7}|\d{9,})([.,]\d+)?|\d+([,. ]\d{3})+'), '', day_part(time)) as cell
    from source_rows
    where iso_time(time) is null and not is_missing(time)
),

plain as (
    select
        cell,
        regexp_replace(cell, '(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*| at$|(\d)(st|nd|rd|th)', '\2', 'g')
            as bare,
        trim(regexp_replace(bare, '\W+', ' ', 'g')) as words
    from written
)

select
    cell,
    coalesce(
        if(regexp_matches(words, '^\d{4}'), try_strptime(words, ['%Y %m %d', '%Y%m%d', '%Y %b %d']), null),
        try_strptime(words, ['%d %b %y', '%d %b %Y', '%d %B %Y', '%b %d %Y', '%B %d %Y'])
    )::date as sure,
    try_strptime(words, ['%m %d %y', '%m %d %Y'])::date as month_first,
    try_strptime(words, ['%d %m %y', '%d %m %Y'])::date as day_first,
    try_strptime(words, '%y %m %d')::date as year_first
from plain
