-- One row per distinct value of an expression: how many rows have it.
with cells as (
    select {{ expression }} as cell from source_rows
)

select
    cell,
    count(*) as row_count
from cells
where cell is not null
group by cell
