"""How often calibration passes right models and catches wrong ones.

``python -m benchmarks.sbc_errors`` prints a Markdown table. Every run has 1,000 replicates, the
default settings unless its line says otherwise, and a seed of its own.
"""

from collections import Counter
from itertools import count

import numpy as np

from benchmarks.sbc_models import as_data, eight_schools, logistic, normal, simulate_normal
from validation import sbc
from validation.calibration import uniformity

REPLICATES = 1000
SIMULATED = {"simulator": simulate_normal}
#: Name, runs, model and options.
CASES = [
    ("right: normal-inverse-gamma", 20, normal(as_data), SIMULATED),
    ("right: logistic regression", 3, logistic(), {}),
    ("right: non-centred eight schools", 2, eight_schools(), {}),
    ("right: the same, target_accept 0.95", 3, eight_schools(), {"target_accept": 0.95}),
    ("wrong: likelihood ignores the data", 2, normal(as_data, weight=0), SIMULATED),
    ("wrong: likelihood ignores half the data", 2, normal(as_data, rows=slice(10)), SIMULATED),
    ("wrong: prior mean off by 1.4 sd", 4, normal(as_data, prior_mean=2.0), SIMULATED),
    ("wrong: variance passed as sd", 4, normal(as_data, spread=lambda v: v), SIMULATED),
    ("hard: centred eight schools", 1, eight_schools(centred=True), {}),
]


def ideal(quantities: int, runs: int, seed: int) -> Counter:
    """The test alone, on ranks that are exactly uniform, which is cheap enough to show its rate."""
    rng, verdicts = np.random.default_rng(seed), Counter()
    cells = np.diff(uniformity.GRID, prepend=0, append=1)
    low, high = uniformity.band(REPLICATES, 0.001 / quantities)
    for _ in range(runs):
        counts = rng.multinomial(REPLICATES, cells, quantities).cumsum(1)[:, :-1]
        if np.any((counts < low) | (counts > high)):
            verdicts["fail"] += 1
        else:
            bound = uniformity.error_bound(counts, 0, REPLICATES)
            verdicts["pass" if bound <= 0.1 else "inconclusive"] += 1
    return verdicts


def line(name: str, verdicts: Counter) -> str:
    counts = (f"{verdicts[verdict]:,}" for verdict in ("pass", "inconclusive", "fail"))
    return f"| {name} | {verdicts.total():,} | {' | '.join(counts)} |"


def main() -> None:
    seeds = count()
    print("| case | runs | pass | inconclusive | fail |\n|---|---|---|---|---|")
    for quantities in (3, 11):
        name = f"exactly uniform ranks, {quantities} quantities"
        print(line(name, ideal(quantities, 10_000, next(seeds))), flush=True)
    for name, runs, model, options in CASES:
        results = (sbc(model, REPLICATES, seed=next(seeds), **options) for _ in range(runs))
        print(line(name, Counter(result.verdict.value for result in results)), flush=True)


if __name__ == "__main__":
    main()
