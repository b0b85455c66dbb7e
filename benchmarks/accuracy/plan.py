"""What every section of the benchmark is given, and how it prints."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

Record = dict[str, Any]
ABSENT = "The public data sets are absent; give their folder with --data."


@dataclass(frozen=True)
class Plan:
    seeds: range
    data: Path
    pool: Executor
    methods: Sequence[str]  # of those that are compared, the ones to run
    limit: float  # CPU seconds for one of them on one input
    scored: list[pd.DataFrame] = field(
        default_factory=list
    )  # the default method, on courses with a known graph

    def some_seeds(self, one_in: int) -> range:
        """For the sections that run each course many times or at great size."""
        return self.seeds[: max(1, len(self.seeds) // one_in)]

    def more_seeds(self, times: int) -> range:
        """For the measures that are shares of samples."""
        return range(self.seeds.start, self.seeds.start + times * len(self.seeds))

    def run(self, trial: Callable[..., list[Record]], *choices: Iterable[Any]) -> pd.DataFrame:
        """The records of `trial` on every combination of the choices."""
        results = self.pool.map(trial, *zip(*product(*choices), strict=True))
        return pd.DataFrame([record for records in results for record in records])


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([_cell(value) for value in row] for row in rows)]
    return f"{title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if pd.isna(value) else f"{value:.2f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
