"""The verdict's error rates, as Markdown tables: python -m benchmarks.verdict_errors [PART]...

The parts are faults, alarms, suite and small; all run by default, in about half an hour.
"""

import resource
import sys
import warnings
from collections import Counter

import numpy as np
from joblib import Parallel, delayed
from scipy import stats

import validation
from benchmarks.other_rules import RULES, rejections
from benchmarks.tables import markdown
from conjugate import NormalInverseGamma
from mcmc_models.samplers import sample
from validation.core.seeds import stream
from validation.fitters.bridge import target_for
from validation.references.closed_form import ClosedForm
from validation.self_test import faults
from validation.self_test.right_runs import RIGHT_RUNS
from validation.self_test.run import plant, suite_standard
from validation.self_test.scenario import CHAINS, Scenario
from validation.verdict.draws.reference_judge import ReferenceJudge
from validation.verdict.draws.result import Standard
from validation.verdict.draws.sequential import sample_and_judge

SEED = 2027
USUAL = Standard(0.15, 0.001)
FAULT_RUNS, RULE_RUNS, RIGHT, WHOLE_RUNS = 200, 60, 1000, 12


def pymc_metropolis(prior, data):
    """One call makes the chains of all runs, since each call compiles again."""
    posterior, pool = prior.update(**data), []

    def draw(count, rng):
        if not pool:
            run = sample(
                target_for(prior, data),
                "metropolis",
                chains=CHAINS * 50,
                draws=count,
                tune=1000,
                rng=rng,
            )
            pool.extend({k: v[i::50] for k, v in run.draws.items()} for i in range(50))
        return pool.pop()

    return Scenario(posterior, draw)


RIGHT_SCENARIOS = {k: v for k, v in RIGHT_RUNS.items() if "no closed form" not in k} | {
    "pm.Metropolis, light tails": lambda: pymc_metropolis(faults.KNOWN, faults.WINGS),
    "pm.Metropolis, heavy tails": lambda: pymc_metropolis(
        NormalInverseGamma(1.9, 2.5, 2, 0.01), {"y": faults.WINGS["y"][:1]}
    ),
}


def quietly(function, *arguments):
    with warnings.catch_warnings(action="ignore"):
        return function(*arguments)


def each(function, names):
    return Parallel(-1)(delayed(quietly)(function, name) for name in names)


def percent(share):
    return "n/a" if np.isnan(share) else f"{100 * share:.3g}"


def verdict_of(draws, posterior):
    judge = ReferenceJudge(ClosedForm(posterior))
    judge.add(draws)
    return judge.decide(USUAL).verdict


def by_rule(name, scenario):
    """How often our check and each rule reject the same draws: at 4 × 1,000 / 4 × 10,000."""
    rng, posterior, seen = stream(SEED, name, "rules"), scenario.posterior, []
    for _ in range(RULE_RUNS):
        long = scenario.draw(10_000, rng)
        seen.append([
            [verdict_of(draws, posterior) == "fail", *rejections(draws, posterior)]
            for draws in ({k: v[:, :1000] for k, v in long.items()}, long)
        ])  # fmt: skip
    return [" / ".join(map(percent, pair)) for pair in np.mean(seen, axis=0).T]


def fault_row(name):
    if name in RIGHT_RUNS:
        return [f"*right: {name}*", "", *by_rule(name, RIGHT_RUNS[name]())]
    # The density check is deterministic, so a fault in a model needs only one run of it.
    scenario = (faults.IN_THE_MODEL | faults.IN_THE_DRAWS)[name]()
    runs = 1 if name in faults.IN_THE_MODEL else FAULT_RUNS
    result = plant(name, scenario, runs, SEED, suite_standard())
    caught = "density" if "density" in result.caught_by else percent(result.caught / result.runs)
    return [name, caught, *by_rule(name, scenario)]


def planted_faults():
    right = [name for name in RIGHT_RUNS if "light" in name and "0.8" not in name]
    rows = each(
        fault_row, [*faults.IN_THE_MODEL, *faults.IN_THE_DRAWS, *right, "NUTS, heavy tails"]
    )
    print(markdown(["% of runs rejected", "suite's effort", "ours, draws only", *RULES], rows))


def alarm_counts(name):
    scenario, rng = RIGHT_SCENARIOS[name](), stream(SEED, name, "alarms")
    runs = RIGHT // 10 if "pm.Metropolis" in name else RIGHT
    return Counter(scenario.check_draws(USUAL, rng, 1000).verdict.value for _ in range(runs))


def false_alarms():
    counts = each(alarm_counts, RIGHT_SCENARIOS)
    total = sum(counts, Counter())
    rows = [
        [name, *(f"{count[k]:,}" for k in ("pass", "inconclusive", "fail"))]
        for name, count in zip([*RIGHT_SCENARIOS, "all"], [*counts, total], strict=True)
    ]
    print(markdown(["right sampler, 4 × 1,000", "pass", "inconclusive", "false alarms"], rows))
    low, high = stats.binomtest(total["fail"], total.total()).proportion_ci()
    print(
        f"False-alarm rate {total['fail'] / total.total():.2g}, 95% interval {low:.2g} to "
        f"{high:.2g}\n"
    )


def whole_runs():
    runs, cases = Counter(), Counter()
    for seed in range(SEED, SEED + WHOLE_RUNS):
        result = validation.validate(seed=seed)
        runs[result.verdict.value] += 1
        cases.update(case.verdict.value for case in result.cases)
        if result.verdict != "pass":
            print(result, flush=True)
    print(f"Whole runs of validate: {dict(runs)}; their cases: {dict(cases)}\n")


def small_error(excess):
    right, rng = faults.model(faults.KNOWN, faults.WINGS), stream(SEED, "small")
    judge, mean, peaks = ReferenceJudge(ClosedForm(right.posterior)), right.posterior.mean, []

    def extend(count):
        judge.add({"theta": mean + (right.draw(count, rng)["theta"] - mean) * np.sqrt(1 + excess)})
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)

    decision = sample_and_judge(extend, judge, Standard(0.002, 0.001), CHAINS, None)
    memory = f"{peaks[len(peaks) // 4]:.0f} MiB, {peaks[-1]:.0f} MiB"
    return [
        f"{excess:.1%}",
        decision.verdict,
        f"{judge.length * CHAINS:,}",
        memory,
        decision.reasons[0],
    ]


def small_errors():
    header = [
        "error in variance",
        "verdict",
        "draws",
        "peak memory at a quarter, at the end",
        "says",
    ]
    print(markdown(header, each(small_error, [0.004, 0.0])))


PARTS = {
    "faults": planted_faults,
    "alarms": false_alarms,
    "suite": whole_runs,
    "small": small_errors,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
