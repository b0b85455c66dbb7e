"""Refit the confidence of edges: `python -m benchmarks.calibrate`.

Gates are fitted on simulated courses, and how often order is right on the maps of ASSISTments.
"""

import argparse
import json
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from threadpoolctl import threadpool_limits

from benchmarks.graphs import cohort_of
from benchmarks.real_logs import PUBLIC_DATA, read_log
from prereqflow.methods.cohort import Bools, Floats, make_cohort
from prereqflow.methods.dag import closure, reduction
from prereqflow.methods.decide.calibration import COEFFICIENTS, gate_terms
from prereqflow.methods.decide.constraints import edge_mask
from prereqflow.methods.gates.blocks import search_blocks
from prereqflow.methods.study import Sample
from prereqflow.settings.methods import SearchSettings
from prereqflow.simulate import FAMILIES, simulate

_STUDENTS, _LEAKS = (438, 200, 100, 60), (0.05, 0.15, 0.3)
_RIDGE = 0.1


def courses(seeds: int) -> list[dict[str, Any]]:
    """Most are small. No seed is the benchmark's."""
    return [
        {"family": family, "seed": 100 + n, "students": _STUDENTS[n % 4], "leak": _LEAKS[n % 3]}
        for family in FAMILIES
        for n in range(seeds)
    ]


def gate_rows(course: dict[str, Any]) -> Floats:
    """A row for each edge found: whether a path links its skills, its weight, and the terms."""
    responses, q_matrix, reference = simulate(**course)
    sample = Sample(
        make_cohort(responses, q_matrix, responses if course["seed"] % 8 < 4 else None), SearchSettings()
    )
    true, rows = _paths(reference, sample), [np.empty((0, 5))]
    for block in search_blocks(sample):
        if block.test:
            edges, linked = (
                reduction(block.test.network.gates.edges),
                (true | true.T)[np.ix_(*[block.skills] * 2)],
            )
            terms = gate_terms(block.test.found.need, block.test.effective)[edges]
            rows.append(np.column_stack([linked[edges], np.full(len(terms), block.fit), terms]))
    return np.concatenate(rows)


def fit_gates(rows: Floats) -> Floats:
    true, weight, terms = rows[:, 0], rows[:, 1], rows[:, 2:]

    def loss(coefficients: Floats) -> float:
        return _RIDGE * coefficients @ coefficients - weight @ log_expit(
            (2 * true - 1) * (terms @ coefficients)
        )

    coefficients = minimize(loss, np.zeros(terms.shape[1])).x
    fitted = pd.DataFrame({"confidence": expit(terms @ coefficients), "true": true})
    bands = fitted.groupby(pd.cut(fitted["confidence"], [0, 0.25, 0.5, 0.7, 0.9, 1]), observed=True)
    print(bands.mean().assign(edges=bands.size()).round(2), end="\n\n")
    return coefficients


def fit_order(folder: Path) -> Floats:
    """Least squares through (1/2, 1/2), on the links of every map of the log."""
    sample = Sample(cohort_of(*read_log(folder)), SearchSettings())
    assert sample.route
    met = sample.route.in_order + sample.route.in_order.T >= sample.settings.min_shared_students
    maps = (pd.read_csv(path).itertuples(index=False) for path in sorted(folder.glob("map_*.csv")))
    lead = (
        np.concatenate([sample.route.first[edge_mask(list(x), sample.cohort.skills) & met] for x in maps])
        - 0.5
    )
    return np.array([lead.sum() / 2 / (lead @ lead)])


def _paths(reference: pd.DataFrame, sample: Sample) -> Bools:
    return closure(edge_mask(list(reference.itertuples(index=False)), sample.cohort.skills))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calibrate", description=__doc__)
    parser.add_argument("--seeds", type=int, default=16, help="courses a family (default: 16)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="processes (default: one a core)")
    parser.add_argument("--data", type=Path, default=PUBLIC_DATA, help="the folder of public data sets")
    args = parser.parse_args()
    with ProcessPoolExecutor(args.jobs, initializer=threadpool_limits, initargs=(1,)) as pool:
        rows = np.concatenate(list(pool.map(gate_rows, courses(args.seeds))))
    fitted = {"gate": fit_gates(rows), "order": fit_order(args.data / "assist09")}
    coefficients = {
        test: dict(zip(names, fitted[test].round(2).tolist(), strict=True))
        for test, names in json.loads(COEFFICIENTS.read_bytes()).items()
    }
    COEFFICIENTS.write_text(json.dumps(coefficients, indent=2) + "\n")


if __name__ == "__main__":
    main()
