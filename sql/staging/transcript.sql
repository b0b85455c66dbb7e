-- One row per row of a transcript, as a response to its course, and why it is none, if it is not.
with joined as (
    select
        loaded.* replace (spelling as exercise),
        place, mark, reason, is_pass_or_fail,
        -- A grade that cannot be read is an attempt too, for which no retake may stand in.
        loaded.grade is not null and grades.grade is null as is_unreadable
    from loaded
    left join grades on loaded.grade = grades.grade
    left join terms using (taken)
    left join courses using (exercise)
),

compared as (
    select
        *,
        min(place) filter (where mark is not null or is_unreadable) over (partition by student, exercise)
            as first_place,
        max(place) filter (where mark > 0) over (partition by student) as last_place,
        max(mark) over one_term as best,
        count(distinct exercise) filter (where mark is not null or reason = 'a withdrawal') over one_term
            as course_load,
        avg(is_pass_or_fail::integer) filter (where mark > 0) over (partition by exercise) as unmarked_share
    from joined
    window one_term as (partition by student, place)
)

select
    * replace (
        exercise as skill,
        place::varchar as position,
        -- As a fraction, so that it is not looked up among the settings' codes again.
        if(is_unreadable, '?', mark::varchar || '/1') as score,
        case
            when flaw > 0 or is_unreadable or student is null or exercise is null then null
            when mark is null then reason
            when place is null then 'a grade in no term'
            when place > first_place then 'a retake'
            -- One who stops coming fails everything, whatever each course needs.
            when best = 0 and ({{ zero_is_absence }} or (course_load > 1 and place > coalesce(last_place, 0)))
                then 'a term of zeros'
            -- A pass and a mark have no common scale. Marks say more, so they stay unless hardly any has one.
            when is_pass_or_fail and unmarked_share < 0.9 then 'pass or fail, in a course that gives marks'
            when not is_pass_or_fail and mark > 0 and unmarked_share >= 0.9
                then 'a mark, in a course that is passed or failed'
        end as left_out
    )
from compared
