-- One row per kept step whose student has not been removed from the source.
-- A source that has let its oldest days go says nothing about students who had finished by then.
with present as (
    select student, min(time) as first_time
    from {{ tonight }}
    group by student
),

remaining as (
    select student
    from {{ kept }}
    group by student
    having
        student in (select present.student from present)
        or max(time)::date < (select min(present.first_time)::date from present)
)

select * from {{ kept }} where student in (select student from remaining)
