-- One row per ordered pair of skills in one version: evidence is null where the pair is not an edge.
create or replace macro ordered_pairs(course_name, term_name, version_number) as table
    with chosen_pairs as materialized (
        select
            p.skill_a,
            p.skill_b,
            p.verdict,
            p.confidence,
            p.reverse_confidence
        from version_rows('pairs', course_name, term_name, version_number) as p
    ),

    chosen_edges as (
        select
            e.prerequisite,
            e.skill,
            e.evidence
        from version_rows('edges', course_name, term_name, version_number) as e
    ),

    both_ways as (
        select
            skill_a as prerequisite,
            skill_b as skill,
            verdict,
            confidence
        from chosen_pairs
        union all
        select
            skill_b as prerequisite,
            skill_a as skill,
            verdict,
            reverse_confidence
        from chosen_pairs
    )

    select
        both_ways.*,
        chosen_edges.evidence
    from both_ways
    left join chosen_edges using (prerequisite, skill);
