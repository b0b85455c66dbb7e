"""The default method: the gate test where its model fits, and carry-over where the log has an order."""

from functools import partial
from typing import TYPE_CHECKING

from prereqflow.methods.interface import Claims, Evidence, Method

if TYPE_CHECKING:
    from prereqflow.methods.study import Study


def _search(study: "Study", *, with_carry_over: bool) -> Claims:
    from prereqflow.methods.decide.claims import claim  # Its loops take long to load.

    return claim(study, with_carry_over=with_carry_over)


_GATES = {
    Evidence.STRONG: (
        "Students rarely have the later skill without the earlier one, "
        "and neither general ability nor a shared topic explains it."
    ),
    Evidence.SUGGESTIVE: (
        "Students seldom have the later skill without the earlier one, "
        "but that could be only because it is harder, or shares a topic."
    ),
}
_CARRY_OVER = (
    "Students who did badly on the earlier skill went on to do badly on the later one, "
    "more than their other work would suggest."
)
METHOD = Method(partial(_search, with_carry_over=True), {**_GATES, Evidence.SUPPORTED: _CARRY_OVER})
GATES_ALONE = Method(partial(_search, with_carry_over=False), _GATES)
