"""``integrate`` and Stein scores beside nutpie, in CPU time, after compiling.

    POSTERIORDB=FOLDER python -m benchmarks reference_speed

nutpie's time for a standard error of 0.002 sd is scaled up from 4 × 2,500 draws, without warm-up,
by the slowest mean's ESS. ``integrate`` is run until its own standard error is 0.002 sd or less for
every mean and sd. Without the folder only the second part runs.
"""

import os
import time

import numpy as np
import pymc as pm
from arviz_stats.base import array_stats

import validation
from benchmarks import posteriordb
from benchmarks.timing import row
from mcmc_models.samplers import sample
from mcmc_models.targets import target_of
from validation.references.importance.points import SCRAMBLES
from validation.references.weighted import half_width

GOAL, DRAWS, TUNE = 0.002, 2500, 500


def cpu_seconds(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def nuts(model, draws, tune):
    rng = np.random.default_rng(1)
    return sample(target_of(model), chains=4, draws=draws, tune=tune, rng=rng).draws


def against_nutpie(folder, name):
    model = posteriordb.model(folder, name)
    validation.integrate(model, 0.5, seed=0)
    precision = GOAL * half_width(SCRAMBLES)
    ours, result = cpu_seconds(lambda: validation.integrate(model, precision, seed=1))
    # Where it stops short of the goal, scale its time up as nutpie's is.
    ours *= max(result.error / precision, 1) ** 2
    seconds, draws = cpu_seconds(lambda: nuts(model, DRAWS, TUNE))
    ess = min(array_stats.ess(v, 0, 1, method="mean").min() for v in draws.values())
    theirs = seconds * DRAWS / (DRAWS + TUNE) * GOAL**-2 / ess
    return row(f"{name.partition('-')[2]} to {GOAL} sd", ours, "nutpie", theirs)


def judging(groups=400):
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(groups), rng.integers(1, 16, groups))
    x = rng.normal(size=len(group))
    y = 1 + rng.normal(0, 0.5, groups)[group] + 0.7 * x + rng.normal(size=len(group))
    with pm.Model() as model:
        level = pm.Normal("mu", 0, 5) + pm.HalfNormal("tau", 2) * pm.Normal("z", shape=groups)
        mean = level[group] + pm.Normal("slope", 0, 5) * x
        pm.Normal("y", mean, pm.HalfNormal("sigma", 2), observed=y)
    validation.compare(nuts(model, 100, 100), model)
    theirs, draws = cpu_seconds(lambda: nuts(model, 1000, 1000))
    ours, _ = cpu_seconds(lambda: validation.compare(draws, model))
    return row(f"judge 4 × 1,000 draws of {groups + 4} parameters", ours, "sampling", theirs, 1)


def run():
    rows = []
    if folder := os.environ.get("POSTERIORDB"):
        rows = [against_nutpie(folder, name) for name in posteriordb.POSTERIORS]
        ordered = sorted(rows, key=lambda each: each["theirs"] / each["ours"])
        lower_median = ordered[(len(ordered) - 1) // 2]
        rows.append(lower_median | {"work": "the median of those", "target": 10})
    return [*rows, judging()]
