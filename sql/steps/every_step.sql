-- One row per graded step of a course term, retries included.
with whole as (
    select term_id, student, problem, problem_view, step, skills, score, corrects, incorrects, time, position
    from sound
    {% if is_crowded %}
        anti join crowded using (step_hash)
        union all
        select * exclude (reason, absorbed) from rolled_up
    {% endif %}
)

select * replace (if(term_id in {{ unordered }}, null, position) as position) from whole
