-- One row per skill with a mean score. The surest to be low is first, since a small one may be low by chance.
create or replace view advice_skill_scores as
with scored as (
    select
        course,
        term,
        version,
        skill,
        students,
        mean_score,
        -- Without a published spread, that of students who each answered once. The noise adds to either.
        sqrt(
            coalesce(score_spread * score_spread, mean_score * (1 - mean_score)) / students
            + pow({{ mean_noise }} / students, 2)
        ) as error,
        sum(mean_score * students) over graph / sum(students) over graph as course_score,
        flag
    from graph_rows('skills')
    where mean_score is not null and students > 0
    window graph as (partition by course, term)
)

select
    * replace (round(error, 4) as error, round(course_score, 3) as course_score),
    row_number() over (partition by course, term order by mean_score + {{ interval }} * error, skill) as rank
from scored
order by course, term, rank;

comment on column advice_skill_scores.course is 'The name of the course.';
comment on column advice_skill_scores.term is 'The name of the term, or null for the graph over all terms.';
comment on column advice_skill_scores.version is 'The current version of that graph.';
comment on column advice_skill_scores.skill is 'The name of the skill.';
comment on column advice_skill_scores.students is 'Students with a response on it.';
comment on column advice_skill_scores.mean_score is 'The mean of their responses.';
comment on column advice_skill_scores.error is 'Its standard error, with the noise that protects students.';
comment on column advice_skill_scores.course_score is 'The mean over all skills, weighted by their students.';
comment on column advice_skill_scores.flag is 'What its learning curve shows, as in skills.';
comment on column advice_skill_scores.rank is 'From 1 within a graph, by the high end of its 95% interval.';
