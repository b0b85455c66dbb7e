-- One row per source row: the staged columns, its line, and the fault that keeps it out, if any.
with named as (
    select
        scored_rows.* exclude (course, term, hierarchy, student, exercise),
        courses.spelling as course,
        terms.spelling as term,
        hierarchies.spelling as hierarchy,
        scored_rows.student{% if float_students %}[:-3]{% endif %} as student,
        {% if has_q_matrix %}
            tags.spelling{% if float_exercises %}.regexp_replace('\.0$', ''){% endif %} as exercise,
        {% else %}
            scored_rows.exercise{% if float_exercises %}[:-3]{% endif %} as exercise,
        {% endif %}
        coalesce(tags.skills, []) as skills
    from scored_rows
    left join courses on scored_rows.course = courses.cell
    left join terms on scored_rows.term = terms.cell
    left join hierarchies on scored_rows.hierarchy = hierarchies.cell
    {% if has_q_matrix %}
        left join tags
            on
                scored_rows.exercise = tags.exercise
                and scored_rows.hierarchy is not distinct from tags.hierarchy
                {% if by_step %}and scored_rows.step is not distinct from tags.step{% endif %}
    {% else %}
        left join tags on scored_rows.skill = tags.cell
    {% endif %}
),

timed as (
    {% if odd_times %}
        select
            named.*,
            clock_part(clean(named.time)) as clock,
            coalesce(
                written_time(days.calendar_day, clock),
                numeric_time(try_cast(replace(clean(named.time), ',', '.') as double))
            ) as local_time,
            written_time(days.swapped_day, clock) as swapped_time
        from named
        left join days on day_part(clean(named.time)) = days.cell
    {% else %}
        select
            *,
            try_cast(time as timestamp) as local_time,
            null as swapped_time
        from named
    {% endif %}
),

scaled as (
    select
        *,
        {% if scale == "range" %}
            -- An exercise on which all scores are equal tells no one apart, whatever it is given.
            coalesce(
                (points - min(points) over exercise_rows)
                / nullif(max(points) over exercise_rows - min(points) over exercise_rows, 0),
                (points > 0)::double
            )
        {% elif scale == "above-mean" %}
            -- Rounding keeps a score that equals the mean from depending on the order of the sum.
            (round(points - avg(points) over exercise_rows, 9) > 0)::double
        {% else %}
            points / {{ scale }}
        {% endif %} as scaled_points,
        coalesce(share, scaled_points) as final_score
    from timed
    {% if scale is string %}
        window exercise_rows as (partition by course, term, hierarchy, exercise, step)
    {% endif %}
)

select
    line,
    course,
    term,
    student,
    step,
    skills,
    final_score as score,
    local_time as time,
    swapped_time,
    row_id,
    coalesce(hierarchy || ' / ' || exercise, exercise) as problem,
    small_number(problem_view) as problem_view,
    small_number(attempt) as attempt,
    {% if is_transaction %}
        (final_score = 1)::integer as corrects,
        coalesce(incorrects::integer, (final_score < 1)::integer) as incorrects,
    {% else %}
        small_number(corrects) as corrects,
        small_number(incorrects) as incorrects,
    {% endif %}
    whole_number(position) as position,
    case
        when exercise is null and is_missing(scaled.score) then 'no exercise and no score'
        when student is null or student in ('NULL', '\N', '#N/A') then 'no student'
        when exercise is null then 'no exercise'
        when student like '%E+%' and regexp_full_match(student, '\d[.,]\d+E\+\d\d')
            then 'student id rounded by a spreadsheet'
        when has_bad_score then 'unreadable score'
        when has_bad_maximum or maximum < 0 then 'unreadable maximum score'
        when final_score not between 0 and 1 then 'score out of range'
        when local_time is null and not is_missing(time) then 'unreadable time'
        when small_number(scaled.problem_view) is null and not is_missing(scaled.problem_view)
            then 'unreadable problem view or attempt'
        when whole_number(position) is null and not is_missing(position) then 'unreadable position'
    end as fault
from scaled
