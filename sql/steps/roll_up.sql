-- One row per graded step, from a table `staged` whose rows have the given `grain`.
{% if grain == "transaction" %}
    -- A step is scored by its first graded attempt. Where nothing orders two attempts the wrong one came
    -- first, since a right one ends the step.
    select
        student,
        problem,
        problem_view,
        step,
        list_sort(list_distinct(flatten(list(skills)))) as skills,
        arg_min(score, (attempt, time, position, score)) as score,
        sum(corrects)::integer as corrects,
        sum(incorrects)::integer as incorrects,
        min(time) as time,
        min(position) as position
    from staged
    where score is not null
    group by student, problem, problem_view, step
{% elif grain == "response" %}
    -- A response has a row for each of its skills, so a second row for one skill starts a second response.
    with numbered as (
        select
            *,
            coalesce(row_id, concat(time, '/', position)) as moment,
            row_number() over (
                partition by student, problem, problem_view, step, moment, skills
                order by score, corrects, incorrects, time, position
            ) as occurrence
        from staged
        where score is not null
    )

    select
        student,
        problem,
        problem_view,
        step,
        list_sort(list_distinct(flatten(list(skills)))) as skills,
        -- Decimals add up to the same sum in any order.
        if(min(score) = max(score), min(score), avg(score::decimal(13, 12))) as score,
        max(corrects) as corrects,
        max(incorrects) as incorrects,
        min(time) as time,
        min(position) as position
    from numbered
    group by student, problem, problem_view, step, moment, if(row_id is null, occurrence, 1)
{% else %}
    select student, problem, problem_view, step, skills, score, corrects, incorrects, time, position
    from staged
    where score is not null
{% endif %}
