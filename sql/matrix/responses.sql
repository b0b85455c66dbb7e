-- One row per student and exercise that the student attempted. A missing response has no row.
select
    students.student,
    exercises.exercise,
    scores.score
from scores
inner join students on scores.student_id = students.student_id
inner join exercises on scores.exercise_id = exercises.exercise_id
