-- One row per exercise whose scores or neighbours point to another skill. Nothing is retagged.
create or replace view advice_mistagged as
select
    x.course,
    x.term,
    x.version,
    x.exercise,
    string_agg(q.skill, ' + ' order by q.skill) as tags,
    x.fit,
    x.suggested_skill,
    x.suggested_fit,
    x.students
from graph_rows('exercises') as x
inner join graph_rows('q_matrix') as q
    on x.course = q.course and x.term is not distinct from q.term and x.exercise = q.exercise
where x.suggested_skill is not null
group by all
order by x.course, x.term, x.fit, x.exercise;

comment on column advice_mistagged.course is 'The name of the course.';
comment on column advice_mistagged.term is 'The name of the term, or null for the graph over all terms.';
comment on column advice_mistagged.version is 'The current version of that graph.';
comment on column advice_mistagged.exercise is 'The name of the exercise.';
comment on column advice_mistagged.tags is 'Its skills in the Q-matrix.';
comment on column advice_mistagged.fit is 'How its scores correlate with other work on those skills.';
comment on column advice_mistagged.suggested_skill is 'A skill that its tags probably lack.';
comment on column advice_mistagged.suggested_fit is 'How its scores correlate with work on that skill.';
comment on column advice_mistagged.students is 'Students with a response on it.';
