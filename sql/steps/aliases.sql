-- One row per course term in which two columns that could both name the student tell of different people.
with pairs as (
    select hash(course, term) as term_id, student, lower(alias) as alias, min(file) as file from staged
    where left_out is null and not is_missing(alias)
    group by all
),

counted as (
    select
        *,
        count(*) over (partition by term_id, student) > 1
        -- Two students may share a name.
        or (count(*) over (partition by term_id, alias) > 1 and file not in {{ shared }}) as differs
    from pairs
)

select
    term_id, 'aliases' as kind, min(file) filter (where differs) as one_file, one_file as other_file,
    count(distinct student) filter (where differs) as differing
from counted
group by term_id
-- A few students change their name or address, but a number of a row is nobody's id.
having differing > if(one_file in {{ numbered }}, 0, greatest(2, count(distinct student) / 10))
