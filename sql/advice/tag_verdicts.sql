-- One row per graph and verdict on tags, the commonest first.
create or replace view advice_tag_verdicts as
select
    course,
    term,
    version,
    tag_verdict,
    count(*) as exercises
from graph_rows('exercises')
where tag_verdict is not null
group by all
order by course asc, term asc, exercises desc, tag_verdict asc;

comment on column advice_tag_verdicts.course is 'The name of the course.';
comment on column advice_tag_verdicts.term is 'The name of the term, or null for the graph over all terms.';
comment on column advice_tag_verdicts.version is 'The current version of that graph.';
comment on column advice_tag_verdicts.tag_verdict is 'fit, mistagged, or the reason why the log cannot tell.';
comment on column advice_tag_verdicts.exercises is 'How many exercises have it.';
