-- One row: what only a whole column can tell. pandas writes whole numbers as 12.0 in a column with a gap,
-- but an exercise 1.0 beside 1.1 is a name.
select
    bool_and(if(student like '%.0', regexp_full_match(student, '\d+\.0'), student is null)) as float_students,
    bool_and(if(exercise like '%.0', regexp_full_match(exercise, '\d+\.0'), exercise is null)) as float_exercises,
    bool_or(not is_plain_time(time)) as odd_times
from source_rows
