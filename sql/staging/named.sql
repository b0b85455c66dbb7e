-- One row per source row, with its names spelt one way and its skills looked up.
select
    source_rows.* exclude (course, term, hierarchy, student, exercise),
    courses.spelling as course,
    terms.spelling as term,
    hierarchies.spelling as hierarchy,
    without_point(source_rows.student, {{ float_students }}) as student,
    {% if has_q_matrix %}
        without_point(tags.spelling, {{ float_exercises }}) as exercise,
    {% else %}
        without_point(source_rows.exercise, {{ float_exercises }}) as exercise,
    {% endif %}
    coalesce(tags.skills, []) as skills
from source_rows
left join courses on source_rows.course = courses.cell
left join terms on source_rows.term = terms.cell
left join hierarchies on source_rows.hierarchy = hierarchies.cell
{% if has_q_matrix %}
    left join tags
        on
            source_rows.exercise = tags.exercise
            and source_rows.hierarchy is not distinct from tags.hierarchy
            {% if by_step %}
                and source_rows.step is not distinct from tags.step
            {% endif %}
{% else %}
    left join tags on source_rows.skill = tags.cell
{% endif %}
