-- One row per row of a crowded step that is neither a copy nor corrected.
select
    term_rows.*,
    deliveries.grain
from term_rows
inner join deliveries on term_rows.delivery = deliveries.delivery
semi join crowded on hash(student, problem, problem_view, step) = step_hash
anti join overlapping on term_rows.row_index = overlapping.row_index
