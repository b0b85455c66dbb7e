-- One row per pair of files whose shared rows are not plainly the same responses. They are, if an id or a
-- time of day says so; or if they differ a tenth as often as by chance, and are many, dated or a whole file.
select
    term_id, 'responses' as kind, compared.file, winner, count(*) as shared,
    count(*) filter (where reason = 'replaced by a correction') as differing
from compared
inner join deliveries as earlier on compared.file = earlier.file
inner join deliveries as later on compared.winner = later.file
where compared.file <> winner and not is_plain and later.precedence = 0
group by term_id, compared.file, winner, earlier.row_count, later.row_count
having
    differing > 0.2 * var_pop(score) * shared
    or (bool_or(is_bare) and shared < least(20, earlier.row_count, later.row_count))
order by all desc
