"""Chains that no sampler of the posterior would give, however slowly it mixed."""

import numpy as np

from conjugate.arrays import Array, Values
from validation.core.findings import Finding
from validation.verdict.draws.score_test import SHORTEST_CHAIN

_SHORTEST_COPY = 10
# A chain with even a fifth of this rate of moves stays put with probability below 1e-8.
_MOVES_OF_A_LIVE_CHAIN = 100


def copied_or_stuck(draws: Values) -> Finding | None:
    """``draws`` has an array shaped (chain, draw) for each label."""
    values = np.stack(list(draws.values()), axis=-1)
    length = values.shape[1]
    seen: dict[bytes, int] = {}
    # Chains that share a seed can start apart and then merge, so compare their second halves.
    for chain, half in enumerate(values[:, length // 2 :]):
        twin = seen.setdefault(half.tobytes(), chain)
        if twin != chain and len(half) >= _SHORTEST_COPY:
            return Finding("identical chains", details={"twin": twin, "chain": chain})
    for label, moves in zip(draws, (values[:, 1:] != values[:, :-1]).sum(1).T, strict=True):
        if moves.min() == 0 and np.median(moves[moves > 0].tolist() or 0) >= _MOVES_OF_A_LIVE_CHAIN:
            return Finding("stuck", label, length, {"chain": moves.argmin()})
    return None


def looks_swapped(uniforms: Array) -> bool:
    """Many chains that are too short to judge, or more like their neighbours than their past."""
    chains, length = uniforms.shape[:2]
    if chains <= length or chains < SHORTEST_CHAIN:
        return False
    if length < SHORTEST_CHAIN:
        return True
    across, along = (np.mean(np.diff(uniforms, axis=axis) ** 2) for axis in (0, 1))
    return bool(across < 0.9 * along)
