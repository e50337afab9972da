"""Run one case, and set its published values beside the exact and sampled ones."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from conjugate import Family
from conjugate.arrays import Values
from conjugate.quadrature.margins import Margins
from validation.core.results import Verdict
from validation.references.closed_form import ClosedForm
from validation.suite.case import Case, Published
from validation.suite.quadrature_cases import QuadratureCase
from validation.verdict.comparison import Comparison
from validation.verdict.draws.reference_judge import ReferenceJudge
from validation.verdict.effort import Effort


@dataclass(frozen=True)
class PublishedValue:
    quantity: str
    published: str
    exact: float
    mcmc: float | None
    #: Whether the exact value has the published digits, or the corrected ones after a slip.
    agrees: bool
    corrected: str | None
    slip: str | None


@dataclass(frozen=True)
class CaseResult:
    name: str
    family: str
    sampler: str
    verdict: Verdict
    reasons: tuple[str, ...]
    prior: str | None = None
    n: float | None = None
    source: str | None = None
    published: tuple[PublishedValue, ...] = ()
    #: None where the case raised.
    comparison: Comparison | None = None
    #: Only where samplers were asked for by name; all else in a run is fixed by its seed.
    ess_per_second: float | None = None

    @property
    def largest_error(self) -> float | None:
        """The score furthest from its exact value, in sds; None where no draws were scored."""
        return self.comparison.largest_error if self.comparison else None


def published_value(entry: Published, posterior: Family, draws: Values | None) -> PublishedValue:
    quantity, right = entry.quantity, entry.corrected or entry.printed
    exact = float(quantity.exact(posterior))
    mcmc = float(quantity.from_draws(draws)) if quantity.from_draws and draws else None
    agrees = abs(exact - float(right)) <= 0.5 * 10.0 ** -len(right.partition(".")[2])
    return PublishedValue(
        quantity.name, entry.printed, exact, mcmc, agrees, entry.corrected, entry.slip
    )


def run_case(build: Callable[[], Case | QuadratureCase], family: str, effort: Effort) -> CaseResult:
    """A case that raises is recorded as failed, so that the rest still run."""
    name = f"A case of {family}"
    try:
        case = build()
        name = case.name
        if isinstance(case, Case):
            return _run_conjugate(case, family, effort)
        return _run_quadrature(case, family, effort)
    except Exception as error:
        reason = f"It raised {type(error).__name__}: {error!s:.300}"
        return CaseResult(name, family, effort.sampler, Verdict.FAIL, (reason,))


def _run_conjugate(case: Case, family: str, effort: Effort) -> CaseResult:
    from validation.verdict.sampled_checks import check_own_model

    data = case.prior.observe(**case.data)
    comparison = check_own_model(case.prior, data, effort)
    posterior = case.prior.update(**data)
    values = tuple(published_value(entry, posterior, comparison.kept) for entry in case.published)
    wrong = [
        f"The {v.quantity} is {v.exact:.10g}, not the published {v.corrected or v.published}."
        for v in values
        if not v.agrees
    ]
    return CaseResult(
        case.name,
        family,
        effort.sampler,
        Verdict.FAIL if wrong else comparison.verdict,
        (*wrong, *comparison.reasons),
        repr(case.prior),
        float(case.prior.statistics(data).n),
        case.source,
        values,
        replace(comparison, kept={}),
    )


def _run_quadrature(case: QuadratureCase, family: str, effort: Effort) -> CaseResult:
    from mcmc_models.targets import target_of
    from validation.verdict.density.check import check_density
    from validation.verdict.sampled_checks import check_sampler, sampler_of

    exact, model = case.build()
    target = target_of(model)
    names = [parameter.name for parameter in exact.parameters]
    density = None
    if not isinstance(exact, Margins):
        density = check_density(target, exact, partial(target.constrain, names=names))
    judge = ReferenceJudge(ClosedForm(exact))
    source = sampler_of(target, names, effort, case.target_accept)
    comparison = check_sampler(source, dict, judge, density, effort)
    return CaseResult(
        case.name,
        family,
        effort.sampler,
        comparison.verdict,
        comparison.reasons,
        source=case.source,
        comparison=replace(comparison, kept={}),
    )
