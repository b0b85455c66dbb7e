-- One row per course term whose students try again only until they are right. A retake or further practice
-- follows a right answer about as often as the problem is got right.
with attempts as (
    {{ attempts }}
),

rated as (
    select
        *, avg((score = 1)::integer) filter (where not is_again) over (partition by term_id, problem) as ease
    from attempts
)

select term_id from rated
where is_again
group by term_id
having sum(ease) >= 7 and count(*) filter (where score_before = 1) < sum(ease) / 4
