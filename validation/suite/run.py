"""Run the suite on all cores. Each case has a seed of its own, so the order cannot matter."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from conjugate import FAMILIES, InputError
from validation.core.pools import sharing_cores
from validation.core.results import Verdict
from validation.core.runner import Runner
from validation.core.seeds import resolve_seed
from validation.core.settings import count
from validation.suite import quadrature_cases
from validation.suite.case_run import CaseResult
from validation.suite.integration_section import judge_integration
from validation.suite.planning import Planned, plan
from validation.suite.properties import PROPERTIES
from validation.suite.result import SuiteRun
from validation.suite.tasks import INTEGRATE, RISK, run_quietly, tasks_for
from validation.verdict import effort
from validation.verdict.draws.result import Standard

#: The families, and the groups of cases that have no closed form.
GROUPS = (*FAMILIES, *quadrature_cases.CASES)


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
    tasks = tasks_for(planned, families, seed, standard, whole=len(families) >= 4 * runner.cores)
    done, finished = dict[object, Any](), 0
    with sharing_cores():
        for _, outcomes in runner.completed(partial(run_quietly, tasks), range(len(tasks))):
            done |= outcomes
            finished += sum(isinstance(key, Planned) for key in outcomes)
            if progress:
                progress(finished, len(planned))

    cases = [done[each] for each in planned]
    checked = (done.get((family, name)) for family in families for name in PROPERTIES)
    properties = [each for each in checked if each]
    integrated = [each for family in families for each in done[family, INTEGRATE]]
    integration = judge_integration(integrated, standard.false_alarm) if integrated else None
    risk = done.get(RISK)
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
