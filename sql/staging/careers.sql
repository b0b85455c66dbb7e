-- One row per student of a transcript: the terms in which they have a mark.
select list(distinct taken) from loaded
inner join grades using (grade)
where flaw = 0 and mark is not null and student is not null and exercise is not null and not is_missing(taken)
group by student
