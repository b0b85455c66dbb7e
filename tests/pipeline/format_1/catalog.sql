-- Views and macros over the graphs that prereqflow publishes. They need nothing but DuckDB.
-- From this folder:  duckdb -init catalog.sql

-- One row per course term: the version that is in force.
create or replace view current_versions as
select
    course,
    term,
    version,
    published_at
from read_parquet('current.parquet');
comment on view current_versions is 'One row per course term: the version that is in force.';
comment on column current_versions.course is 'The course''s name.';
comment on column current_versions.term is 'The term''s name.';
comment on column current_versions.version is 'Counts from 1 within a course term.';
comment on column current_versions.published_at is 'When the version was published.';

-- One row per version and edge.
create or replace view all_edges as
select * from read_parquet('graphs/*/*/v*/edges.parquet');
comment on view all_edges is 'One row per version and edge.';
comment on column all_edges.course is 'The course''s name.';
comment on column all_edges.term is 'The term''s name.';
comment on column all_edges.version is 'Counts from 1 within a course term.';
comment on column all_edges.prerequisite is 'The skill that comes first.';
comment on column all_edges.skill is 'The skill that needs it.';
comment on column all_edges.evidence is 'strong, suggestive, or required by the settings (which is not evidence).';
comment on column all_edges.confidence is 'The chance that the edge is true. Null for csps, eps and required edges.';
comment on column all_edges.method is 'mastery, csps or eps.';
comment on column all_edges.against_teaching_order is 'Most students met the skill before its prerequisite.';
comment on column all_edges.q_matrix_artifact is 'csps only: it draws this edge from independent skills too.';

-- One row per course term and edge, in the current version.
create or replace view edges as
select all_edges.*
from current_versions
inner join all_edges using (course, term, version);
comment on view edges is 'One row per course term and edge, in the current version.';
comment on column edges.course is 'The course''s name.';
comment on column edges.term is 'The term''s name.';
comment on column edges.version is 'Counts from 1 within a course term.';
comment on column edges.prerequisite is 'The skill that comes first.';
comment on column edges.skill is 'The skill that needs it.';
comment on column edges.evidence is 'strong, suggestive, or required by the settings (which is not evidence).';
comment on column edges.confidence is 'The chance that the edge is true. Null for csps, eps and required edges.';
comment on column edges.method is 'mastery, csps or eps.';
comment on column edges.against_teaching_order is 'Most students met the skill before its prerequisite.';
comment on column edges.q_matrix_artifact is 'csps only: it draws this edge from independent skills too.';

-- One row per version and pair of skills.
create or replace view all_pairs as
select * from read_parquet('graphs/*/*/v*/pairs.parquet');
comment on view all_pairs is 'One row per version and pair of skills.';
comment on column all_pairs.course is 'The course''s name.';
comment on column all_pairs.term is 'The term''s name.';
comment on column all_pairs.version is 'Counts from 1 within a course term.';
comment on column all_pairs.skill_a is 'The prerequisite where the pair has a direction, else the first by name.';
comment on column all_pairs.skill_b is 'The other skill.';
comment on column all_pairs.verdict is 'Why the pair is or is not an edge.';
comment on column all_pairs.confidence is 'mastery only: the chance that a comes before b, directly or by a path.';
comment on column all_pairs.reverse_confidence is 'mastery only: the same for b before a.';
comment on column all_pairs.students_shared is 'Students with responses on both skills.';
comment on column all_pairs.exercises_shared is 'Exercises tagged with both skills.';
comment on column all_pairs.correlation is 'The skills'' correlation in the LGLVM with a learned covariance.';
comment on column all_pairs.b_without_a is 'Of the students who have b, the share who lack a.';
comment on column all_pairs.a_without_b is 'Of the students who have a, the share who lack b.';
comment on column all_pairs.csps is 'What CSPS says: a_to_b, b_to_a, undirected or none.';
comment on column all_pairs.eps is 'What EPS says: a_to_b, b_to_a or none.';
comment on column all_pairs.a_first_share is 'The share of students who met a before b. Null without an order.';
comment on column all_pairs.against_teaching_order is 'The pair has a direction, and most students met b first.';

