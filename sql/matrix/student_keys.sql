-- One row per student with a response: their number, a digest of their id, and their place in joining.
select
    (row_number() over (order by students.student_id) - 1)::integer as student,
    md5_number_lower(students.student) as id_digest,
    row_number() over (order by students.first_time, students.student_id) - 1 as joined
from students
where students.student_id in (select scores.student_id from scores)
order by students.student_id
