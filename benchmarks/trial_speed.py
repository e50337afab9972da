"""Priors from history beside PyMC, and plans beside a loop over outcomes."""

import time
from statistics import median

import numpy as np

from benchmarks.timing import OURS, output, row
from conjugate import BetaBinomial
from validation import plan

STUDIES = {"y": [23, 12, 19, 9, 39, 6, 9, 10], "trials": [107, 44, 51, 39, 139, 20, 78, 35]}
FLAT = BetaBinomial(1, 1)
RATES = np.linspace(0.005, 0.995, 100)
LARGE = """
import resource, sys, time
import numpy as np
from conjugate import BetaBinomial
from validation import plan
start = time.perf_counter()
placebo = {placebo}
trial = plan(dict(a=BetaBinomial(1, 1), b=placebo), {n}, "a - b > 0")
{work}
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(time.perf_counter() - start, peak * (1 if sys.platform == "darwin" else 1024))
"""


def _seconds(work, repeats):
    """The median, after one run to warm up."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times[1:])


def _history(repeats):
    import pymc as pm

    from mcmc_models.history import history_model

    model = history_model("proportion", {"y": STUDIES["y"], "size": STUDIES["trials"]}, 0, 2, 1)
    return row(
        "`from_history` for eight studies, mixture included",
        _seconds(lambda: BetaBinomial.from_history(**STUDIES), 3 * repeats),
        "one warm pm.sample, no mixture",
        _seconds(
            lambda: pm.sample(model=model, chains=4, progressbar=False, random_seed=1), repeats
        ),
        target=10,
    )


def _grid(n, repeats, timed_pairs):
    def ours():
        return plan({"a": FLAT, "b": FLAT}, n, "a - b > 0").power(a=RATES[:, None], b=RATES)

    start = time.perf_counter()
    for a, b in np.random.default_rng(1).integers(n + 1, size=(timed_pairs, 2)):
        FLAT.update([a], trials=n).probability_greater(FLAT.update([b], trials=n))
    loop = (time.perf_counter() - start) / timed_pairs * (n + 1) ** 2
    return row(
        f"Power of {n} against {n} over a 100 × 100 grid",
        _seconds(ours, repeats),
        "a loop of `probability_greater`",
        loop,
        target=100,
        note=f"the loop is timed on {timed_pairs:,} of its {(n + 1) ** 2:,} outcomes",
    )


def _large(n, name, placebo, work):
    seconds, peak = output(OURS, "-c", LARGE.format(n=n, placebo=placebo, work=work)).split()
    note = f"peak memory {int(peak) / 2**20:.0f} MiB"
    return row(f"{n:,} in each arm: {name}", float(seconds), note=note)


def run(n=200, large=100_000, repeats=3, timed_pairs=2000):
    flat, robust = repr(FLAT), "BetaBinomial(3000, 7000).robust(0.2)"
    grid = "x = np.linspace(0.005, 0.995, 100); trial.power(a=x[:, None], b=x)"
    # These come first: a child process starts with its parent's peak memory, and PyMC's is large.
    rows = [
        _large(large, "power at one point", flat, "trial.power(a=0.305, b=0.3)"),
        _large(large, "power over the grid", flat, grid),
        _large(large, "the whole report, robust and flat priors", robust, "trial.describe()"),
    ]
    return [_history(repeats), _grid(n, repeats, timed_pairs), *rows]


if __name__ == "__main__":
    from benchmarks.__main__ import table

    print(table(run()))
