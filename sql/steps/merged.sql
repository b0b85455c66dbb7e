-- One row per step of several sources. Equal steps count as often as the source with most of them has them.
with numbered as (
    select
        student, problem, problem_view, step, skills, score, corrects, incorrects, time, position,
        row_number() over (
            partition by
                file_index, student, problem, problem_view, step, skills, score, corrects, incorrects, time,
                position
        ) as occurrence
    from read_parquet({{ paths }}, hive_partitioning = false, union_by_name = true)
),

once as (
    select distinct * from numbered
)

select * exclude (occurrence) from once
