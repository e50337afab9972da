"""Error rates with no closed form, as Markdown: python -m benchmarks.reference_errors PART...

The parts are families, hard, alarms, faults, and posteriordb=FOLDER.
"""

import sys
import warnings
from collections import Counter
from functools import partial

import numpy as np
from scipy import stats

import validation
from benchmarks import hard_posteriors, posteriordb
from benchmarks.corpus import CORPUS
from benchmarks.tables import markdown
from conjugate import FAMILIES
from mcmc_models import faulty
from mcmc_models.samplers import sample
from validation.core.seeds import stream
from validation.fitters.bridge import target_for
from validation.references.from_points import numerical_reference, trusted_reference
from validation.references.integration import integrate_for_scores, integrate_target
from validation.references.model_target import continuous_target
from validation.self_test import robust_faults
from validation.self_test.run import suite_standard
from validation.self_test.scenario import CHAINS
from validation.suite import quadrature_cases
from validation.suite.integration_section import held_against
from validation.suite.planning import plan
from validation.verdict.draws.reference_judge import ReferenceJudge
from validation.verdict.draws.result import Standard
from validation.verdict.draws.sequential import sample_and_judge
from validation.verdict.draws.stein_judge import SteinJudge
from validation.verdict.draws.table import summarise_draws
from validation.verdict.draws.trusted import longest_time

SEED = 2027
USUAL = Standard(0.15, 0.001)
HARD_RUNS, FAULT_RUNS = 10, 10
#: Each reference serves this many right runs, and each model has this many references.
RUNS_A_REFERENCE, REFERENCES = 50, 10
_WINGS, _BIOASSAY, _ = quadrature_cases.CASES[quadrature_cases.TEXTBOOK]
RIGHT_MODELS = {
    **{
        name: lambda name=name: continuous_target(CORPUS[name].build())
        for name in (
            "logistic",
            "negative_binomial",
            "eight_schools",
            "two_groups",
            "tobit",
            "autoregression",
        )
    },
    "semiconjugate wings": lambda: continuous_target(_WINGS.build()[1]),
    "bioassay": lambda: continuous_target(_BIOASSAY.build()[1]),
    "wings with t errors": lambda: robust_faults.switched().right,
    "lognormal rate": faulty.lognormal_rate_model,
}


def misses(result, truth, log_evidence):
    """Each estimate's distance from the truth, in units of its own claimed error."""
    ratios = []
    for label, (mean, sd) in truth.items():
        marginal = result.marginal(label)
        ratios.append(abs(marginal.mean() - mean) / marginal.mean_error())
        ratios.append(abs(marginal.std() - sd) / marginal.std_error())
    ratios.append(abs(result.log_evidence - log_evidence) / result.log_evidence_error)
    # A moment that integrate declines to give, claims nothing.
    return [ratio for ratio in ratios if np.isfinite(ratio)]


def coverage_cells(runs, reliable, ratios):
    share = f"{np.mean(np.array(ratios) <= 1):.1%}" if ratios else "n/a"
    return [
        f"{reliable} of {runs}",
        f"{len(ratios):,}",
        share,
        f"{max(ratios):.1f}" if ratios else "n/a",
    ]


COVERAGE = ["reliable", "estimates", "within the claimed error", "worst, in claimed errors"]


def families():
    """Every case of the suite: sizes up to 100,000 and scales from 1e-6 to 1e9."""
    rows, all_ratios, all_reliable = [], [], 0
    for family in FAMILIES:
        cases, ratios, reliable = plan([family], ["nutpie"], None), [], 0
        for index, planned in enumerate(cases):
            case = planned.build(SEED)
            data = case.prior.observe(**case.data)
            exact = case.prior.update(**data)
            result = integrate_target(target_for(case.prior, data), 0.02, SEED + index)
            held = held_against(case.name, result, exact, float(case.prior.log_normaliser(data)))
            ratios += held.misses
            reliable += held.reliable
            if not held.reliable or max(held.misses) > 2.5:
                print(case.name, result.reasons, np.round(held.misses, 1), file=sys.stderr)
        rows.append([family, *coverage_cells(len(cases), reliable, ratios)])
        all_ratios += ratios
        all_reliable += reliable
    total = len(plan(list(FAMILIES), ["nutpie"], None))
    rows.append(["all", *coverage_cells(total, all_reliable, all_ratios)])
    print(markdown(["family", *COVERAGE], rows))


def hard():
    rows = []
    for name, (build, truth) in hard_posteriors.HARD.items():
        model = build()
        results = [validation.integrate(model, 0.02, SEED + run) for run in range(HARD_RUNS)]
        results = [result for result in results if result.reliable]
        ratios = [ratio for result in results for ratio in misses(result, *truth())]
        rows.append([name, *coverage_cells(HARD_RUNS, len(results), ratios)])
    print(markdown(["posterior", *COVERAGE], rows))

    schools, seen = hard_posteriors.centred_schools(), Counter()
    exact = validation.integrate(schools, seed=SEED)
    for run in range(50):
        draws = sample(exact.target, chains=4, draws=1000, tune=1000, rng=stream(SEED, run)).draws
        seen[validation.compare(draws, exact).verdict.value] += 1
    print(f"Centred eight schools under default NUTS, 4 × 1,000: {dict(seen)}")
    seen = Counter(validation.check_model(schools, seed=run).verdict.value for run in range(5))
    print(f"The same by check_model: {dict(seen)}\n")


