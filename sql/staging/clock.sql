-- Macros that read a time written as text.
-- A time that names its offset is moved to the connection's zone, which is the source's.
create macro iso_time(cell) as
case
    when cell not like '____-__-__%' or suffix(cell, 'M') or suffix(cell, 'm') then null
    when cell like '%:%-%' or contains(cell, '+') or suffix(cell, 'Z') or suffix(cell, 'UTC')
        then try_cast(cell as timestamptz)::timestamp
    else try_cast(cell as timestamp)
end;

-- A time as a number: a spreadsheet's serial day from 1990 to 2050, or seconds to nanoseconds since 1970.
create macro numeric_time(n) as
case
    when n between 32874 and 54789 then timestamp '1899-12-30' + to_seconds(round(n * 86400))
    when n between 5e8 and 4e9 then to_timestamp(n)::timestamp
    when n between 5e11 and 4e12 then to_timestamp(n / 1e3)::timestamp
    when n between 5e14 and 4e15 then to_timestamp(n / 1e6)::timestamp
    when n between 5e17 and 4e18 then to_timestamp(n / 1e9)::timestamp
end;

create macro clock_pattern() as
'(?i)T?(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?)[ \x{202f}]?(?:([ap])\.?[ \x{202f}]?m\b\.?)?'
|| ' ?(z|utc|gmt)? ?([+-]\d\d?:?\d?\d?)?(?: (?-i:[A-NP-Z][A-Z]{1,2}T)$)?';

-- What is left of a written time without its time of day.
create macro day_part(cell) as trim(regexp_replace(cell, clock_pattern(), ' '), ' ,');

create macro clock_part(cell) as regexp_extract(cell, clock_pattern(), ['digits', 'half', 'utc', 'east']);

-- A time in another language is read once for each hour, in Python.
create macro hour_part(cell) as regexp_replace(cell, '(\d):\d\d(:\d\d([.,]\d+)?)?', '\1:00');

create macro past_the_hour(cell) as
('0:' || coalesce(nullif(regexp_extract(cell, '\d:(\d\d(:\d\d)?)', 1), ''), '00'))::interval;

create macro written_time(day, clock) as
iso_time(concat(
    day || ' ', coalesce(nullif(replace(clock.digits, ',', '.'), ''), '0:00'),
    if(len(clock.digits) < 6, ':00', ''),
    if(clock.utc <> '' and clock.east = '', 'Z', regexp_replace(clock.east, '([+-])(\d\b)', '\10\2'))
))
+ to_hours(if(lower(clock.half) = 'p', 12, 0) - if(clock.half <> '' and clock.digits like '12:%', 12, 0));
