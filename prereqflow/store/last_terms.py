"""The two terms whose scores a graph's advice compares."""

from datetime import date

from prereqflow.errors import DataError
from prereqflow.locations import Location
from prereqflow.results.past import TermSkills
from prereqflow.store.current import in_catalog, listed_pointers
from prereqflow.store.versions import version_at


def last_terms(
    out: Location, course: str, own: TermSkills, start: date | None
) -> tuple[TermSkills, TermSkills] | None:
    """A term and the published one before it, or the last two for a course's own graph.

    Terms go by date and then by name, as in the index.
    """
    earlier = []
    for pointer in in_catalog((listed_pointers(out) or {}).values()):
        if pointer.course == course and pointer.term and pointer.term != own.term:
            version = version_at(out, *pointer.names, pointer.version)
            if manifest := version.manifest_if_readable():
                place = (manifest.term_start or date.max, pointer.term)
                if not own.term or place < (start or date.max, own.term):
                    earlier.append((place, version))
    try:
        terms = [TermSkills(term, version.table("skills")) for (_, term), version in sorted(earlier)[-2:]]
    except DataError:  # Damage in one term, which `verify` reports, must not stop another.
        return None
    terms += [own] if own.term else []
    return (terms[-2], terms[-1]) if terms[1:] else None
