-- One row per student and exercise: the score over the attempts that count, before the minimum counts.
with attempts as (
    {% if settings.repeats == "mean" and settings.score != "all_correct" %}
        select * from practice
    {% else %}
        select
            student_id,
            problem,
            part,
            attempt,
            sum(steps) as steps,
            {% if settings.score == "all_correct" %}
                (sum(practice.points) = sum(practice.possible))::integer as points,
                1 as possible
            {% else %}
                sum(points) as points,
                sum(possible) as possible
            {% endif %}
        from practice
        group by student_id, problem, part, attempt
    {% endif %}
),

chosen as (
    select * from attempts
    {% if settings.repeats != "mean" %}
        qualify row_number() over (
            partition by student_id, problem, part
            {% if settings.repeats == "first" %}
                order by attempt
            {% elif settings.repeats == "last" %}
                order by attempt desc
            {% else %}
                order by points / greatest(possible, 1) desc, attempt asc
            {% endif %}
        ) = 1
    {% endif %}
)

select
    chosen.student_id,
    parts.exercise_id,
    sum(chosen.points) / greatest(sum(chosen.possible), 1) as score,
    sum(chosen.steps)::integer as steps
from chosen
inner join parts on chosen.problem = parts.problem and chosen.part = parts.part
group by chosen.student_id, parts.exercise_id