-- One row per course term and pair of skills, in the current version.
create or replace view pairs as
select all_pairs.*
from current_versions
inner join all_pairs using (course, term, version);
comment on view pairs is 'One row per course term and pair of skills, in the current version.';
comment on column pairs.course is 'The course''s name.';
comment on column pairs.term is 'The term''s name.';
comment on column pairs.version is 'Counts from 1 within a course term.';
comment on column pairs.skill_a is 'The prerequisite where the pair has a direction, else the first by name.';
comment on column pairs.skill_b is 'The other skill.';
comment on column pairs.verdict is 'Why the pair is or is not an edge.';
comment on column pairs.confidence is 'mastery only: the chance that a comes before b, directly or by a path.';
comment on column pairs.reverse_confidence is 'mastery only: the same for b before a.';
comment on column pairs.students_shared is 'Students with responses on both skills.';
comment on column pairs.exercises_shared is 'Exercises tagged with both skills.';
comment on column pairs.correlation is 'The skills'' correlation in the LGLVM with a learned covariance.';
comment on column pairs.b_without_a is 'Of the students who have b, the share who lack a.';
comment on column pairs.a_without_b is 'Of the students who have a, the share who lack b.';
comment on column pairs.csps is 'What CSPS says: a_to_b, b_to_a, undirected or none.';
comment on column pairs.eps is 'What EPS says: a_to_b, b_to_a or none.';
comment on column pairs.a_first_share is 'The share of students who met a before b. Null without an order.';
comment on column pairs.against_teaching_order is 'The pair has a direction, and most students met b first.';

-- One row per version and skill.
create or replace view all_skills as
select * from read_parquet('graphs/*/*/v*/skills.parquet');
comment on view all_skills is 'One row per version and skill.';
comment on column all_skills.course is 'The course''s name.';
comment on column all_skills.term is 'The term''s name.';
comment on column all_skills.version is 'Counts from 1 within a course term.';
comment on column all_skills.skill is 'The skill''s name.';
comment on column all_skills.exercises is 'Exercises tagged with it.';
comment on column all_skills.students is 'Students with a response on it.';
comment on column all_skills.responses is 'Responses on its exercises.';
comment on column all_skills.mean_score is 'The mean of those responses.';
comment on column all_skills.mastery_rate is 'The estimated share of students who have the skill.';
comment on column all_skills.reliability is 'From 0 to 1: how well the responses tell who has it.';
comment on column all_skills.well_measured is 'False when the skill is too thinly measured to judge.';

-- One row per course term and skill, in the current version.
create or replace view skills as
select all_skills.*
from current_versions
inner join all_skills using (course, term, version);
comment on view skills is 'One row per course term and skill, in the current version.';
comment on column skills.course is 'The course''s name.';
comment on column skills.term is 'The term''s name.';
comment on column skills.version is 'Counts from 1 within a course term.';
comment on column skills.skill is 'The skill''s name.';
comment on column skills.exercises is 'Exercises tagged with it.';
comment on column skills.students is 'Students with a response on it.';
comment on column skills.responses is 'Responses on its exercises.';
comment on column skills.mean_score is 'The mean of those responses.';
comment on column skills.mastery_rate is 'The estimated share of students who have the skill.';
comment on column skills.reliability is 'From 0 to 1: how well the responses tell who has it.';
comment on column skills.well_measured is 'False when the skill is too thinly measured to judge.';

-- One row per version and skill of an exercise.
create or replace view all_q_matrix as
select * from read_parquet('graphs/*/*/v*/q_matrix.parquet');
comment on view all_q_matrix is 'One row per version and skill of an exercise.';
comment on column all_q_matrix.course is 'The course''s name.';
comment on column all_q_matrix.term is 'The term''s name.';
comment on column all_q_matrix.version is 'Counts from 1 within a course term.';
comment on column all_q_matrix.exercise is 'The exercise''s name.';
comment on column all_q_matrix.skill is 'A skill that it needs.';

