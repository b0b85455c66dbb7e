-- Macros that read one cell. The costly ones first test for the usual case, which is cheap.

create macro unquote(cell) as
case
    when starts_with(cell, '"') and regexp_full_match(cell, '"([^"]|"")*"')
        then replace(cell[2:-2], '""', '"')
    else cell
end;

create macro unseen() as '[\x00-\x1f\xa0\x{200b}\x{feff}]';

-- As prereqflow.readers.text.clean, but null for an empty cell.
create macro clean(cell) as
case
    when regexp_matches(cell, '^ | $|[^ -~]')
        then nullif(trim(regexp_replace(nfc_normalize(cell), unseen(), ' ', 'g'), ' '), '')
    else nullif(cell, '')
end;

create macro is_missing(cell) as coalesce(clean(cell), '') in ({{ missing }});

create macro has_point(cell) as if(cell not like '%.0', false, regexp_full_match(cell, '\d+\.0'));

create macro without_point(cell, is_float) as if(is_float, regexp_replace(cell, '\.0$', ''), cell);

create macro plain_number(cell) as if(isfinite(try_cast(cell as double)), try_cast(cell as double), null);

create macro odd_number(cell) as if(plain_number(cell) is null, cell, null);

-- Spreadsheets also write 1,234 and 12,0.
create macro whole_number(cell) as coalesce(
    try_cast(cell as bigint), try_cast(regexp_replace(clean(cell), '[, .](\d{3})|,0+$', '\1', 'g') as bigint)
);

create macro small_number(cell) as try_cast(whole_number(cell) as integer);

create macro is_plain_time(cell) as regexp_full_match(cell, '\d{4}-\d\d-\d\d([ T]\d\d:[\d:.]+)?');

create macro clock_pattern() as
'(?i)T?(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?[ \x{202f}]?(?:([ap])\.?m\.?)?'
|| ' ?(z|utc|gmt)? ?(?:([+-])(\d\d):?(\d\d)?)?';

-- A time as a number: a spreadsheet's serial day, or seconds to nanoseconds since 1970.
create macro numeric_time(n) as
case
    when n between 2e4 and 8e4 then timestamp '1899-12-30' + to_seconds(round(n * 86400))
    when n between 5e8 and 4e9 then to_timestamp(n)::timestamp
    when n between 5e11 and 4e12 then to_timestamp(n / 1e3)::timestamp
    when n between 5e14 and 4e15 then to_timestamp(n / 1e6)::timestamp
    when n between 5e17 and 4e18 then to_timestamp(n / 1e9)::timestamp
end;

-- What is left of a written time without its time of day. Of numbers, only 20240131 is a written day.
create macro day_part(cell) as
case
    when not regexp_full_match(cell, '\d{1,7}([.,]\d+)?|\d{9,}([.,]\d+)?')
        then trim(regexp_replace(cell, clock_pattern(), ' '), ' ,')
end;

create macro clock_part(cell) as regexp_extract(
    cell,
    clock_pattern(),
    ['hours', 'minutes', 'seconds', 'half', 'utc', 'sign', 'east_hours', 'east_minutes']
);

create macro amount(digits) as coalesce(try_cast(replace(digits, ',', '.') as double), 0);

create macro seconds_of_day(clock) as
case
    when amount(clock.hours) > 24 or amount(clock.minutes) > 59 then null
    when clock.half = '' then amount(clock.hours)
    else amount(clock.hours) % 12 + if(lower(clock.half) = 'p', 12, 0)
end * 3600 + amount(clock.minutes) * 60 + amount(clock.seconds);

create macro seconds_east(clock) as
if(clock.sign = '-', -60, 60) * (amount(clock.east_hours) * 60 + amount(clock.east_minutes));

-- A time that names its offset is moved to the connection's zone, which is the source's.
create macro written_time(calendar_day, clock) as
case
    when clock.utc = '' and clock.sign = '' then calendar_day + to_seconds(seconds_of_day(clock))
    else to_timestamp(epoch(calendar_day) + seconds_of_day(clock) - seconds_east(clock))::timestamp
end;
