-- One row per student and exercise: the score over the attempts that count, before the minimum counts.
with attempts as (
    {% if not by_attempt %}
        select * from practice
    {% else %}
        select
            student_id,
            problem_id,
            piece,
            attempt,
            sum(steps) as steps,
            {% if score == "all_correct" %}
                (sum(points) = sum(possible))::integer as points,
                1 as possible
            {% else %}
                sum(points) as points,
                sum(possible) as possible
            {% endif %}
        from practice
        group by student_id, problem_id, piece, attempt
    {% endif %}
),

chosen as (
    select * from attempts
    {% if repeats != "mean" %}
        qualify row_number() over (
            partition by student_id, problem_id, piece
            {% if repeats == "first" %}
                order by attempt
            {% elif repeats == "last" %}
                order by attempt desc
            {% else %}
                order by points / greatest(possible, 1) desc, attempt asc
            {% endif %}
        ) = 1
    {% endif %}
)

select
    chosen.student_id,
    pieces.exercise_id,
    sum(chosen.points) / greatest(sum(chosen.possible), 1) as score,
    sum(chosen.steps)::integer as steps
from chosen
inner join pieces on chosen.problem_id = pieces.problem_id and chosen.piece = pieces.piece
group by chosen.student_id, pieces.exercise_id
