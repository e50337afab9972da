"""Run one case, and set its published values beside the exact and sampled ones."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from conjugate import Family
from conjugate.arrays import Values
from validation.core.results import Verdict
from validation.suite.case import Case, Published
from validation.verdict.comparison import Comparison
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


def run_case(build: Callable[[], Case], family: str, effort: Effort) -> CaseResult:
    """A case that raises is recorded as failed, so that the rest still run."""
    from validation.verdict.sampled_checks import check_own_model

    name = f"A case of {family}"
    try:
        case = build()
        name, data = case.name, case.prior.observe(**case.data)
        comparison, posterior = check_own_model(case.prior, data, effort), case.prior.update(**data)
        values = tuple(
            published_value(entry, posterior, comparison.kept) for entry in case.published
        )
    except Exception as error:
        return CaseResult(
            name,
            family,
            effort.sampler,
            Verdict.FAIL,
            (f"It raised {type(error).__name__}: {error!s:.300}",),
        )
    wrong = [
        f"The {v.quantity} is {v.exact:.10g}, not the published {v.corrected or v.published}."
        for v in values
        if not v.agrees
    ]
    return CaseResult(
        name,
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
