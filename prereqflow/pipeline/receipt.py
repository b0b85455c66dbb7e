"""Receipts, by which a run sees that a course term needs no work without starting its flow."""

from prereqflow.digests import value_digest
from prereqflow.pipeline.job import Job
from prereqflow.store.current import Pointer
from prereqflow.store.published import version_at


def write_receipt(job: Job, pointer: Pointer) -> None:
    (job.folder / "receipt").write_bytes(_receipt(job, pointer))


def is_settled(job: Job, pointer: Pointer) -> bool:
    """Whether this very job ended with this version current, and none of its outputs has gone since."""
    path = job.folder / "receipt"
    return (
        not job.refresh
        and path.exists()
        and path.read_bytes() == _receipt(job, pointer)
        and all(entry.is_present() for entry in job.entries().values())
        and not version_at(job.out, job.course, job.term, pointer.version).faults()
        and all((job.out / name).exists() for name in ("catalog.sql", "index.html"))
    )


def _receipt(job: Job, pointer: Pointer) -> bytes:
    keys = [entry.key for entry in job.entries().values()]
    published = (pointer.version, pointer.published_at.replace(tzinfo=None), pointer.rolled_back_from)
    return value_digest(keys, job.reading, job.reference, job.out, published).encode()