-- One row per course term and skill of an exercise, in the current version.
create or replace view q_matrix as
select all_q_matrix.*
from current_versions
inner join all_q_matrix using (course, term, version);
comment on view q_matrix is 'One row per course term and skill of an exercise, in the current version.';
comment on column q_matrix.course is 'The course''s name.';
comment on column q_matrix.term is 'The term''s name.';
comment on column q_matrix.version is 'Counts from 1 within a course term.';
comment on column q_matrix.exercise is 'The exercise''s name.';
comment on column q_matrix.skill is 'A skill that it needs.';

-- One row per version and edge that the course's own map has or lacks.
create or replace view all_course_map as
select * from read_parquet('graphs/*/*/v*/course_map.parquet');
comment on view all_course_map is 'One row per version and edge that the course''s own map has or lacks.';
comment on column all_course_map.course is 'The course''s name.';
comment on column all_course_map.term is 'The term''s name.';
comment on column all_course_map.version is 'Counts from 1 within a course term.';
comment on column all_course_map.prerequisite is 'The skill that comes first.';
comment on column all_course_map.skill is 'The skill that needs it.';
comment on column all_course_map.status is 'confirmed, contradicted, not testable, or missing from the map.';
comment on column all_course_map.evidence is 'The weakest grade among the edges behind the status. Null where no edge is behind it.';
comment on column all_course_map.reason is 'Why, in a sentence.';

-- One row per course term and edge that the course's own map has or lacks, in the current version.
create or replace view course_map as
select all_course_map.*
from current_versions
inner join all_course_map using (course, term, version);
comment on view course_map is 'One row per course term and edge that the course''s own map has or lacks, in the current version.';
comment on column course_map.course is 'The course''s name.';
comment on column course_map.term is 'The term''s name.';
comment on column course_map.version is 'Counts from 1 within a course term.';
comment on column course_map.prerequisite is 'The skill that comes first.';
comment on column course_map.skill is 'The skill that needs it.';
comment on column course_map.status is 'confirmed, contradicted, not testable, or missing from the map.';
comment on column course_map.evidence is 'The weakest grade among the edges behind the status. Null where no edge is behind it.';
comment on column course_map.reason is 'Why, in a sentence.';

-- The rows of one table, such as 'edges', in every version of one course. It opens only that course's files.
create or replace macro course_history(table_name, course_name) as table
    select *
    from read_parquet('graphs/*/*/v*/' || table_name || '.parquet')
    where
        course = course_name
        -- A course's folder is its name or, where that would be unsafe, ends in a digest of its name.
        and (
            parse_path(filename)[2] = course_name
            or ends_with(parse_path(filename)[2], substr(sha256(course_name), 1, 16))
        );
comment on macro table course_history is 'The rows of one table, such as ''edges'', in every version of one course. It opens only that course''s files.';

-- The rows of one table, such as 'edges', in the current version of each term of one course.
create or replace macro course_current(table_name, course_name) as table
    select history.*
    from current_versions
    inner join course_history(table_name, course_name) as history using (course, term, version);
comment on macro table course_current is 'The rows of one table, such as ''edges'', in the current version of each term of one course.';

-- One row per skill on a path from a skill, along the edges or against them: depth is the fewest edges.
create or replace macro reachable_from(course_name, term_name, skill_name, forwards) as table
    with recursive graph as materialized (
        select
            if(forwards, e.prerequisite, e.skill) as tail,
            if(forwards, e.skill, e.prerequisite) as head
        from course_current('edges', course_name) as e
        where e.term = term_name
    ),

    -- `union` keeps each skill once a depth, so the work does not grow with the number of paths.
    walk as (
        select
            graph.head as skill,
            1 as depth
        from graph
        where graph.tail = skill_name
        union
        select
            graph.head as skill,
            walk.depth + 1 as depth
        from walk
        inner join graph on walk.skill = graph.tail
    )

    select
        skill,
        min(depth) as depth
    from walk
    group by skill;
comment on macro table reachable_from is 'One row per skill on a path from a skill, along the edges or against them: depth is the fewest edges.';

-- One row per direct or indirect prerequisite of a skill: depth is the fewest edges between them.
create or replace macro prerequisites_of(course_name, term_name, skill_name) as table
    select
        reached.skill as prerequisite,
        reached.depth
    from reachable_from(course_name, term_name, skill_name, false) as reached
    order by reached.depth, reached.skill;
