"""`prereqflow verify`."""

import argparse

from prereqflow.cli.options import add_published_options, published_folder
from prereqflow.digests import value_digest
from prereqflow.errors import DataError
from prereqflow.results.manifest import FIRST_PROTECTED_FORMAT
from prereqflow.store.current import POINTER_FILE, derive_pointers, is_listed
from prereqflow.store.published import Version, select_all, version_at, version_numbers
from prereqflow.text import count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_published_options(parser)


def run(args: argparse.Namespace) -> None:
    out = published_folder(args)
    chosen, pointers = select_all(out, args.course, args.term), derive_pointers(out)
    if args.term is None:
        chosen += [p for p in pointers.values() if not p.term and args.course in (None, p.course)]
    versions = [
        version_at(out, pointer.course, pointer.term, number)
        for pointer in chosen
        for number in sorted({pointer.version, *version_numbers(out, pointer.course, pointer.term)})
    ]
    if unprotected := _unprotected(versions):
        print("These versions predate the protection of students' results, so limit who can read them:")
        print(*(f"  {version.folder}" for version in unprotected), sep="\n")
    damaged = [faults for version in versions if (faults := version.faults())]
    for faults in damaged:
        print(*faults, sep="\n")
    if damaged:
        raise DataError(f"{len(damaged)} of {count(len(versions), 'version')} damaged; restore from a backup")
    if not is_listed(out, pointers.values()):
        raise DataError(f"{out / POINTER_FILE} is missing, damaged or behind; `prereqflow run` mends it")
    print(f"Checked {count(len(versions), 'version')}: every file matches its checksum.")


def _unprotected(versions: list[Version]) -> list[Version]:
    """Those of an earlier format, and any course's graph that is a copy of one."""
    manifests = [(version, found) for version in versions if (found := version.manifest_if_readable())]
    old = [manifest for _, manifest in manifests if manifest.format_version < FIRST_PROTECTED_FORMAT]
    copies = {value_digest(manifest.identity, manifest.term) for manifest in old}
    return [
        version
        for version, manifest in manifests
        if manifest.format_version < FIRST_PROTECTED_FORMAT or manifest.identity in copies
    ]
