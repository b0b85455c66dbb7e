"""The draft that a course term's stages add up to."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from prereqflow.pipeline.job import Job
from prereqflow.pipeline.outputs import load_counts, load_graph, load_terms
from prereqflow.results.manifest import Check, Counts, Input
from prereqflow.store.draft import Draft


def count_rows(job: Job, matrices: Path) -> Counts:
    """Where every row of the course term went."""
    counts = load_counts(matrices)
    left_out = Counter(job.steps.rows_left_out) + Counter(counts.steps_left_out)
    return Counts(
        rows=job.steps.rows,
        rows_used=counts.steps - sum(counts.steps_left_out.values()),
        rows_left_out=left_out,
        rows_outside_terms=job.origin.rows_outside_terms,
        steps=counts.steps,
        students=counts.students,
        exercises=counts.exercises,
        skills=counts.skills,
        responses=counts.responses,
        density=round(counts.density, 6),
        skills_left_out=counts.skills_left_out,
    )


def make_draft(job: Job, matrices: Path, searched: Path, checks: list[Check]) -> Draft:
    graph = load_graph(searched)
    graph = replace(graph, warnings=(*load_counts(matrices).warnings, *graph.warnings))
    return Draft(
        course=job.course,
        term=job.term,
        graph=graph,
        data_digest=job.steps.digest,
        settings={"reading": job.origin.reading, **job.recipe.model_dump(mode="json")},
        inputs=[Input(format=item.format, sha256=item.sha256, rows=item.rows) for item in job.steps.inputs],
        counts=count_rows(job, matrices),
        checks=checks,
        sources=job.origin.sources,
        term_start=job.steps.start,
        term_end=job.steps.end,
        terms=load_terms(searched),
    )
