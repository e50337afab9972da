"""A million replicates at one point, as n grows."""

import time
import tracemalloc

import numpy as np

from conjugate import BetaBinomial, NormalInverseGamma, NormalKnownVariance
from validation import study

REPLICATES = 1_000_000
CASES = {
    "normal, known variance": (NormalKnownVariance(100, sd=13, data_sd=13), {"theta": 112}),
    "normal-inverse-gamma": (NormalInverseGamma(100, 1, 4, 169), {"theta": 112, "sigma2": 169}),
    "beta-binomial": (BetaBinomial(2.5, 7), {"theta": 0.3}),
}


def run(sizes=(10, 1000, 1_000_000)) -> list[dict]:
    rows = []
    for name, (prior, truth) in CASES.items():
        for n in sizes:
            # NumPy reports its arrays to tracemalloc, which costs little beside their arithmetic.
            tracemalloc.start()
            start = time.perf_counter()
            result = study(prior, truth, n, replicates=REPLICATES, seed=1)
            seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            assert all(np.isfinite(row.estimate) for row in result.rows)
            rows.append(
                {
                    "work": f"study, {REPLICATES:,} replicates of {name}, n = {n:,}",
                    "ours": seconds,
                    "peer": None,
                    "theirs": None,
                    "target": None,
                    "note": f"{peak / 2**20:.0f} MiB allocated at the peak",
                }
            )
    return rows
