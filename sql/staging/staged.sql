-- One row per source row that is not blank: its score from 0 to 1, and why it is left out, if it is.
with converted as (
    {{ converted }}
),

scaled as (
    select
        *,
        {% if scale is string %}
            if(decided_by in ('as written', '{{ scale }}') and flaw = 0, amount, null) as points,
            coalesce(
                {% if scale == "range" %}
                    (points - min(points) over peers)
                    / nullif(max(points) over peers - min(points) over peers, 0),
                    (points > 0)::double,
                {% else %}
                    -- Rounding keeps a score that equals the mean from depending on the order of the sum.
                    (round(points - avg(points) over peers, 9) > 0)::double,
                {% endif %}
                amount / nullif(full_mark, 0)
            ) as share,
        {% else %}
            amount / nullif(full_mark, 0) as share,
        {% endif %}
        'note, repeated header or summary row' as note,
        case
            when left_out is not null then left_out
            when flaw = 1 then null
            when student in ({{ headings }}) or flaw = 2 then note
            {% if labels %}
                when
                    list_contains({{ labels }}, coalesce(student, exercise))
                    and (student || exercise is not null or coalesce(skill, time::varchar) is null)
                    then note
            {% endif %}
            when flaw > 0 or (student is not null and problem is not null) then null
            when problem is null and regexp_full_match(coalesce(student, 'total'), '{{ summary }}') then note
            when problem is null and is_missing(score) then 'no exercise and no score'
            when student is null and amount is null then note
        end as harmless
    from converted
    where flaw > 0 or coalesce(student, problem, score, skill, time::varchar) is not null
    {% if scale is string %}window peers as (partition by course, term, problem, step){% endif %}
),

checked as (
    select
        *,
        small_number(problem_view) as view_number,
        whole_number(position) as position_number,
        case
            when harmless is not null then null
            when flaw > 0 then ['cut off', '', 'too few cells', 'too many cells'][flaw]
            when student is null or student in ('NULL', '\N', '#N/A') then 'no student'
            when problem is null then 'no exercise'
            when contains(student, 'E+') and regexp_full_match(student, '\d[.,]\d+E\+\d\d')
                then 'student id rounded by a spreadsheet'
            when amount is null and score_is_fraction is null and score is not null then 'unreadable score'
            when
                full_mark < 0 or (maximum is null and max_score_is_fraction is null and max_score is not null)
                then 'unreadable maximum score'
            -- Up to half as much again as a stated full mark is extra credit.
            when share < 0 or share > if(decided_by = 'as written' or not is_free_form, 1, 1.5)
                then 'score out of range'
            when local_time is null and not is_missing(time) then 'unreadable time'
            when view_number is null and not is_missing(problem_view)
                then 'unreadable problem view or attempt'
            when position_number is null and not is_missing(position) then 'unreadable position'
        end as fault
    from scaled
)

select
    file, line, student, problem, skills, row_id,
    {% if has_alias %}alias,{% endif %}
    -- Enums are written far sooner than text.
    grain::enum('step', 'transaction', 'response') as grain,
    course::course_name as course, term::term_name as term,
    -- Where a step has no name, what the student worked on names it.
    coalesce(step, selection) as step,
    view_number as problem_view,
    small_number(attempt) as attempt,
    if(share > 1, 1, share) as score,
    if(grain = 'transaction', (share = 1)::integer, small_number(corrects)) as corrects,
    -- A hint scores 0, but DataShop counts it as neither correct nor incorrect.
    if(grain = 'transaction', share < 1 and checked.score not ilike '%hint%', small_number(incorrects))
        as incorrects,
    local_time as time,
    position_number as position,
    own_course is not null as names_course, own_term is not null as names_term,
    {% if is_free_form %}
        decided_by, full_mark,
        if(is_free_form and flaw = 0 and checked.left_out is null, amount, null) as amount,
    {% endif %}
    fault is not null as is_bad,
    coalesce(harmless, fault, case
        when term is null and local_time is null then 'without a time to place in a term'
        when term is null then 'outside every term'
        when share is null then 'not graded'
    end) as left_out
from checked
