-- One row per edge that differs between any two versions of a course: a null verdict is an absent skill.
create or replace macro changes_between(course_name, old_term, old_version, new_term, new_version) as table
    with compared as materialized (
        select
            prerequisite,
            skill,
            older.evidence as old_evidence,
            newer.evidence as new_evidence,
            older.verdict as old_verdict,
            newer.verdict as new_verdict,
            older.confidence as old_confidence,
            newer.confidence as new_confidence
        from ordered_pairs(course_name, old_term, old_version) as older
        full join ordered_pairs(course_name, new_term, new_version) as newer using (prerequisite, skill)
        where older.evidence is distinct from newer.evidence
    )

    select
        edge.prerequisite,
        edge.skill,
        case
            when opposite.old_evidence is not null then 'reversed'
            when edge.old_evidence is null then 'added'
            when edge.new_evidence is null then 'removed'
            else 'regraded'
        end as change,
        edge.* exclude (prerequisite, skill)
    from compared as edge
    left join
        compared as opposite
        on edge.prerequisite = opposite.skill and edge.skill = opposite.prerequisite
    -- A reversed edge is listed once, in its new direction.
    where opposite.new_evidence is null
    order by edge.prerequisite, edge.skill;
