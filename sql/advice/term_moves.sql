-- One row per skill that a term shares with the term before it. The surest falls are first.
create or replace view advice_term_moves as
with terms as (
    select
        course,
        term,
        lag(term) over (partition by course order by term_start nulls last, term) as earlier_term
    from graph_rows('versions')
    where is_current and term is not null
)

select
    later.course,
    later.term,
    later.version,
    later.skill,
    terms.earlier_term,
    earlier.mean_score as earlier_score,
    later.mean_score,
    round(later.mean_score - earlier.mean_score, 3) as change,
    round(sqrt(later.error * later.error + earlier.error * earlier.error), 4) as change_error
from terms
inner join advice_skill_scores as later on terms.course = later.course and terms.term = later.term
inner join advice_skill_scores as earlier
    on terms.course = earlier.course and terms.earlier_term = earlier.term and later.skill = earlier.skill
order by later.course, later.term, change / change_error, later.skill;

comment on column advice_term_moves.course is 'The name of the course.';
comment on column advice_term_moves.term is 'The name of the term.';
comment on column advice_term_moves.version is 'Its current version.';
comment on column advice_term_moves.skill is 'The name of the skill.';
comment on column advice_term_moves.earlier_term is 'The term before, by date and then by name.';
comment on column advice_term_moves.earlier_score is 'The mean score in that term.';
comment on column advice_term_moves.mean_score is 'The mean score in this one.';
comment on column advice_term_moves.change is 'The second less the first.';
comment on column advice_term_moves.change_error
is 'Its standard error, with the noise that protects students.';
