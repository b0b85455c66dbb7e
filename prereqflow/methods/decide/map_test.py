"""The test of a whole map: whether its linked skills go together more than other pairs that lie as near.

A map of siblings can pass too, and the same map reversed scores the same.
"""

import math

from prereqflow.methods.cohort import Bools
from prereqflow.methods.decide import thresholds
from prereqflow.methods.interface import MapResult
from prereqflow.methods.students.carry_over import excess
from prereqflow.methods.study import Sample


def check_map(sample: Sample, links: Bools) -> dict[str, str | float | None]:
    """`students_needed` is how many more would show a typical map, and 0 if these would have."""
    links, students = links & ~sample.twins & (sample.cohort.students_shared > 0), sample.cohort.n_students
    z, needed = None, None
    if links.any():
        size, error = excess(sample.standings, links)
        enough = students * (thresholds.DETECTABLE * error / thresholds.TYPICAL_EXCESS) ** 2
        # Any few pairs may differ from their neighbours, however many students show it.
        shares = sample.cohort.students_shared[links] / sample.cohort.students_shared[links].sum()
        error = math.hypot(error, thresholds.TYPICAL_EXCESS * math.sqrt(shares @ shares))
        z, needed = float(size / error), max(math.ceil(enough) - students, 0)
    supported = z is not None and z > thresholds.SIGNIFICANT
    return {
        "result": (MapResult.SUPPORTED if supported else MapResult.NOT_SHOWN).value,
        "z": z,
        "links": int(links.sum()),
        "students": students,
        "students_needed": None if supported else needed,
    }
