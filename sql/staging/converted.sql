-- One row per source row, with its names, skills, time, course term and points looked up.
with looked_up as (
    select {{ nulls }} from source_rows {{ joins }}
),

timed as (
    select
        {% if times == "counted" %}
            * replace (time as position, null as time), null::timestamp as local_time
        {% elif times == "written" %}
            *,
            coalesce(
                iso_time(time), local_hour::timestamp + past_the_hour(time),
                written_time(day, clock_part(time)), try_strptime(time, '%Y%m%dT%H%M%S'),
                numeric_time(coalesce(plain_number(replace(time, ',', '.')), whole_number(time)))
            ) as local_time
        {% else %}
            *, {{ "iso_time(time)" if times == "iso" else "time" }} as local_time
        {% endif %}
    from looked_up
),

named as (
    select
        * exclude (course, term, left_out),
        {% if has_flags %}
            coalesce(left_out, case
                -- Scaffolding is shown only after a wrong answer or a request for help.
                when not yes_or_no(original) or yes_or_no(scaffold) then 'a scaffolding question'
                when answer_type ilike '%open_response'
                    then 'an open response, which is always marked correct'
                when not yes_or_no(first) or yes_or_no(retry) then 'a later attempt at a step'
                when yes_or_no(hint) then 'a hint'
                when yes_or_no(lecture) then 'a lecture'
            end) as left_out,
        {% else %}
            left_out,
        {% endif %}
        coalesce(own_course, {{ course }}) as course,
        coalesce(
            own_term,
            {% for name, first, last in calendar %}
                if(local_time::date between '{{ first }}' and '{{ last }}', {{ name }}, null),
            {% endfor %}
            {{ "null" if calendar else term }}
        ) as term,
        coalesce(own_hierarchy || ' / ' || exercise, given_name, exercise) as problem,
        {% if skills_from == "exercise" %}
            coalesce(problem, '') as skills,
        {% elif skills_from in ("unit", "file") %}
            coalesce(own_hierarchy, '') as skills,
        {% else %}
            coalesce(given_skills, own_skills, '') as skills,
        {% endif %}
        if(score_is_fraction is null, plain_number(score), score_value) as amount,
        coalesce(score_is_fraction, false) or not is_free_form as is_fraction,
        coalesce(max_score_value, plain_number(max_score)) as maximum
    from timed
)

select
    *,
    -- People write an exercise's maximum once, on its first row.
    {% if has_gaps %}
        coalesce(maximum, max(maximum) over (partition by file, course, term, problem, step)) as stated_mark,
    {% else %}
        maximum as stated_mark,
    {% endif %}
    case
        when is_fraction then 'share or word'
        when given_mark is not null then 'full_marks'
        when stated_mark is not null then coalesce(scale_from, 'column')
        else '{{ rule }}'
    end as decided_by,
    if(is_fraction, 1, coalesce(given_mark, stated_mark, {{ full_mark }})) as full_mark
from named
