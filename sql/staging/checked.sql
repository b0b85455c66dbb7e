-- One row per source row: the staged columns, its line, and the fault that keeps it out, if any.
select
    line,
    course,
    term,
    student,
    step,
    skills,
    scaled_score as score,
    local_time as time,
    swapped_time,
    row_id,
    coalesce(hierarchy || ' / ' || exercise, exercise) as problem,
    small_number(problem_view) as problem_view,
    small_number(attempt) as attempt,
    {% if is_transaction %}
        if(scaled_score < 1, 0, scaled_score) as corrects,
        coalesce(small_number(incorrects), ceil(1 - scaled_score)) as incorrects,
    {% else %}
        small_number(corrects) as corrects,
        small_number(incorrects) as incorrects,
    {% endif %}
    whole_number(position) as position,
    -- A name here is the column as it was written, not the converted one above.
    case
        when exercise is null and is_missing(score) then 'no exercise and no score'
        when student is null or student in ('NULL', '\N', '#N/A') then 'no student'
        when exercise is null then 'no exercise'
        when student like '%E+%' and regexp_full_match(student, '\d[.,]\d+E\+\d\d')
            then 'student id rounded by a spreadsheet'
        when has_bad_score then 'unreadable score'
        when has_bad_maximum or maximum < 0 then 'unreadable maximum score'
        when scaled_score not between 0 and 1 then 'score out of range'
        when local_time is null and not is_missing(time) then 'unreadable time'
        when small_number(problem_view) is null and not is_missing(problem_view)
            then 'unreadable problem view or attempt'
        when whole_number(position) is null and not is_missing(position) then 'unreadable position'
    end as fault
from scaled_rows
