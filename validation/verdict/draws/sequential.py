"""Sample and judge: a given number of draws, or more until decided, within one error budget."""

from collections.abc import Callable

from validation.core.results import Verdict
from validation.verdict.draws.judge import Judge
from validation.verdict.draws.result import DrawsCheck, Standard
from validation.verdict.draws.score_test import SHORTEST_CHAIN

#: The draws double from one look to the next.
LOOKS = 6
_LONGEST_STRETCH = 40_000


def sample_and_judge(
    extend: Callable[[int], None], judge: Judge, standard: Standard, chains: int, draws: int | None
) -> DrawsCheck:
    """``extend(count)`` adds that many draws of each chain to ``judge``."""
    if draws is not None:
        extend(draws)
        return judge.decide(standard)
    # 20,000 in all at a tolerance of 0.05, which a good sampler can pass on.
    first_look = max(round(50 / standard.tolerance**2 / chains), 5 * SHORTEST_CHAIN)
    for look in range(LOOKS):
        wanted = first_look * 2**look
        while judge.length < wanted:
            extend(min(wanted - judge.length, _LONGEST_STRETCH))
        check = judge.decide(standard.shared_among(LOOKS))
        if check.verdict is not Verdict.INCONCLUSIVE or check.draws_needed is None:
            break
    return check
