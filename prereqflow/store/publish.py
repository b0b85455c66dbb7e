"""Changing the published folder: adding a version, recording a decision, and mending the pointer file.

Each change is one new folder or file, which appears in one step. The pointer file is replaced after it, so a
writer that is killed between the two leaves only that file behind the rest, and `mend` brings it up.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from prereqflow.errors import DataError, UsageError
from prereqflow.locations import Location
from prereqflow.results.manifest import ALL_TERMS
from prereqflow.results.past import TermSkills
from prereqflow.store import storage
from prereqflow.store.current import (
    POINTER_FILE,
    CourseTerm,
    Pointer,
    decode_pointers,
    derive_pointer,
    derive_pointers,
    encode_pointers,
    in_catalog,
    is_listed,
    listed_pointers,
)
from prereqflow.store.decisions import Decision, Hold, decisions, record
from prereqflow.store.draft import Draft
from prereqflow.store.last_terms import last_terms
from prereqflow.store.listings import stale_listings
from prereqflow.store.published import find, select_one
from prereqflow.store.versions import version_at, version_numbers, version_path

# Given a draft and the version in force, gives the draft to publish, or raises.
Review = Callable[[Draft, Pointer], Draft]


@dataclass(frozen=True)
class Publication:
    """The version in force after a publish."""

    pointer: Pointer
    is_new: bool
    replaced: int | None = None


def publish(out: Location, draft: Draft, review: Review | None = None, *, relist: bool = True) -> Publication:
    """Make the draft current, unless it already is or its course term is on hold.

    A writer of many versions turns `relist` off, and calls `mend` once at the end.
    """
    from prereqflow.store.version_files import version_files  # A night without changes draws no report.

    names = draft.course, draft.term

    def add_version() -> tuple[bool, int | None]:
        pointer, previous, reviewed = _pointer(out, names), None, draft
        if pointer:
            in_force = version_at(out, *names, pointer.version)
            is_sound = not in_force.faults()
            if pointer.hold or (is_sound and in_force.manifest().identity == draft.identity):
                return False, None
            reviewed = (review(draft, pointer) if review else draft).noting(replaces=pointer.version)
            previous = (pointer.version, in_force.graph()) if is_sound else None
        # After a version that came meanwhile, where there is no lock, this number is taken and all is redone.
        number = (pointer.newest if pointer else 0) + 1
        terms = last_terms(out, draft.course, TermSkills(draft.term, draft.graph.skills), draft.term_start)
        storage.add_folder(
            out, version_path(*names, number), version_files(reviewed, number, previous, terms)
        )
        return True, previous[0] if previous else None

    def change() -> Publication:
        is_new, replaced = add_version()
        return Publication(_point(out, names, relist=relist), is_new, replaced)

    return storage.exclusively(out, change)


def roll_back(out: Location, course: str | None, term: str | None, number: int | None) -> Pointer:
    """Hold a course term at a version, by default the one before. The newest needs no hold."""

    def choose(pointer: Pointer) -> tuple[Hold | None, int]:
        earlier = [n for n in version_numbers(out, *pointer.names) if n < pointer.version]
        chosen = max(earlier, default=None) if number is None else number
        if chosen is None:
            raise UsageError(f"{pointer.title} has no version before {pointer.version}")
        if faults := find(out, *pointer.names, chosen).faults():
            raise DataError(f"version {chosen} is damaged: {'; '.join(faults)}")
        return None if chosen == pointer.newest else Hold.ROLLED_BACK, chosen

    return _decide(out, course, term, choose)


def set_hold(out: Location, course: str | None, term: str | None, hold: Hold | None) -> Pointer:
    """Put a course term on hold at its current version or, with None, let runs publish it again."""
    return _decide(out, course, term, lambda pointer: (hold, pointer.version))


def mend(out: Location) -> dict[CourseTerm, Pointer]:
    """The pointer of every course term. The files that follow from them are rewritten if lost or behind."""
    pointers = derive_pointers(out)
    is_behind = not is_listed(out, pointers.values()) or _unrecorded_rollbacks(out, pointers.values())

    def change() -> None:
        _update_pointers(out, lambda _: derive_pointers(out))
        _write_listings(out)

    if pointers and (is_behind or any(stale_listings(out, in_catalog(pointers.values())))):
        storage.exclusively(out, change)
    return pointers


def _decide(
    out: Location, course: str | None, term: str | None, choose: Callable[[Pointer], tuple[Hold | None, int]]
) -> Pointer:
    chosen = select_one(out, course, term)  # Before the lock, which would create a mistyped folder.

    def change() -> None:
        pointer = _pointer(out, chosen.names) or chosen
        record(out, _decision(pointer, *choose(pointer), pointer.newest))

    # Apart, so that a second try at the listings cannot take the decision a second time.
    storage.exclusively(out, change)
    return storage.exclusively(out, lambda: _point(out, chosen.names, relist=True))


def _decision(pointer: Pointer, hold: Hold | None, number: int, newest: int) -> Decision:
    return Decision(course=pointer.course, term=pointer.term, hold=hold, version=number, newest=newest)


def _pointer(out: Location, names: CourseTerm) -> Pointer | None:
    return derive_pointer(out, *names, (listed_pointers(out) or {}).get(names))


def _point(out: Location, names: CourseTerm, *, relist: bool) -> Pointer:
    """Bring one course term's row of the pointer file up to its versions and decisions."""

    def derive(listed: dict[CourseTerm, Pointer] | None) -> dict[CourseTerm, Pointer]:
        pointers = derive_pointers(out) if listed is None else listed
        found = (derive_pointer(out, *own, pointers.get(own)) for own in {names, (names[0], ALL_TERMS)})
        return pointers | {pointer.names: pointer for pointer in found if pointer}

    pointer = _update_pointers(out, derive)[names]
    if relist:
        _write_listings(out)
    return pointer


def _update_pointers(
    out: Location, derive: Callable[[dict[CourseTerm, Pointer] | None], dict[CourseTerm, Pointer]]
) -> dict[CourseTerm, Pointer]:
    pointers: dict[CourseTerm, Pointer] = {}

    def change(old: bytes | None) -> bytes | None:
        nonlocal pointers
        pointers = derive(decode_pointers(old))
        shown = in_catalog(pointers.values())
        for decision in _unrecorded_rollbacks(out, shown):
            record(out, decision)
        return None if (new := encode_pointers(shown)) == old else new

    storage.update(out, out / POINTER_FILE, change)
    return pointers


def _unrecorded_rollbacks(out: Location, pointers: Iterable[Pointer]) -> list[Decision]:
    """Those of format 1, which would be lost with the pointer file."""
    return [
        _decision(pointer, pointer.hold, pointer.version, pointer.rolled_back_from)
        for pointer in pointers
        if pointer.rolled_back_from and not decisions(out, *pointer.names)
    ]


def _write_listings(out: Location) -> None:
    """Until the pointers stand still: in a bucket, a slow writer can put older listings over newer ones."""
    written = None
    while written != (shown := in_catalog((listed_pointers(out) or {}).values())):
        for name, content in stale_listings(out, shown):
            storage.write(out, out / name, content)
        written = shown
