-- One row per graded row of the course terms to rebuild. Sorted, so that reading one of them skips the rest.
select
    labelled.* exclude (course, term),
    wanted.term_id
from labelled
inner join wanted on labelled.course = wanted.course and labelled.term = wanted.term
where labelled.score is not null
order by wanted.term_id
