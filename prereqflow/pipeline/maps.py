"""A course's map, from the rows that were read to the links among one log's skills."""

from collections.abc import Collection
from typing import Any

import pandas as pd

from prereqflow.results.course_map import CourseMap
from prereqflow.sources.map_matching import match_map

MapRows = list[dict[str, Any]]  # of `read_edges`, as plain data for a job and its cache key


def course_map(rows: MapRows, skills: Collection[str]) -> CourseMap | None:
    if not rows:
        return None
    matched = match_map(pd.DataFrame(rows), skills)
    return CourseMap(matched.links, matched.acyclic, matched.left_out, matched.messages)
