"""For each pair of skills, how often students met one before the other."""

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from prereqflow import db
from prereqflow.settings.operations import MOST_SKILLS


def teaching_order(connection: DuckDBPyConnection, skills: list[str]) -> pa.Table:
    """One row per pair that some student met at different moments; `students` is how many did.

    `skills` are those of `needs`, sorted. The pairs are counted in NumPy, which is far quicker
    than a self-join.
    """
    # No graph is built on more skills than this, and their pairs would take long to count.
    if len(skills) > MOST_SKILLS:
        skills = []
    names = pa.array(skills, pa.string())
    earlier = np.zeros((len(skills), len(skills)), dtype=np.int64)
    if skills:
        met = connection.execute(db.query("matrix/first_meetings")).fetchnumpy()
        # Rank 0, for a skill that was not met, is later than none.
        ranks = np.zeros((np.max(met["student_id"], initial=0) + 1, len(skills)), dtype=np.int16)
        ranks[met["student_id"], met["skill_id"]] = met["rank"]
        for a in range(len(skills)):
            students = ranks[ranks[:, a] > 0]
            earlier[a] = np.count_nonzero(students > students[:, [a]], axis=0)
    both = earlier + earlier.T
    first, second = np.nonzero(np.triu(both))
    return pa.table(
        {
            "skill_a": names.take(first),
            "skill_b": names.take(second),
            "students": both[first, second],
            "a_first_share": earlier[first, second] / both[first, second],
        }
    )
