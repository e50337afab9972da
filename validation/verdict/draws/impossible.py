"""Draws that no sampler of the posterior would give, however slowly it mixed."""

import numpy as np

from conjugate import Family
from conjugate.arrays import Values
from validation.text import wording

_SHORTEST_COPY = 10
# A chain with even a fifth of this rate of moves stays put with probability below 1e-8.
_MOVES_OF_A_LIVE_CHAIN = 100


def outside_support(draws: Values, posterior: Family) -> str | None:
    for parameter in posterior.parameters:
        values = draws[parameter.name]
        finite = np.isfinite(values)
        inside = parameter.support.contains(values) if finite.all() else finite
        bad = ~inside.reshape(*values.shape[:2], -1).all(-1)
        if bad.any():
            chain, draw = np.argwhere(bad)[0]
            rule = parameter.support.description if finite.all() else "finite"
            return (
                f"{parameter.name} must be {rule}, but is not in "
                f"{wording.counted(bad.sum(), 'draw')}; "
                f"the first is draw {draw} of chain {chain}: {values[chain, draw].tolist()!r:.80}."
            )
    return None


def copied_or_stuck(draws: Values) -> str | None:
    """``draws`` has an array shaped (chain, draw) for each label."""
    values, seen = np.stack(list(draws.values()), axis=-1), dict[bytes, int]()
    length = values.shape[1]
    # Chains that share a seed can start apart and then merge, so compare their second halves.
    for chain, half in enumerate(values[:, length // 2 :]):
        twin = seen.setdefault(half.tobytes(), chain)
        if twin != chain and len(half) >= _SHORTEST_COPY:
            return f"Chains {twin} and {chain} are identical; were they given the same seed?"
    for label, moves in zip(draws, (values[:, 1:] != values[:, :-1]).sum(1).T, strict=True):
        if moves.min() == 0 and np.median(moves[moves > 0].tolist() or 0) >= _MOVES_OF_A_LIVE_CHAIN:
            return (
                f"Chain {moves.argmin()} is stuck: {label} never moves in its {length:,} draws, "
                "but does in other chains."
            )
    return None
