"""The published folder in a bucket, where conditional writes take the place of the lock and the rename.

A folder is committed as one object in `.staging`, which only one writer can create. It is then unpacked, its
manifest last, by that writer or by any that comes after a kill. No object of a version is ever replaced.
"""

import io
import random
import time
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from fsspec.asyn import sync

from prereqflow.errors import UsageError
from prereqflow.locations import S3Path
from prereqflow.s3 import Conflict, request

Result = TypeVar("Result")

_LAST = "manifest.json"
_TRIES = 30


def read(path: S3Path) -> bytes | None:
    return _read_tagged(path)[0]


def names(folder: S3Path) -> list[str]:
    with suppress(FileNotFoundError):
        keys = request(folder, lambda storage: storage.ls(f"{folder.key}/"))
        return [key.rpartition("/")[2] for key in keys if key.strip("/") != folder.key]
    return []


def whole_folders(folder: S3Path) -> list[str]:
    return [key.removesuffix(f"/{_LAST}") for key in _keys(folder) if key.endswith(f"/{_LAST}")]


def exclusively(out: S3Path, change: Callable[[], Result]) -> Result:
    """Make a change, again from the start each time that another writer gets in first."""

    def attempt() -> Result:
        for key in _keys(out / ".staging"):
            if packed := read(out / ".staging" / key):
                _unpack(out, key, packed)
        return change()

    _check_conditions(out)
    return _retried(attempt)


@cache
def _check_conditions(out: S3Path) -> None:
    """Some servers take a conditional write whatever it says, and two writers then lose a version."""

    def is_refused(**condition: str) -> bool:
        try:
            _send(out / ".lock", b"", **condition)
        except Conflict:
            return True
        return False

    is_refused(IfNoneMatch="*")  # The object exists from here on.
    if not (is_refused(IfNoneMatch="*") and is_refused(IfMatch=f'"{"0" * 32}"')):
        raise UsageError(
            f"the storage of {out} ignores If-None-Match or If-Match, so two runs could overwrite each "
            "other's versions; upgrade it, or publish to a folder"
        )


def write(path: S3Path, content: bytes) -> None:
    _put(path, content)


def add_file(path: S3Path, content: bytes) -> None:
    _put(path, content, IfNoneMatch="*")


def update(path: S3Path, change: Callable[[bytes | None], bytes | None]) -> None:
    def attempt() -> None:
        old, tag = _read_tagged(path)
        if (new := change(old)) is not None:
            _put(path, new, **({"IfMatch": tag} if tag else {"IfNoneMatch": "*"}))

    _retried(attempt)


def add_folder(out: S3Path, folder: S3Path, files: Mapping[str, bytes]) -> None:
    key, packed = folder.key.removeprefix(f"{out.key}/"), io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    add_file(out / ".staging" / key, packed.getvalue())
    _unpack(out, key, packed.getvalue())
    # The place in `.staging` is free again once another writer's folder of this name is whole.
    if read(folder / _LAST) != files[_LAST]:
        raise Conflict(f"other writers keep changing {out}; run again")


def _unpack(out: S3Path, key: str, packed: bytes) -> None:
    if read(out / key / _LAST) is None:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            for name in sorted(archive.namelist(), key=lambda name: name == _LAST):
                path = out / key / name
                _retried(lambda: _add_if_absent(path, archive.read(name)))  # noqa: B023 (called at once)
    request(out, lambda storage: storage.rm_file((out / ".staging" / key).key))


def _add_if_absent(path: S3Path, content: bytes) -> None:
    try:
        add_file(path, content)
    except Conflict:
        if read(path) is None:  # The other write was still under way, and may yet fail.
            raise


def _keys(folder: S3Path) -> list[str]:
    keys = request(folder, lambda storage: storage.find(folder.key))
    return [key.removeprefix(f"{folder.key}/") for key in keys]


def _read_tagged(path: S3Path) -> tuple[bytes | None, str | None]:
    """The content and its ETag, from one request."""

    def get(storage: Any) -> tuple[bytes, str]:
        reply = storage.call_s3("get_object", **_address(path))
        return sync(storage.loop, _whole, reply["Body"]), reply["ETag"]

    with suppress(FileNotFoundError):
        return request(path, get)
    return None, None


async def _whole(body: Any) -> bytes:
    async with body:
        return await body.read()


def _put(path: S3Path, content: bytes, **condition: str) -> None:
    try:
        _send(path, content, **condition)
    except Conflict:
        # When a reply is lost the request is sent again, and then fails on what it wrote the first time.
        if read(path) != content:
            raise


def _send(path: S3Path, content: bytes, **condition: str) -> None:
    kinds = {"html": "text/html; charset=utf-8", "js": "text/javascript; charset=utf-8"}
    kind = kinds.get(path.name.rpartition(".")[2], "application/octet-stream")
    fields = _address(path) | {"Body": content, "ContentType": kind} | condition
    request(path, lambda storage: storage.call_s3("put_object", **fields))


def _address(path: S3Path) -> dict[str, Any]:
    return dict(zip(("Bucket", "Key"), path.key.split("/", 1), strict=True))


def _retried(attempt: Callable[[], Result]) -> Result:
    for tries in range(1, _TRIES):
        with suppress(Conflict):
            return attempt()
        time.sleep(random.uniform(0, 0.05 * tries))
    return attempt()
