"""The connection to S3-compatible storage, which the usual AWS variables and files configure."""

import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from prereqflow.errors import PrereqflowError, TransientError, UsageError
from prereqflow.locations import S3Path

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_LOST_RACE = ("PreconditionFailed", "ConditionalRequestConflict")
_BUSY = (408, 429, 500, 502, 503, 504)
# Seconds before each further try. These suit someone at a terminal; a run sets its own.
_waits = [1.0, 2.0]


class Conflict(TransientError):
    """Another writer changed an object first."""


def set_waits(seconds: Sequence[float]) -> None:
    """For this process's later requests."""
    _waits[:] = seconds


def request(path: S3Path, call: Callable[[Any], Result]) -> Result:
    """What `call` makes of the file system. It is called again after a fault that may pass."""

    def attempt() -> Result:
        with connected(path) as storage:
            return call(storage)

    for seconds in tuple(_waits):
        try:
            return attempt()
        except Conflict:
            raise
        except TransientError as error:
            logger.warning("%s; trying again", error)
        time.sleep(seconds)
    return attempt()


@contextmanager
def connected(path: S3Path) -> Iterator[Any]:
    """An fsspec file system. An absent object raises FileNotFoundError, and other faults name `path`."""
    try:
        import aiohttp
        from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
        from botocore.parsers import ResponseParserError
        from s3fs import S3FileSystem
    except ImportError:
        raise UsageError(f"{path} needs the s3 extra: pip install '.[s3]'") from None
    try:
        # fsspec keeps one instance for equal arguments, so the endpoint must be among them.
        endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
        yield S3FileSystem(use_listings_cache=False, endpoint_url=endpoint)
    except NoCredentialsError:
        raise UsageError(
            f"{path} needs credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        ) from None
    except (BotoCoreError, ResponseParserError, aiohttp.ClientError) as error:
        raise TransientError(
            f"cannot reach {path} ({type(error).__name__}); check AWS_ENDPOINT_URL"
        ) from None
    except OSError as error:
        if not isinstance(error.__cause__, ClientError):
            raise
        reply = error.__cause__.response
        code = reply["Error"].get("Code")
        if code in _LOST_RACE:
            raise Conflict(f"other writers keep changing {path}; run again") from None
        if code == "NoSuchBucket":
            raise UsageError(f"the bucket of {path} does not exist") from None
        if isinstance(error, FileNotFoundError):
            raise
        may_pass = reply.get("ResponseMetadata", {}).get("HTTPStatusCode") in _BUSY
        kind = TransientError if may_pass or code == "RequestTimeout" else PrereqflowError
        raise kind(f"the storage refused a request for {path} ({code})") from None
