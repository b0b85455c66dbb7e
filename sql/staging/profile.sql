-- One row: what only a whole column can tell. pandas writes whole numbers as 12.0 in a column with a gap,
-- but an exercise 1.0 beside 1.1 is a name.
select
    coalesce(bool_and(has_point(student)), false) as float_students,
    coalesce(bool_and(has_point(exercise)), false) as float_exercises,
    bool_or(not is_plain_time(time)) as odd_times
from source_rows
