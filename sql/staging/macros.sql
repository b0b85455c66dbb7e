-- Macros that read one cell. The costly ones first test for the usual case, which is cheap.
create macro is_missing(cell) as list_contains([{{ missing }}], coalesce(cell::varchar, ''));

create macro plain_number(cell) as if(isfinite(try_cast(cell as double)), try_cast(cell as double), null);

-- Spreadsheets also write 1,234 and 12,0.
create macro whole_number(cell) as coalesce(
    try_cast(cell as bigint), try_cast(regexp_replace(cell, '[, .](\d{3})|,0+$', '\1', 'g') as bigint)
);

create macro yes_or_no(cell) as coalesce(try_cast(cell as double) <> 0, try_cast(cell as boolean));

create macro small_number(cell) as try_cast(whole_number(cell) as integer);

-- The skills of a row have tabs between them.
create macro all_skills(cells) as
list_sort(list_distinct(flatten([string_split(c, chr(9)) for c in cells if c <> ''])));

set timezone = {{ time_zone }};
