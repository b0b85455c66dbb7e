-- One row per skill, in the order that students took but after its prerequisites. A null term is all terms.
create or replace macro teaching_order(course_name, term_name) as table
    with recursive
    {% for table in ("pairs", "skills") %}
        its_{{ table }} as (
            select * from graph_rows('{{ table }}')
            where course = course_name and term is not distinct from term_name
        ),
    {% endfor %}

    founded as materialized (
        select * from advice_links
        where course = course_name and term is not distinct from term_name
    ),

    -- How late students met each skill: the mean share of them who had met another one first.
    lateness as (
        select
            unnest([p.skill_a, p.skill_b]) as skill,
            unnest([1 - p.a_first_share, p.a_first_share]) as share
        from its_pairs as p
    ),

    own as materialized (
        select
            s.skill,
            coalesce(round(avg(lateness.share), 9), 1) as met
        from its_skills as s
        left join lateness on s.skill = lateness.skill
        group by s.skill
    ),

    -- A skill waits for the latest of its prerequisites. Two walks, since one would list every path's length.
    waits as (
        select * from own
        union
        select
            own.skill,
            waits.met
        from waits
        inner join founded on waits.skill = founded.prerequisite
        inner join own on founded.skill = own.skill and waits.met > own.met
    ),

    chains as (
        select
            own.skill,
            1 as stage
        from own
        where own.skill not in (select founded.skill from founded)
        union
        select
            founded.skill,
            chains.stage + 1 as stage
        from chains
        inner join founded on chains.skill = founded.prerequisite
    ),

    stages as (
        select
            skill,
            max(stage) as stage
        from chains
        group by skill
    )

    select
        row_number() over (order by max(waits.met), stages.stage, stages.skill) as position,
        stages.skill,
        stages.stage,
        (
            select string_agg(distinct founded.source, ' and ' order by founded.source) from founded
            where founded.skill = stages.skill
        ) as follows
    from stages
    inner join waits on stages.skill = waits.skill
    group by stages.skill, stages.stage
    order by position;
