-- One row per course term in one staged file. The checksum tells which of them a changed file has changed.
select
    course,
    term,
    count(*) as row_count,
    count(score) as graded,
    count(time) as timed,
    max(time) as latest,
    coalesce(bool_or(time <> date_trunc('day', time)), false) as has_clock,
    count(swapped_time) > 0 as has_ambiguous_dates,
    bool_or(is_in_doubt) as is_in_doubt,
    sum(hash(hash(
        student, problem, problem_view, step, attempt, skills, score, corrects, incorrects, time,
        swapped_time, position, row_id
    )))::varchar as checksum
from labelled
group by course, term
order by course, term
