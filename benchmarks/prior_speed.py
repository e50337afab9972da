"""Prior checks beside PyMC and ArviZ."""

import tempfile
import time
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.timing import OURS, PEER, output
from conjugate import NormalKnownVariance

DATA = str(files("validation") / "data" / "anorexia.csv")
QUESTION = ["--prior", "NormalKnownVariance(mean=1, sd=2, data_sd=8)", "--claim", "theta > 0"]
PEER_MODEL = """
import sys, time
import arviz as az, numpy as np, pymc as pm
before, after = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1, usecols=(1, 2), unpack=True)
with pm.Model() as model:
    pm.Normal("y", pm.Normal("theta", 1, 2), 8, observed=after - before)
draws = pm.sample(model=model, chains=4, progressbar=False, random_seed=1)
"""
PEER_SENSITIVITY = """
pm.stats.compute_log_likelihood(draws, model=model, progressbar=False)
pm.stats.compute_log_prior(draws, model=model, progressbar=False)
print(az.psense_summary(draws))
"""
PEER_WARM = """
for seed in range(3):
    start = time.perf_counter()
    pm.sample(model=model, chains=4, progressbar=False, random_seed=seed)
    print(time.perf_counter() - start)
"""
COMMAND = """
import resource, sys
from conjucheck.cli import main
assert main(["prior", *sys.argv[1:]]) == 0
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(peak * (1 if sys.platform == "darwin" else 1024))
"""
BLOCK_ROWS = 10_000


def _peer(script: str) -> list[str]:
    return output(PEER, "-c", PEER_MODEL + script, DATA).split()


def _seconds(work: Callable[[], object], repeats: int) -> float:
    """The median, after one run that fills each side's caches."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times[1:])


def _command(folder: str, *arguments: str) -> int:
    """Run the whole command with its report, and return its peak memory in bytes."""
    report = ["--report", str(Path(folder, "report.html"))]
    return int(output(OURS, "-c", COMMAND, *arguments, *QUESTION, *report).split()[-1])


def _sweep(y: Any) -> object:
    mean, sd = np.meshgrid(np.linspace(-5, 5, 100), np.geomspace(0.1, 30, 100))
    theta = NormalKnownVariance(mean, sd=sd, data_sd=8).update(y).marginal("theta")
    return theta.interval(), theta.sf(0.0)


def _large_file(folder: str, rows: int) -> dict[str, Any]:
    path, values = Path(folder, "large.csv"), np.random.default_rng(1).normal(2, 8, BLOCK_ROWS)
    block = "".join(f"{'ABC'[i % 3]},{value:.6f}\n" for i, value in enumerate(values))
    with path.open("w") as file:
        file.writelines(["group,y\n", *[block] * (rows // BLOCK_ROWS)])
    start = time.perf_counter()
    peak = _command(folder, str(path), "--column", "y", "--by", "group")
    return {
        "work": f"`conjucheck prior --by` with its report, {rows:,} rows",
        "ours": time.perf_counter() - start,
        "peer": None,
        "theirs": None,
        "target": None,
        "note": f"file {path.stat().st_size / 2**20:.0f} MiB, peak memory {peak / 2**20:.0f} MiB",
    }


def run(sizes: Sequence[int] = (1_000_000, 10_000_000), repeats: int = 3) -> list[dict[str, Any]]:
    before, after = np.loadtxt(DATA, delimiter=",", skiprows=1, usecols=(1, 2), unpack=True)
    with tempfile.TemporaryDirectory() as folder:
        return [
            {
                "work": "`conjucheck prior` with its report, as a whole process",
                "ours": _seconds(
                    lambda: _command(folder, DATA, "--column", "Postwt", "--minus", "Prewt"),
                    repeats,
                ),
                "peer": "pm.sample and az.psense_summary, one prior",
                "theirs": _seconds(lambda: _peer(PEER_SENSITIVITY), repeats),
                "target": 2,
            },
            {
                "work": "10,000 priors, each with its interval and the claim's probability",
                "ours": _seconds(lambda: _sweep(after - before), repeats),
                "peer": "one warm pm.sample",
                "theirs": median(map(float, _peer(PEER_WARM)[-3:])),
                "target": 1,
            },
            *(_large_file(folder, rows) for rows in sizes),
        ]
