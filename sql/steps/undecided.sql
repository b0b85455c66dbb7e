-- One row per pair of files that disagree, where nothing shows which corrects the other. A later export
-- starts no earlier, goes on where the other stops, and agrees with most of it. A patch does not.
select
    term_id, 'corrections' as kind, compared.file, corrector,
    count(*) filter (where reason = 'replaced by a correction') as differing
from compared
inner join deliveries as earlier on compared.file = earlier.file
inner join deliveries as later on compared.corrector = later.file
where earlier.precedence = later.precedence
group by term_id, compared.file, corrector, earlier.began, later.began, later.row_count
having
    differing > 0
    and (later.began < earlier.began or later.row_count <= count(*) or 2 * differing > count(*))
order by all desc