def right_runs(target, rng, runs):
    """Stretches of 1,000 draws from longer chains, ten to a warm-up."""
    for _ in range(runs // 10):
        draws = sample(target, chains=4, draws=10_000, tune=1000, rng=rng, target_accept=0.9).draws
        for start in range(0, 10_000, 1000):
            yield {name: values[:, start : start + 1000] for name, values in draws.items()}


def alarm_counts(name):
    target, rng = RIGHT_MODELS[name](), stream(SEED, name)
    names, counts = list(target.program.sizes), {}
    for index in range(REFERENCES):
        integral = integrate_for_scores(target, USUAL.tolerance, SEED + index)
        trusted = sample(target, chains=4, draws=2500, tune=1000, rng=rng, target_accept=0.9).draws
        judges = {
            "trusted draws": partial(
                ReferenceJudge,
                trusted_reference(trusted, target.labels(names), longest_time(trusted)),
            ),
            "Stein scores": partial(SteinJudge, target, names, []),
        }
        if integral.reliable:
            reference = numerical_reference(integral, names, names, USUAL.tolerance)
            judges["numerical reference"] = partial(ReferenceJudge, reference)
        for draws in right_runs(target, rng, RUNS_A_REFERENCE):
            for evidence, new_judge in judges.items():
                judge = new_judge()
                judge.add(draws)
                check = judge.decide(USUAL)
                counts.setdefault(evidence, Counter())[check.verdict.value] += 1
                if check.verdict == "fail":
                    print(name, evidence, check.failed_test, check.reasons, file=sys.stderr)
    print(name, counts, file=sys.stderr, flush=True)
    return target.program.dimension, counts


def alarms():
    kinds, rows = ("numerical reference", "trusted draws", "Stein scores"), []
    totals = {kind: Counter() for kind in kinds}

    def cell(count):
        return " / ".join(f"{count[each]:,}" for each in ("pass", "inconclusive", "fail"))

    for name in RIGHT_MODELS:
        size, counts = alarm_counts(name)
        rows.append([name, size, *(cell(counts.get(kind, Counter())) for kind in kinds)])
        for kind, count in counts.items():
            totals[kind] += count
    rows.append(["all", "", *(cell(totals[kind]) for kind in kinds)])
    print(markdown(["pass / inconclusive / fail", "dimensions", *kinds], rows))
    for kind, count in totals.items():
        low, high = stats.binomtest(count["fail"], count.total()).proportion_ci()
        print(f"{kind}: {count['fail'] / count.total():.2g}, 95% interval {low:.2g} to {high:.2g}")


def by_stein(scenario, standard, rng):
    judge = SteinJudge(scenario.right, list(scenario.right.program.sizes), [])
    return sample_and_judge(
        lambda count: judge.add(scenario.draw(count, rng)), judge, standard, CHAINS, None
    )


def faults():
    rows, standard = [], suite_standard()
    for name, build in (robust_faults.IN_THE_MODEL | robust_faults.IN_THE_DRAWS).items():
        scenario, rng = build(), stream(SEED, name)
        if density := scenario.check_density():
            rows.append([name, f"density: {density.verdict}", ""])
            continue
        cells = []
        for check in (scenario.check_draws, partial(by_stein, scenario)):
            seen = Counter(check(standard, rng).verdict.value for _ in range(FAULT_RUNS))
            cells.append(" / ".join(str(seen[each]) for each in ("pass", "inconclusive", "fail")))
        rows.append([name, *cells])
    print(markdown(["pass / inconclusive / fail", "numerical reference", "Stein scores"], rows))


def one_sd_low(draws, name, index):
    values = draws[name].copy()
    entry = values[(..., *index)]
    entry[...] = entry.mean() + 0.92 * (entry - entry.mean())
    return {**draws, name: values}


def against_stan(folder):
    rows = []
    for name in posteriordb.POSTERIORS:
        draws = posteriordb.stan_draws(folder, name)
        exact = validation.integrate(posteriordb.model(folder, name), seed=SEED)
        entries = [(k, i) for k, values in draws.items() for i in np.ndindex(values.shape[2:])]
        gaps = []
        for variable, index in entries:
            ours = exact.marginal(f"{variable}[{index[0]}]" if index else variable)
            stan = summarise_draws(draws[variable][(..., *index)])
            gaps.append(
                abs(stan.mean - ours.mean()) / np.hypot(stan.mcse_mean, ours.mean_error() / 2.13)
            )
            gaps.append(abs(stan.sd - ours.std()) / np.hypot(stan.mcse_sd, ours.std_error() / 2.13))
        low = [validation.compare(one_sd_low(draws, *entry), exact).verdict for entry in entries]
        rows.append([
            name.partition("-")[2],
            exact.target.program.dimension,
            f"{exact.error:.4f}" if exact.reliable else "not reliable",
            f"{max(gaps):.1f} of {len(gaps)}",
            validation.compare(draws, exact).verdict,
            f"{low.count('fail')} of {len(low)}",
        ])  # fmt: skip
    header = ["posterior", "dimensions", "error", "largest gap", "Stan's draws", "8% low fails"]
    print(markdown(header, rows))


PARTS = {
    "families": families,
    "hard": hard,
    "alarms": alarms,
    "faults": faults,
    "posteriordb": against_stan,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for argument in sys.argv[1:] or [part for part in PARTS if part != "posteriordb"]:
        part, *folder = argument.split("=", 1)
        PARTS[part](*folder)
        sys.stdout.flush()
