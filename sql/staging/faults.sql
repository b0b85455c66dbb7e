-- One row per fault: the lines that have it.
select
    fault,
    list(line) as line_numbers
from checked_rows
where fault is not null
group by fault
