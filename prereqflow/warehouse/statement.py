"""A user's query with its bound parameters, and what all drivers share."""

import re
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import pyarrow as pa

from prereqflow.errors import UsageError

Batches = Generator[pa.RecordBatch, None, None]

BATCH_ROWS = 100_000

# Strings, quoted names, comments and casts are matched first, so that a `:term` in them stays as it is.
_TOKEN = re.compile(
    r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\$\$.*?\$\$|::|:(?P<parameter>course|term)\b|(?P<end>;)""",
    re.DOTALL,
)


@dataclass(frozen=True)
class Statement:
    """`pieces` alternates SQL and the names of parameters."""

    pieces: tuple[str, ...]
    values: dict[str, str]

    @classmethod
    def parse(cls, query: str, settings: Mapping[str, str | None]) -> Self:
        pieces, values, start, end = [], {}, 0, len(query)
        for token in _TOKEN.finditer(query):
            if token["end"]:
                end = token.start()
                break
            if name := token["parameter"]:
                if not (value := settings[name]):
                    raise UsageError(f"the query uses :{name}, but its source sets no {name}")
                pieces += [query[start : token.start()], name]
                values[name], start = value, token.end()
        # A second statement could follow a `commit` that ends the read-only transaction.
        if re.sub(r"--[^\n]*|/\*.*?\*/|[;\s]", "", query[end:], flags=re.DOTALL):
            raise UsageError("the query holds several statements; give one select")
        return cls((*pieces, query[start:end]), values)

    def text(self, placeholder: Callable[[str], str], escape: Callable[[str], str] = str) -> str:
        """The query in a driver's own spelling of parameters."""
        return "".join(placeholder(piece) if i % 2 else escape(piece) for i, piece in enumerate(self.pieces))


def as_text(names: Iterable[str], rows: Sequence[Sequence[object]]) -> pa.RecordBatch:
    """Rows of Python values as text, since a driver's types may change from one row to the next."""
    columns = [
        pa.array(map(_text, column), pa.string(), size=len(rows)) for column in zip(*rows, strict=True)
    ]
    return pa.record_batch(columns, names=list(names))


def _text(value: object) -> str | None:
    match value:
        case None | str():
            return value
        case bytes() | memoryview():
            return value.hex()
        case list():
            return "~~".join(str(item) for item in value if item is not None)
        case float() if value.is_integer():
            return str(int(value))
    return str(value)


def missing_extra(extra: str) -> UsageError:
    return UsageError(f"this database needs a driver; install it with: pip install 'prereqflow[{extra}]'")
