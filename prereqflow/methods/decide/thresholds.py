"""Every threshold that decides a verdict, with its reason. The fitted ones are in `calibration.json`."""

from typing import Any

# Tests
SIGNIFICANT = 1.64  # standard errors: a one-sided test at 5%
DETECTABLE = 2.5  # standard errors at which that test has 80% power
INTERVAL = 1.96  # standard errors each way: 95%
FALSE_DISCOVERIES = 0.1  # the expected share of a map's confirmed links that carry nothing over
CONFIRMING = 0.8  # the chance of each, so that sure links make no room for toss-ups: Efron's convention
HELD_OUT_SHARE = 0.5  # of its size that an edge, picked for looking good, must keep in held-out students

# Edges
LEAST_CONFIDENCE = 0.5  # an edge is likelier true than not
FIRM_CONFIDENCE = 0.7  # for an edge to make a bottleneck, so that none rests on a near toss-up
MOST_CONFIDENCE = 0.99  # no evidence rules out a cause that the models lack
MOST_FOR_A_LEAD = 0.45  # a pair that something bars from being an edge stays below every edge

# The route. Both were chosen with Junyi's map in view.
LEAST_INFLOW = 0.1  # of a skill's students, that its lead-in brings; with fewer, students start there
CLOSE_SECOND = 0.7  # of the best lead-in's score, for a further one
CLEAR_ORDER = 0.6  # of students, from which they are said to have met a pair one way round, and not both

# Carry-over
TYPICAL_CARRY_OVER = 0.15  # the mean of the links of Junyi's map, and so the size that a test must not miss
TYPICAL_EXCESS = 0.1  # by which the links of the public logs' maps lead other pairs that lie as near
MISFIT = 0.02  # the model is never exact, so no correlation is known better than this
LARGEST_ERROR = 1 / 3  # with more, three errors span every correlation, and none is published
NO_CARRY_OVER_AT_ALL = 0.5  # the prior chance of that in a course: even
MOST_PRIOR = 0.85  # for one pair, however plain the order: the share of Junyi's route that is on its map
OWN_EVIDENCE = 0.75  # standard errors, so that neither an edge nor a confirmed link rests on its prior alone
EACH_WAY = 0.2  # of students in each order, for the two orders to be compared
ORDERS_APART = 3.0  # standard errors between them, since every such pair is tried

# Gates
# The share of what can be predicted of a response that having a skill or not leaves out. Simulated skills
# stay under the first if they are all or nothing, and under the second if they are learned along the way.
# Continuous skills and the public logs pass the third.
ALL_OR_NOTHING, LEARNED_ON_THE_WAY, BY_DEGREES = 0.1, 0.2, 0.3
PRICE_A_STUDENT = 0.002  # nats an edge: a slight misfit gains in proportion to the cohort
ORDER_MISLEADS = 0.05  # the prior chance that a prerequisite which everyone met later is still one
DECISIVE = 3.0  # nats, or odds of 20 to 1: for a strong edge, a direction from scores, and the check
MOST_STRONG_LEAK = 0.25  # with more, a skill is not "rarely" had without its prerequisite
UNSETTLED_SHARE = 0.1  # of skills with a decisively better move left, past which a search has not converged
TOLERATED_WITHOUT = 0.2  # of b's students may lack a where b needs a, since noise adds to the leak
MOST_RELATIVE_LACK = 2 / 3  # of the whole cohort's lack of a, that b's students may have there
CONTRADICTING = 3.0  # standard errors beyond the first, since every link of a map is tried

# Skills and pairs
LEAST_RELIABILITY = 0.4  # for a skill to be told in each student
# Students times both reliabilities. With fewer, the gate test misses most planted edges.
LEAST_EFFECTIVE_STUDENTS = 50
RELATED, RELATED_ERRORS = 0.3, 3.0  # a medium correlation, and its standard errors, since every pair is tried
WEAK = 2 / 3  # a student is weak in a skill who would get a smaller share of its exercises right
MEAN_NOISE = 2.5  # over its students: the standard deviation of the noise on a published mean

# Learning curves
USEFUL_LEARNING = 0.15  # log-odds a doubling; with less, eight opportunities add about ten points at most
HARDER_LATER = 0.35  # log-odds a doubling: exercises in a set order may harden as fast as students learn
LARGEST_LEARNING_ERROR = 0.5  # with more, no gain and a large one look alike, and no rate is published
FEW_FIRST_ERRORS = 0.15  # little more than the slips of students who have the skill


def shows_none(correlation: Any, error: Any) -> Any:
    """Whether a typical link's carry-over would probably have shown, and is ruled out. Also of arrays."""
    return (correlation + SIGNIFICANT * error <= TYPICAL_CARRY_OVER) & (
        DETECTABLE * error <= TYPICAL_CARRY_OVER
    )


# Exercises and their tags
WRONG_KEY = 2.0  # standard errors of discrimination below 0, which is itself far below a sound exercise
LARGEST_DISCRIMINATION_ERROR = 0.5  # with more, a typical exercise's key, reversed, would probably be missed
MISTAGGED = 0.75  # the chance from which tags are called wrong, so that nine flags in ten are right
# The share of exercises that are mistagged is learned. No course is flawless, and past the upper bound it is
# the skills that are wrong.
MISTAGGED_BOUNDS = 0.01, 0.2
STRAY_TAGS = 0.2  # their share when windows are weighed; with less, the widest would explain mistakes away
FAIR_CHANCE = 0.5  # of flagging a wrong tag, from which tags that were not flagged are said to fit
LEAST_TO_JUDGE = 20  # students; the work around an exercise with fewer may be one teacher's whim
MOST_TO_JUDGE = 200  # students' worth; more would sharpen the model's misfit faster than its evidence
TELLING_TAGS = 0.002  # nats a response beyond ability; with less, that many students give under half a nat
GATES_PREDICT_BETTER = 0.01  # of the log loss; a second rate for each exercise gains about a tenth of that

# Skills to merge, and whole Q-matrices
TO_MERGE = 0.1  # the prior share of skills that are half of another
MIXED = 0.15  # of their neighbours that two mixed skills are to each other; random halves would be up to 0.5
MODELS_APART = 2.0  # standard errors between two Q-matrices: a two-sided test at 5%
