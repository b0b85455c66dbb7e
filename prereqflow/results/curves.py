"""Each skill's fitted learning curve and flag. Both come from figures that already have their noise."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from prereqflow.methods.decide import thresholds
from prereqflow.results.graph import Graph, SkillFlag


def complete_curves(graph: Graph) -> Graph:
    """A fitted curve is of all who began the skill, had none stopped. So it opens at their first error."""
    if graph.curves.empty:
        return graph
    skills, curves = graph.skills.set_index("skill"), graph.curves
    first = curves[curves["opportunity"] == 1].set_index("skill").reindex(skills.index)
    students = first["students"].astype(float).clip(1)
    start = (first["error_rate"] * students + 0.5) / (students + 1)

    # Students differ, so a class's curve is flatter than each student's own.
    variance = skills["ability_loading"] ** 2 + skills["standing_deviation"] ** 2
    variance += graph.diagnostics["form"]["covariance"]["0"] or 0
    slope = skills["learning_rate"] / np.sqrt(1 + np.pi / 8 * variance)
    fitted = expit(
        curves["skill"].map(logit(start)) - curves["skill"].map(slope) * np.log2(curves["opportunity"])
    )

    few = thresholds.FEW_FIRST_ERRORS
    is_known = first["error_rate"] + thresholds.SIGNIFICANT * np.sqrt(few * (1 - few) / students) < few
    most_gain = skills["learning_rate"] + thresholds.SIGNIFICANT * skills["learning_rate_error"]
    flag = pd.Series(None, skills.index, graph.skills["flag"].dtype)
    flag[most_gain < thresholds.USEFUL_LEARNING] = SkillFlag.NO_GAIN.value
    flag[is_known] = SkillFlag.KNOWN.value
    return replace(
        graph,
        curves=curves.assign(fitted=fitted.round(3)),
        skills=graph.skills.assign(flag=flag.where(flag.notna(), None).array),
    )
