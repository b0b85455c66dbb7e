"""The default method's claims on all students, with their check, and what the log could have shown."""

import numpy as np

from prereqflow.methods.cohort import Floats
from prereqflow.methods.decide import thresholds
from prereqflow.methods.decide.check import Trial, check
from prereqflow.methods.decide.evidence import weigh
from prereqflow.methods.gates.blocks import Block
from prereqflow.methods.interface import CheckResult, Claims, Evidence
from prereqflow.methods.students import summary
from prereqflow.methods.study import Study

_GATES_ALONE = (
    'The method "mastery" leaves out carry-over, which the default would read from this ordered log. '
    'If `init` wrote method = "mastery" in your settings, delete that line.'
)


def claim(study: Study, *, with_carry_over: bool) -> Claims:
    searched, given = weigh(study.searched, with_carry_over=with_carry_over), study.searched.constraints
    tried = searched.edges(~given.forbidden & ~given.untestable, given.required) & ~given.required
    figures = check(study, Trial(tried, tried & ~searched.gated, searched.blocks))
    study.release_samples()

    found, scores, (_, group) = weigh(study, with_carry_over=with_carry_over), study.scores, study.merged
    carries = with_carry_over and study.route is not None
    mastery, without = scores.passed, np.full(found.gate.shape, np.nan)
    judged = np.zeros_like(found.gated)
    reliability = summary.reliability(study.standings) if carries else study.recovered.copy()
    for block in found.blocks:
        if block.test:
            members = np.isin(group, block.skills)
            judged[np.ix_(members, members)] = block.is_all_or_nothing
            place = np.searchsorted(block.skills, group).clip(max=len(block.skills) - 1)
            has = block.test.network.has()[place].astype(float)
            mastery = scores.estimated(mastery, block.test.students, members, has.T)
            without[np.ix_(members, members)] = _without(block)[np.ix_(place[members], place[members])]
            reliability[members] = study.recovered[members]

    effective = scores.students_shared * np.outer(reliability, reliability)
    judged &= effective >= thresholds.LEAST_EFFECTIVE_STUDENTS
    if carries:
        judged |= study.carry_over.error * thresholds.DETECTABLE <= thresholds.TYPICAL_CARRY_OVER
    strong = found.strong & (figures["result"] != CheckResult.FAILED)
    return Claims(
        edges=found.gated | found.carried,
        strength=found.chance + strong,
        mastery=mastery,
        reliability=reliability,
        without=without,
        chance=found.chance,
        grades={Evidence.STRONG: strong, Evidence.SUPPORTED: found.carried & ~strong},
        by_order=~found.by_scores,
        judged=judged | judged.T,
        check=figures,
        converged=all(block.test.found.converged for block in found.blocks if block.test),
        diagnostics={"blocks": [_diagnostics(block) for block in found.blocks]},
        warnings=(_GATES_ALONE,) if study.route and not with_carry_over else (),
    )


def _without(block: Block) -> Floats:
    """[a, b]: of those who have b, the share who lack a. Beyond their answers, only an edge ties the two."""
    assert block.test
    network = block.test.network
    beliefs = np.array([network.belief(skill) for skill in range(len(block.skills))])
    weighted = (beliefs * network.ability).reshape(len(beliefs), -1)
    lacking = (1 - beliefs.reshape(len(beliefs), -1)) @ weighted.T
    for (a, b), forward in network.forward.items():
        lacking[a, b] = network.mean(
            beliefs[b] * (1 - forward) * network.gates.leak * network.ready(b) / network.chance[b]
        ).sum()
    return (lacking * (1 - np.eye(len(beliefs))) / weighted.sum(axis=1).clip(1)).clip(0, 1).astype(float)


def _diagnostics(block: Block) -> dict[str, float]:
    figures = {"skills": len(block.skills), "by_degrees": block.by_degrees, "fits": block.is_all_or_nothing}
    if test := block.test:
        figures |= {
            "students": len(test.students),
            "leak": test.network.gates.leak,
            "converged": test.found.converged,
        }
    return figures