comment on macro table prerequisites_of is 'One row per direct or indirect prerequisite of a skill: depth is the fewest edges between them.';

-- One row per skill that needs a skill, directly or not: depth is the fewest edges between them.
create or replace macro unlocked_by(course_name, term_name, skill_name) as table
    select
        reached.skill,
        reached.depth
    from reachable_from(course_name, term_name, skill_name, true) as reached
    order by reached.depth, reached.skill;
comment on macro table unlocked_by is 'One row per skill that needs a skill, directly or not: depth is the fewest edges between them.';

-- One row per skill, after all its prerequisites: skills of one stage can be taught in any order.
create or replace macro teaching_order(course_name, term_name) as table
    with recursive graph as materialized (
        select
            e.prerequisite,
            e.skill
        from course_current('edges', course_name) as e
        where e.term = term_name
    ),

    walk as (
        select
            s.skill,
            1 as stage
        from course_current('skills', course_name) as s
        where s.term = term_name
        union
        select
            graph.skill,
            walk.stage + 1 as stage
        from walk
        inner join graph on walk.skill = graph.prerequisite
    )

    select
        row_number() over (order by max(stage), skill) as position,
        skill,
        max(stage) as stage
    from walk
    group by skill
    order by position;
comment on macro table teaching_order is 'One row per skill, after all its prerequisites: skills of one stage can be taught in any order.';

-- One row per ordered pair of skills in one version: evidence is null where the pair is not an edge.
create or replace macro ordered_pairs(course_name, term_name, version_number) as table
    with chosen_pairs as materialized (
        select p.*
        from course_history('pairs', course_name) as p
        where p.term = term_name and p.version = version_number
    ),

    chosen_edges as (
        select e.*
        from course_history('edges', course_name) as e
        where e.term = term_name and e.version = version_number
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
comment on macro table ordered_pairs is 'One row per ordered pair of skills in one version: evidence is null where the pair is not an edge.';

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
comment on macro table changes_between is 'One row per edge that differs between any two versions of a course: a null verdict is an absent skill.';

-- One row per edge that differs between two versions of a course term.
create or replace macro version_changes(course_name, term_name, old_version, new_version) as table
    select * from changes_between(course_name, term_name, old_version, term_name, new_version);
comment on macro table version_changes is 'One row per edge that differs between two versions of a course term.';

-- One row per edge that differs between the current versions of two terms of a course.
create or replace macro term_changes(course_name, old_term, new_term) as table
    select *
    from changes_between(
        course_name,
        old_term,
        (
            select v.version from current_versions as v
            where v.course = course_name and v.term = old_term
        ),
        new_term,
        (
            select v.version from current_versions as v
            where v.course = course_name and v.term = new_term
        )
    );
comment on macro table term_changes is 'One row per edge that differs between the current versions of two terms of a course.';

-- One row per edge that the data gave in two or more terms of a course.
create or replace macro recurring_edges(course_name) as table
    with recurring as (
        select
            e.prerequisite,
            e.skill,
            count(*) as terms_found,
            count(*) filter (where e.evidence = 'strong') as terms_strong,
            avg(e.confidence) as mean_confidence,
            list(e.term order by e.term) as terms
        from course_current('edges', course_name) as e
        where e.evidence != 'required'
        group by e.prerequisite, e.skill
        having count(*) >= 2
    ),

    tested as (
        select
            least(p.skill_a, p.skill_b) as low,
            greatest(p.skill_a, p.skill_b) as high,
            count(*) as terms
        from course_current('pairs', course_name) as p
        where p.verdict not in ('too little data', 'indistinguishable', 'required', 'forbidden')
        group by all
    )

    select
        r.prerequisite,
        r.skill,
        r.terms_found,
        r.terms_strong,
        tested.terms as terms_tested,
        r.mean_confidence,
        r.terms
    from recurring as r
    inner join
        tested
        on least(r.prerequisite, r.skill) = tested.low and greatest(r.prerequisite, r.skill) = tested.high
    order by r.terms_found desc, r.prerequisite asc, r.skill asc;
comment on macro table recurring_edges is 'One row per edge that the data gave in two or more terms of a course.';
