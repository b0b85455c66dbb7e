"""The check: edges that were found without some students must beat, in them, the dullest other accounts."""

from dataclasses import dataclass, replace

import numpy as np

from prereqflow.methods.cohort import Bools, Floats
from prereqflow.methods.dag import best_paths
from prereqflow.methods.decide import thresholds
from prereqflow.methods.decide.evidence import lead_over_topics
from prereqflow.methods.gates.blocks import Block, staying
from prereqflow.methods.gates.network import Network
from prereqflow.methods.gates.responses import Responses
from prereqflow.methods.gates.search import leads
from prereqflow.methods.interface import CheckResult, Doubt
from prereqflow.methods.students.carry_over import Estimates, association, carry_over, excess
from prereqflow.methods.students.forecast import first_attempt_losses
from prereqflow.methods.students.model import Standings, apply_model
from prereqflow.methods.students.records import make_records
from prereqflow.methods.study import Sample, Study

_SETTLING_STEPS = 8
Figures = dict[str, str | float | None]


@dataclass(frozen=True)
class Trial:
    """What a method finds without the held-out students."""

    edges: Bools
    carried: Bools  # those of them that rest on carry-over alone
    blocks: list[Block]  # the gate tests behind the others


@dataclass(frozen=True)
class _Test:
    doubt: Doubt
    won: bool
    lost: bool


def check(study: Study, trial: Trial) -> Figures:
    """It passes if the edges win every test, and fails if they lose one."""
    counts: Figures = {"students": int(study.cohort.held_out.sum()), "edges": int(trial.edges.sum())}
    if not trial.edges.any():
        return {"result": CheckResult.NOTHING.value, **counts, "edges_held": 0}
    searched, held_out, (_, group) = study.searched, study.held_out, study.merged
    standings = apply_model(searched.standings.model, make_records(held_out.cohort, held_out.episodes))
    tests = _carry_over_tests(searched, standings, trial.carried) if trial.carried.any() else []
    gated = np.isin(np.arange(group.max() + 1), group[(trial.edges & ~trial.carried).any(axis=0)])
    if by_student := [_gate_leads(study, block) for block in trial.blocks if gated[block.skills].any()]:
        tests += map(_likelihood_test, Doubt, np.hstack(by_student))

    lost, unsettled = [test for test in tests if test.lost], [test for test in tests if not test.won]
    result = CheckResult.FAILED if lost else CheckResult.INCONCLUSIVE if unsettled else CheckResult.PASSED
    return {
        "result": result.value,
        "doubt": (lost or unsettled)[0].doubt.value if unsettled else None,
        **counts,
        "edges_held": int((association(standings).correlation[trial.edges] > 0).sum()),
        **first_attempt_losses(standings, trial.edges, association(searched.standings)),
    }


def _carry_over_tests(searched: Sample, held_out: Standings, edges: Bools) -> list[_Test]:
    (size, error), claimed = excess(held_out, edges), excess(searched.standings, edges)[0]
    margin, fading = (
        thresholds.SIGNIFICANT * error,
        _fading(carry_over(held_out), edges * searched.carry_over.correlation),
    )
    shrunk = size <= margin and size + margin < thresholds.HELD_OUT_SHARE * claimed
    return [
        _Test(Doubt.NEIGHBOURS, size > margin, shrunk),
        _Test(Doubt.TOPIC, fading > thresholds.SIGNIFICANT, fading < -thresholds.SIGNIFICANT),
    ]


def _likelihood_test(doubt: Doubt, lead: Floats) -> _Test:
    """Were the rival true, held-out odds of 20 to 1 against it would come 1 time in 20 at most.

    The gate model is approximate, so it loses only by more than the students' scatter: Vuong's test.
    """
    error = np.sqrt(len(lead) * lead.var() + 1)
    return _Test(doubt, lead.sum() > thresholds.DECISIVE, lead.sum() < -thresholds.SIGNIFICANT * error)


def _fading(estimates: Estimates, sizes: Floats) -> float:
    """By how many errors the edges lead the pairs two and three edges apart, which a topic holds as close.

    A weak edge may cross from one topic to another, so each path counts by the square of its weakest.
    """
    steps = (sizes > 0).astype(np.float32)
    two, weakest = steps @ steps, best_paths(sizes.clip(0), np.minimum) ** 2
    means, variance = [], 0.0
    for pairs in (steps > 0, two + two @ steps > 0):
        variances = estimates.error[pairs] ** 2 + thresholds.MISFIT**2
        if not len(variances):
            return 0.0
        weight = weakest[pairs] / variances / np.sum(weakest[pairs] / variances)
        means.append(weight @ estimates.correlation[pairs])
        variance += float(weight**2 @ variances)
    return float((means[0] - means[1]) / np.sqrt(variance))


def _gate_leads(study: Study, block: Block) -> Floats:
    """(3, students): the gates' lead in log-likelihood over each `Doubt`."""
    assert block.test
    test, merged = block.test, study.held_out.merged[0]
    wanted = np.isin(np.arange(merged.n_skills), block.skills)
    cohort = merged.part(staying(merged, wanted), wanted)[0]
    network = Network(Responses(cohort, test.network.responses.rates), test.network.gates).settle(
        _SETTLING_STEPS
    )
    # Without prices, so that the order of work has no say.
    others, reverse = leads(network, replace(test.rules, prices=np.zeros_like(test.rules.prices)))
    return np.array([others, lead_over_topics(test, network), reverse])
