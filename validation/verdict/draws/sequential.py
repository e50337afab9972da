"""Draw more until the verdict is decided, within a cap and one error budget."""

from collections.abc import Callable

from validation.core.results import Verdict
from validation.verdict.draws.decision import SHORTEST_CHAIN, Decision, Standard
from validation.verdict.draws.judge import Judge

#: The draws double from one look to the next.
LOOKS = 6
_LONGEST_STRETCH = 40_000


def first_look(tolerance: float, chains: int) -> int:
    """Draws a chain: 20,000 in all at a tolerance of 0.05, which a good sampler can pass on."""
    return max(round(50 / tolerance**2 / chains), 5 * SHORTEST_CHAIN)


def draw_until_decided(
    extend: Callable[[int], None], judge: Judge, standard: Standard, chains: int
) -> Decision:
    """``extend(count)`` adds that many draws of each chain to ``judge``."""
    for look in range(LOOKS):
        wanted = first_look(standard.tolerance, chains) * 2**look
        while judge.length < wanted:
            extend(min(wanted - judge.length, _LONGEST_STRETCH))
        decision = judge.decide(standard.shared_among(LOOKS))
        if decision.verdict is not Verdict.INCONCLUSIVE or decision.draws_needed is None:
            break
    return decision
