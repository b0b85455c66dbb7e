-- One row per filled cell of a gradebook, and one for each row that is not a student's.
with labelled as (
    select
        *,
        -- A row without a student may be labelled in any of its other cells.
        coalesce(student, label) as title,
        row_kind = 2 or regexp_matches(title, '(^|~~)({{ full_marks }})(~~|$)') as is_full_marks,
        is_full_marks or row_kind = 1 or regexp_matches(title, '(^|~~)({{ summary }})(~~|$)') as is_summary,
        -- Such as Canvas's row of posting policies, and its test student.
        (student is null and not regexp_matches(score, '\d')) or contains(label, 'Student, Test') as is_note
    from cells
    where score is not null or flaw > 0
),

marks as (
    select file, exercise, max(score) as full_mark from labelled
    where is_full_marks
    group by all
)

select
    labelled.* exclude (title, row_kind, is_full_marks, is_summary, is_note) replace (
        coalesce(max_score, marks.full_mark) as max_score,
        if(max_score is null, 'row', scale_from) as scale_from
    )
from labelled
left join marks using (file, exercise)
where not coalesce(is_summary or is_note, false) and flaw = 0
union all by name
select distinct
    file, line, flaw, 'row' as score, if(flaw = 0, 'note, repeated header or summary row', null) as left_out
from labelled
where is_summary or is_note or flaw > 0
