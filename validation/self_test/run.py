"""Run the planted faults at the suite's effort, and right runs at the usual 4 × 1,000 draws."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from scipy import special, stats

from validation.core.results import Result, Verdict
from validation.core.seeds import resolve_seed, stream
from validation.core.settings import count
from validation.self_test import robust_faults
from validation.self_test.faults import IN_THE_DRAWS, IN_THE_MODEL
from validation.self_test.right_runs import RIGHT_RUNS
from validation.self_test.scenario import ModelScenario, Scenario
from validation.suite.planning import plan
from validation.suite.run import GROUPS, standard_of_a_case
from validation.text import wording
from validation.verdict import effort
from validation.verdict.draws.result import Standard

FAULT_HEADER = ["fault", "planted in", "caught", "by", "what the check says"]
RIGHT_HEADER = ["right sampler", "pass", "inconclusive", "false alarms"]
_LEAST_CAUGHT = 0.95
_NO_CLOSED_FORM = ", no closed form"


@dataclass(frozen=True)
class FaultResult:
    name: str
    planted_in: str
    runs: int
    caught: int
    #: The checks that failed in some run.
    caught_by: tuple[str, ...]
    message: str


@dataclass(frozen=True, repr=False)
class SelfTest(Result):
    verdict: Verdict
    seed: int
    faults: tuple[FaultResult, ...]
    #: The same, planted in models that are not conjugate.
    faults_with_no_closed_form: tuple[FaultResult, ...]
    #: For each right sampler, how many runs got each verdict.
    right_runs: dict[str, dict[Verdict, int]]
    false_alarms: int
    false_alarm_rate: float
    #: Clopper-Pearson, 95%.
    false_alarm_interval: tuple[float, float]

    def sentences(self) -> list[str]:
        always = sum(fault.caught == fault.runs for fault in self.faults)
        again = sum(fault.caught == fault.runs for fault in self.faults_with_no_closed_form)
        low, high = self.false_alarm_interval
        runs = sum(sum(counts.values()) for counts in self.right_runs.values())
        return [
            f"{self.verdict.title()}: {always} of {len(self.faults)} planted faults were caught "
            f"in every run, and {again} of the same in models with no closed form.",
            f"{wording.counted(self.false_alarms, 'false alarm')} in {runs:,} right runs: a rate "
            f"of {self.false_alarm_rate:.2g} (95% interval {low:.2g} to {high:.2g}), against a "
            f"stated {effort.FALSE_ALARM:g} at most.",
        ]

    def fault_rows(self) -> list[list[str]]:
        rows = []
        for faults, note in ((self.faults, ""), (self.faults_with_no_closed_form, _NO_CLOSED_FORM)):
            for fault in faults:
                caught, by = f"{fault.caught} of {fault.runs}", ", ".join(fault.caught_by)
                rows.append([fault.name, fault.planted_in + note, caught, by, fault.message])
        return rows

    def right_rows(self) -> list[list[str]]:
        order = (Verdict.PASS, Verdict.INCONCLUSIVE, Verdict.FAIL)
        return [
            [name, *(str(counts[v]) for v in order)] for name, counts in self.right_runs.items()
        ]

    def describe(self) -> str:
        faults = wording.table(FAULT_HEADER[:-1], [row[:-1] for row in self.fault_rows()])
        right = wording.table(RIGHT_HEADER, self.right_rows())
        return "\n\n".join(["\n".join(self.sentences()), faults, right, f"Seed {self.seed}."])


def suite_standard() -> Standard:
    """That of one case in a full run of the suite."""
    return standard_of_a_case(len(plan(GROUPS, ["nutpie"], None)))


def plant(
    name: str, scenario: Scenario | ModelScenario, runs: int, seed: int, standard: Standard
) -> FaultResult:
    density = scenario.check_density()
    wrong_density = density is not None and density.verdict is Verdict.FAIL
    draws_checks = [scenario.check_draws(standard, stream(seed, name, run)) for run in range(runs)]
    failed = [check for check in draws_checks if check.verdict is Verdict.FAIL]
    checks = [f"draws ({test})" for test in sorted({str(check.failed_test) for check in failed})]
    reasons = [check.reasons[0] for check in failed[:1]]
    if density and wrong_density:
        checks.insert(0, "density")
        reasons.insert(0, density.reasons[0])
    planted_in = "model" if name in IN_THE_MODEL else "sampler"
    return FaultResult(
        name,
        planted_in,
        runs,
        runs if wrong_density else len(failed),
        tuple(checks),
        " In the draws: ".join(reasons),
    )


def _right_verdicts(
    name: str, scenario: Scenario | ModelScenario, runs: int, seed: int
) -> dict[Verdict, int]:
    standard, density = (
        effort.standard(effort.FIXED_TOLERANCE, effort.FALSE_ALARM),
        scenario.check_density(),
    )
    if density and density.verdict is Verdict.FAIL:
        return dict.fromkeys(Verdict, 0) | {Verdict.FAIL: runs}
    seen = Counter(
        scenario.check_draws(standard, stream(seed, name, run), 1000).verdict for run in range(runs)
    )
    return {verdict: seen[verdict] for verdict in Verdict}


def self_test(
    seed: int | None = None,
    *,
    fault_runs: int = 3,
    right_runs: int = 30,
    progress: Callable[[int, int], None] | None = None,
) -> SelfTest:
    """Fails if a fault is caught in under 95% of runs, or false alarms are too many for chance."""
    seed, standard = resolve_seed(seed), suite_standard()
    fault_runs, right_runs = count("fault_runs", fault_runs), count("right_runs", right_runs)
    conjugate = IN_THE_MODEL | IN_THE_DRAWS
    robust = robust_faults.IN_THE_MODEL | robust_faults.IN_THE_DRAWS
    names = [*conjugate, *RIGHT_RUNS]
    faults, again, right = [], [], {}
    for done, name in enumerate(names, 1):
        if name in RIGHT_RUNS:
            right[name] = _right_verdicts(name, RIGHT_RUNS[name](), right_runs, seed)
        else:
            faults.append(plant(name, conjugate[name](), fault_runs, seed, standard))
            again.append(plant(name, robust[name](), fault_runs, seed, standard))
        if progress:
            progress(done, len(names))
    alarms, runs = sum(counts[Verdict.FAIL] for counts in right.values()), right_runs * len(right)
    interval = stats.binomtest(alarms, runs).proportion_ci()
    too_many = alarms and special.bdtrc(alarms - 1, runs, effort.FALSE_ALARM) < 0.001
    too_few = any(fault.caught < _LEAST_CAUGHT * fault.runs for fault in faults + again)
    verdict = Verdict.FAIL if too_many or too_few else Verdict.PASS
    return SelfTest(
        verdict,
        seed,
        tuple(faults),
        tuple(again),
        right,
        alarms,
        alarms / runs,
        (float(interval.low), float(interval.high)),
    )
