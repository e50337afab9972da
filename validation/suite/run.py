"""Run the suite on all cores. Each case has a seed of its own, so the order cannot matter."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from conjugate import FAMILIES, InputError, NormalInverseGamma, NormalKnownVariance
from validation.core.pools import sharing_cores
from validation.core.results import Verdict
from validation.core.runner import Runner
from validation.core.seeds import resolve_seed, stream
from validation.core.settings import count
from validation.suite import quadrature_cases, sweep
from validation.suite.case import Case
from validation.suite.case_run import CaseResult, run_case
from validation.suite.integration_section import integrate_family, judge_integration
from validation.suite.properties import OF_THE_MODEL, PROPERTIES
from validation.suite.property_run import check_property
from validation.suite.quadrature_cases import QuadratureCase
from validation.suite.result import SuiteRun
from validation.suite.risk_section import run_risk_section
from validation.verdict import effort
from validation.verdict.draws.result import Standard

#: The families, and the groups of cases that have no closed form.
GROUPS = (*FAMILIES, *quadrature_cases.CASES)
SIMULATED_CASES = 16
# PyMC's samplers take a hundred times as long as nutpie, so they get only the first of the sweep.
_SIMULATED_FOR_SLOW_SAMPLERS = 1
#: Of 5,000 chains on these cases, the slowest reached its posterior in 170 steps.
NUTPIE_TUNING = 600
_CASES_IN_A_TASK = 6
_RISK_FAMILIES = {NormalKnownVariance.__name__, NormalInverseGamma.__name__}
_INTEGRATE = "integrate"

#: Pieces of work for one core, each under the key of its outcome.
type Task = dict[object, Callable[[], Any]]


@dataclass(frozen=True)
class Planned:
    family: str
    sampler: str
    textbook: bool
    index: int

    def build(self, seed: int) -> Case | QuadratureCase:
        if self.textbook:
            return _fixed_cases(self.family)[self.index]
        return sweep.simulated_case(self.family, self.index, seed)

    def run(self, seed: int, standard: Standard) -> CaseResult:
        own_seed = int(
            stream(seed, self.family, self.sampler, self.textbook, self.index).integers(2**31)
        )
        tuning = {"tune": NUTPIE_TUNING} if self.sampler == "nutpie" else {}
        how = effort.Effort(standard, own_seed, self.sampler, **tuning)
        return run_case(partial(self.build, seed), self.family, how)


def _fixed_cases(family: str) -> Sequence[Case | QuadratureCase]:
    return quadrature_cases.CASES.get(family) or sweep.textbook_cases(family)


def plan(families: Sequence[str], samplers: Sequence[str], simulated: int | None) -> list[Planned]:
    def sweep_size(sampler: str) -> int:
        default = SIMULATED_CASES if sampler == "nutpie" else _SIMULATED_FOR_SLOW_SAMPLERS
        return default if simulated is None else simulated

    return [
        Planned(family, sampler, textbook, index)
        for family in families
        for sampler in samplers
        for textbook, size in (
            (True, len(_fixed_cases(family))),
            (False, sweep_size(sampler) if family in FAMILIES else 0),
        )
        for index in range(size)
    ]


def standard_of_a_case(cases: int, tolerance: float = effort.OWN_TOLERANCE) -> Standard:
    """The cases, the study and the check of ``integrate`` share one false-alarm rate equally."""
    return effort.standard(tolerance, effort.FALSE_ALARM / (cases + 2))


def validate(
    families: Sequence[str] | None = None,
    samplers: Sequence[str] | None = None,
    *,
    seed: int | None = None,
    tolerance: float = effort.OWN_TOLERANCE,
    simulated: int | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> SuiteRun:
    """Run the suite: hold MCMC on our own PyMC models against the closed forms.

    Each family gets its textbook cases, simulated cases and the tests of its properties. The two
    normal models with an unknown mean also bring a study of bias and MSE.

    Parameters
    ----------
    families : sequence of str, optional
        Names such as ``"GammaPoisson"``, or ``"NonConjugate"`` and ``"History"`` for the cases
        that are held against quadrature. By default, all.
    samplers : sequence of str, optional
        ``"nutpie"`` (the default), ``"pymc"``, ``"metropolis"``, ``"slice"`` or ``"numpyro"``.
        Samplers that are named are also timed.
    seed : int, optional
        By default a fresh one, which the result records.
    tolerance : float, default 0.05
        The error in the draws that a pass rules out, in posterior sds.
    simulated : int, optional
        Simulated cases for each family: by default 16 for nutpie and 1 for other samplers.
    workers : int, optional
        Processes to use, by default one for each core. It changes no verdict or estimate.
    progress : callable, optional
        Called with the number of cases done and their total.

    Returns
    -------
    SuiteRun
        It passes only if every part does. A right run fails with probability 0.001 at most.

    Examples
    --------
    >>> import validation
    >>> run = validation.validate(["GammaPoisson"], seed=1, simulated=1, workers=1)
    >>> print(run.verdict)
    pass
    """
    families = list(dict.fromkeys(map(_family, _listed(families or GROUPS))))
    timed = bool(samplers)
    samplers = list(dict.fromkeys(map(effort.require_sampler, _listed(samplers or "nutpie"))))
    planned = plan(
        families, samplers, None if simulated is None else count("simulated", simulated, 0)
    )
    if not planned:
        raise InputError("there is no case to run: these families have only simulated ones")
    seed, standard = resolve_seed(seed), standard_of_a_case(len(planned), tolerance)

    runner = Runner(workers)
    tasks = _tasks(planned, families, seed, standard, whole=len(families) >= 4 * runner.cores)
    done, finished = dict[object, Any](), 0
    with sharing_cores():
        for _, outcomes in runner.completed(partial(_quietly, tasks), range(len(tasks))):
            done |= outcomes
            finished += sum(isinstance(key, Planned) for key in outcomes)
            if progress:
                progress(finished, len(planned))

    cases = [done[each] for each in planned]
    checked = (done.get((family, name)) for family in families for name in PROPERTIES)
    properties = [each for each in checked if each]
    integrated = [each for family in families for each in done[family, _INTEGRATE]]
    integration = judge_integration(integrated, standard.false_alarm) if integrated else None
    risk = done.get("risk")
    parts = [*cases, *properties, risk, integration]
    verdict = Verdict.worst(part.verdict for part in parts if part)
    ordered = tuple(map(_with_speed, cases) if timed else cases)
    return SuiteRun(
        verdict,
        seed,
        standard.tolerance,
        effort.FALSE_ALARM,
        ordered,
        tuple(properties),
        risk,
        integration,
    )


def _with_speed(case: CaseResult) -> CaseResult:
    return replace(case, ess_per_second=case.comparison.ess_per_second) if case.comparison else case


def _listed(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _family(name: str) -> str:
    """``NormalInverseGamma``, or ``normal-inverse-gamma``."""
    for family in GROUPS:
        if family.lower() == str(name).lower().replace("-", "").replace("_", ""):
            return family
    raise InputError(f"there is no family {name!r}; choose from {', '.join(GROUPS)}")


def _tasks(
    planned: list[Planned], families: list[str], seed: int, standard: Standard, whole: bool
) -> list[Task]:
    """With ``whole`` families, all that needs a family's models runs on the core that built them.

    The quick tasks come last, and fill the time until the slowest core is done.
    """
    on_models: dict[str, Task] = {}
    quick: list[Task] = []
    for family in families:
        on_models[family] = {(family, _INTEGRATE): partial(integrate_family, family, seed)}
        quick.append({})
        for name in PROPERTIES if family in FAMILIES else ():
            task = on_models[family] if name == OF_THE_MODEL else quick[-1]
            task[family, name] = partial(check_property, name, family, seed)
    if _RISK_FAMILIES.intersection(families):
        quick.insert(0, {"risk": partial(run_risk_section, seed, standard.false_alarm)})
    tasks = []
    for batch in _batches(planned, seed, whole):
        cases: Task = {each: partial(each.run, seed, standard) for each in batch}
        tasks.append(cases | (on_models.pop(batch[0].family, {}) if whole else {}))
    return [*tasks, *on_models.values(), *quick]


def _batches(planned: list[Planned], seed: int, whole: bool) -> list[tuple[Planned, ...]]:
    """One batch of every family comes first, largest first, so that each compiles on one core."""
    queues: dict[tuple[str, str], list[Planned]] = {}
    for each in planned:
        queues.setdefault((each.family, each.sampler), []).append(each)
    keyed = []
    for (family, sampler), queue in queues.items():
        size = 1 if sampler != "nutpie" else len(queue) if whole else _CASES_IN_A_TASK
        parameters = 3
        if family in FAMILIES:
            prior = sweep.simulated_case(family, 0, seed).prior
            parameters = len(prior.labels) + len(getattr(prior, "components", ()))
        keyed += [
            ((i, -parameters, -len(queue)), tuple(queue[i : i + size]))
            for i in range(0, len(queue), size)
        ]
    return [batch for _, batch in sorted(keyed, key=lambda pair: pair[0])]


def _quietly(tasks: list[Task], index: int) -> dict[object, Any]:
    with warnings.catch_warnings(action="ignore"):
        return {key: work() for key, work in tasks[index].items()}
