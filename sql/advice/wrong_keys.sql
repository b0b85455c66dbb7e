-- One row per exercise that strong students get wrong, as if its key were wrong. The surest are first.
create or replace view advice_wrong_keys as
select
    course,
    term,
    version,
    exercise,
    discrimination,
    discrimination_error,
    mean_score,
    students
from graph_rows('exercises')
where flag = 'strong students get it wrong'
order by course, term, discrimination / discrimination_error, exercise;

comment on column advice_wrong_keys.course is 'The name of the course.';
comment on column advice_wrong_keys.term is 'The name of the term, or null for the graph over all terms.';
comment on column advice_wrong_keys.version is 'The current version of that graph.';
comment on column advice_wrong_keys.exercise is 'The name of the exercise.';
comment on column advice_wrong_keys.discrimination is 'How steeply it follows other work: typically 1.';
comment on column advice_wrong_keys.discrimination_error is 'Its standard error.';
comment on column advice_wrong_keys.mean_score is 'The mean of its responses.';
comment on column advice_wrong_keys.students is 'Students with a response on it.';
