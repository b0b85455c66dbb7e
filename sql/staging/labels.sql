-- One row per cell of a long table that may label a summary, with whether it is a word among students' ids.
with names as (
    select student, exercise is null as lacks_exercise, if(student is null, exercise, null) as title
    from loaded
    where flaw = 0
    group by all
),

words as (
    select distinct student from names
    where not regexp_matches(student, '[\d@]')
)

select coalesce(student, title), false from names
group by all
having bool_and(lacks_exercise or student is null)
union all
select student, true from words
qualify
    regexp_full_match(student, '{{ summary }}')
    or count(*) over () <= least(8, (select count(*) from names) / 4)
