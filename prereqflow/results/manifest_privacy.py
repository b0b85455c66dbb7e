"""The manifest as it may be published: with no figure on scores, and no count of one student's mistakes."""

import random
from itertools import count

from prereqflow.digests import value_digest
from prereqflow.results.manifest import Counts, Input, Manifest

# A smaller input may be one student's, and few enough outcomes to try against its digest.
_LEAST_ROWS_LISTED = 1000
# A count that may hold retries moves in steps of at least this many students' rows.
_STUDENTS_A_STEP = 4


def blur_manifest(manifest: Manifest) -> Manifest:
    counts, inputs = manifest.counts, manifest.inputs
    # A wrong answer may be tried again, so every row beyond one a response may stand for a mistake.
    has_retries = counts.rows_used > counts.responses or any("attempt" in why for why in counts.rows_left_out)
    if has_retries:
        # The checks' own figures are never published, so the seed cannot be guessed.
        counts = _coarse(counts, random.Random(value_digest(counts, manifest.checks)))
    if inputs[1:] and (has_retries or min(item.rows for item in inputs) < _LEAST_ROWS_LISTED):
        formats, digests = sorted({item.format for item in inputs}), sorted(item.sha256 for item in inputs)
        inputs = [Input(format=", ".join(formats), sha256=value_digest(digests), rows=0, files=len(inputs))]
    return manifest.model_copy(
        update={
            "counts": counts,
            "inputs": inputs
            if inputs[1:]
            else [item.model_copy(update={"rows": counts.rows}) for item in inputs],
            "checks": [
                check if check.suite == "size" else check.model_copy(update={"observed": None})
                for check in manifest.checks
            ],
        }
    )


def _coarse(counts: Counts, rng: random.Random) -> Counts:
    """Each part is rounded, and the totals are sums of the rounded parts, so no subtraction undoes it."""

    def rounded(rows: int) -> int:
        # Rounding does not average away, and the noise hides which row crossed a step.
        least = _STUDENTS_A_STEP * (1 + rows / counts.students)
        step = next(size for power in count() for lead in (1, 2, 5) if (size := lead * 10**power) >= least)
        return step * max(0, round(rows / step + rng.gauss(0, 0.1 + 1 / step)))

    used = counts.responses + (rounded(beyond) if (beyond := counts.rows_used - counts.responses) else 0)
    left_out = {why: max(1, rounded(rows)) for why, rows in counts.rows_left_out.items()}
    # The last reasons leave out whole steps, and those before them rows that never were steps.
    steps, unused = used, counts.steps - counts.rows_used
    for why in reversed(left_out):
        steps += left_out[why] if unused > 0 else 0
        unused -= counts.rows_left_out[why]
    return counts.model_copy(
        update={
            "rows": used + sum(left_out.values()),
            "rows_used": used,
            "rows_left_out": left_out,
            "rows_outside_terms": {
                why: max(1, rounded(rows)) for why, rows in counts.rows_outside_terms.items()
            },
            "steps": steps,
        }
    )
