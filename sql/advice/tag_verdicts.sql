-- One row per graph and verdict on tags, the commonest first.
create or replace view advice_tag_verdicts as
with judged as (
    -- Privacy withholds the verdict where only a few students differ. Older versions have none at all.
    select
        x.course,
        x.term,
        x.version,
        coalesce(x.tag_verdict, 'too few students') as tag_verdict
    from graph_rows('exercises') as x
    qualify
        count(x.tag_verdict) over (partition by x.course, x.term) > 0
        and coalesce(x.flag, 'mistagged') = 'mistagged'
)

select
    *,
    count(*) as exercises
from judged
group by all
order by course asc, term asc, exercises desc, tag_verdict asc;

comment on column advice_tag_verdicts.course is 'The name of the course.';
comment on column advice_tag_verdicts.term is 'The name of the term, or null for the graph over all terms.';
comment on column advice_tag_verdicts.version is 'The current version of that graph.';
comment on column advice_tag_verdicts.tag_verdict is 'fit, mistagged, or the reason why the log cannot tell.';
comment on column advice_tag_verdicts.exercises is 'How many exercises have it.';
