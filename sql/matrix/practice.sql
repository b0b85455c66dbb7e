-- One row per student, problem and skill set; and per attempt, where the settings tell attempts apart.
-- Scores are whole numbers of $unit, so that their sums do not depend on the order of rows.
with tagged as (
    select
        steps.*,
        tag_sets.skill_set,
        tag_sets.is_kept,
        round(steps.score * $unit)::bigint as points
    from steps
    inner join tag_sets on steps.skills = tag_sets.tags
    {% if settings.fully_tagged_only %}
        qualify bool_and(tag_sets.is_tagged) over (partition by steps.student, steps.problem, steps.problem_view)
    {% endif %}
),

numbered as (
    select
        *,
        {% if settings.repeats == "mean" and settings.score != "all_correct" %}
            1 as attempt
        {% elif settings.repeats in ("first", "last") %}
            -- Attempts that nothing puts in order are one attempt, and so are averaged.
            coalesce(problem_view, dense_rank() over meetings) as attempt
        {% else %}
            coalesce(problem_view, row_number() over (meetings_by_score)) as attempt
        {% endif %}
    from tagged
    where is_kept
    window
        meetings as (partition by student, problem, step, skill_set order by time, position),
        meetings_by_score as (partition by student, problem, step, skill_set order by time, position, score, incorrects)
)

select
    students.student_id,
    numbered.problem,
    numbered.skill_set,
    {% if settings.grain == "problem_skills" %}
        numbered.skill_set as part,
    {% elif settings.grain == "problem_view" %}
        coalesce(numbered.problem_view, 1) as part,
    {% else %}
        0 as part,
    {% endif %}
    numbered.attempt,
    count(*)::integer as steps,
    sum(numbered.points) as points,
    {% if settings.score == "penalised" %}
        sum(coalesce(numbered.points + numbered.incorrects * $unit, $unit)) as possible,
    {% else %}
        count(*)::hugeint * $unit as possible,
    {% endif %}
    bool_or(numbered.corrects is distinct from 0) as is_solved,
    min(numbered.time) as time,
    min(numbered.position) as position
from numbered
inner join students on numbered.student = students.student
group by all
