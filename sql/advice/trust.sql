-- One row per current graph: how it fared on held-out students. A course's own graph has a null term.
create or replace view advice_trust as
select
    course,
    term,
    version,
    students,
    finding,
    check_result,
    check_improvement,
    warnings,
    map_result,
    map_z
from graph_rows('versions')
where is_current;

comment on column advice_trust.course is 'The name of the course.';
comment on column advice_trust.term is 'The name of the term, or null for the graph over all terms.';
comment on column advice_trust.version is 'The current version of that graph.';
comment on column advice_trust.students is 'Students in the matrix.';
comment on column advice_trust.finding
is 'prerequisites found, no prerequisites found, or too thin to tell.';
comment on column advice_trust.check_result is 'passed, inconclusive, failed, or nothing to check.';
comment on column advice_trust.check_improvement is 'The share of held-out log loss that the edges remove.';
comment on column advice_trust.warnings is 'What a reader should know, one a line.';
comment on column advice_trust.map_result is 'supported or not shown. Null without a map.';
comment on column advice_trust.map_z is 'How many standard errors its links lead other pairs by.';
