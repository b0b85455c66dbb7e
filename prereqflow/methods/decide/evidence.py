"""What the gate test and carry-over, together, make of each pair in some students."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from prereqflow.methods.cohort import Bools, Floats
from prereqflow.methods.dag import add_acyclic, reduction
from prereqflow.methods.decide import thresholds
from prereqflow.methods.decide.calibration import chance_of_gate, chance_order_is_right, gate_terms
from prereqflow.methods.decide.links import find_links
from prereqflow.methods.gates.blocks import Block, GateTest, search_blocks
from prereqflow.methods.gates.network import Network
from prereqflow.methods.study import Sample


@dataclass(frozen=True)
class Weighed:
    """In each K x K array, `[a, b]` speaks of a as a direct prerequisite of b."""

    blocks: list[Block]
    gate: Floats  # the chance, by the gate test
    carry_over: Floats  # and by carry-over
    gated: Bools  # likely by the gate test
    carried: Bools  # likely by carry-over
    strong: Bools
    by_scores: Bools  # whether scores, and not the order of work, give the direction

    @property
    def chance(self) -> Floats:
        """The two tests read the same responses, so their chances do not add up."""
        return np.maximum(self.gate, self.carry_over)

    def edges(self, allowed: Bools, required: Bools) -> Bools:
        return add_acyclic(
            required, (self.gated | self.carried) & allowed, self.chance + self.strong, reduced=True
        )


def weigh(sample: Sample, *, with_carry_over: bool) -> Weighed:
    """Each twin gets its group's gates, never as strong: they may hold for only one."""
    merged, group = sample.merged
    blocks, shape = list(search_blocks(sample)), (merged.n_skills, merged.n_skills)
    (fit, gate), (gated, strong, by_scores) = np.zeros((2, *shape)), np.zeros((3, *shape), dtype=bool)
    for block in blocks:
        if block.test:
            square = np.ix_(block.skills, block.skills)
            fit[square] = block.fit
            gate[square], gated[square], strong[square], by_scores[square] = _gates(block, block.test)
    fit, gate = fit[spread := np.ix_(group, group)], gate[spread]
    gated, strong, by_scores = gated[spread], strong[spread], by_scores[spread]
    alone, carry_over = sample.twins.sum(axis=0) == 1, np.zeros_like(gate)

    if with_carry_over and sample.route:
        testable = ~sample.constraints.untestable & (
            sample.carry_over.students >= sample.settings.min_shared_students
        )
        links = find_links(sample.carry_over, sample.route, testable)
        direction = np.where(
            links.one_order_only, thresholds.MOST_CONFIDENCE, chance_order_is_right(sample.route.first)
        )
        # Two all-or-nothing skills that need a third go together as if one carried over to the other.
        carry_over = links.chance * direction * np.where(gated, 1, 1 - fit)
        carry_over = np.where(links.own_evidence, carry_over, carry_over.clip(max=thresholds.MOST_FOR_A_LEAD))
        by_scores |= links.one_order_only
    carried = carry_over > thresholds.LEAST_CONFIDENCE
    return Weighed(blocks, gate, carry_over, gated, carried, strong & np.outer(alone, alone), by_scores)


def lead_over_topics(test: GateTest, network: Network) -> Floats:
    """By student of the network, the gate model's log-likelihood less that of ability and topics alone."""
    return network.log_likelihoods - test.topics.log_likelihoods(network.said)[0]


def _gates(block: Block, test: GateTest) -> tuple[Floats, Bools, Bools, Bools]:
    network, found = test.network, test.found
    # An edge that is not published stays in the reduction, so that none stands in for it.
    edges = reduction(network.gates.edges)
    chance = thresholds.MOST_CONFIDENCE * block.fit * chance_of_gate(gate_terms(found.need, test.effective))
    chance *= expit(found.direction) * np.isfinite(found.need)
    edges &= chance > thresholds.LEAST_CONFIDENCE

    shown = found.direction - test.order_odds > thresholds.DECISIVE
    strong = edges & shown & (found.need > thresholds.DECISIVE)
    strong &= test.effective >= thresholds.LEAST_EFFECTIVE_STUDENTS
    strong &= (
        strong.any()
        and block.is_all_or_nothing
        and found.converged
        and network.gates.leak <= thresholds.MOST_STRONG_LEAK
        and lead_over_topics(test, network).sum() > thresholds.DECISIVE
    )
    return chance, edges, strong, edges & (shown | (test.order_odds <= 0))
