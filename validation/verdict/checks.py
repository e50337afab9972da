"""The public checks against an exact posterior. PyMC loads only for those that sample."""

from collections.abc import Mapping
from typing import Any

from conjugate import Family
from conjugate.arrays import Array
from conjugate.checks import call
from validation.core.results import Verdict
from validation.exact.marginals import require_single
from validation.verdict.comparison import Comparison, Sampling, conclude
from validation.verdict.draws import inputs
from validation.verdict.draws.judge import Judge
from validation.verdict.draws.sampler_records import count_divergences
from validation.verdict.effort import FALSE_ALARM, FIXED_TOLERANCE, Effort, standard
from validation.verdict.variables import Variables


def compare(
    draws: Any,
    posterior: Family,
    tolerance: float = FIXED_TOLERANCE,
    *,
    variables: Variables | None = None,
    false_alarm: float = FALSE_ALARM,
    prior: Family | None = None,
    divergences: int | None = None,
) -> Comparison:
    """Do these draws, a DataTree or ``{name: array (chain, draw, ...)}``, follow the posterior?

    ``prior`` and ``divergences`` only add to the report.
    """
    require_single("posterior", posterior).require_proper("draws to compare with")
    held_to, judge = standard(tolerance, false_alarm), Judge(posterior)
    judge.add(inputs.read(draws, posterior, variables))
    sampling = Sampling(
        divergences=count_divergences(draws) if divergences is None else divergences
    )
    return conclude(judge, judge.decide(held_to), held_to, sampling, posterior, prior)


def cross_validate(
    prior: Family,
    y: Array,
    draws: int | None = None,
    chains: int = 4,
    seed: int | None = None,
    *,
    tolerance: float | None = None,
    false_alarm: float = FALSE_ALARM,
    sampler: str = "nutpie",
    tune: int = 1000,
    **design: Array,
) -> Comparison:
    """Our PyMC model against the closed form. ``design`` is as for ``prior.update``.

    Without ``draws`` it samples until decided, at a tolerance of 0.05; with them, 0.15.
    """
    from validation.verdict.sampled_checks import check_own_model

    effort = Effort.checked(draws, chains, seed, tolerance, false_alarm, sampler, tune)
    require_single("the posterior", require_single("prior", prior).update(y, **design))
    return check_own_model(prior, call(prior.observe, (y,), design), effort)


def check_model(
    model: Any,
    posterior: Family,
    seed: int | None = None,
    *,
    variables: Variables | None = None,
    draws: int | None = None,
    chains: int = 4,
    tolerance: float | None = None,
    false_alarm: float = FALSE_ALARM,
    sampler: str = "nutpie",
    tune: int = 1000,
) -> Comparison:
    """Does this PyMC model have this posterior? Its density is checked, then its draws."""
    from validation.verdict.sampled_checks import check_user_model

    effort = Effort.checked(draws, chains, seed, tolerance, false_alarm, sampler, tune)
    require_single("posterior", posterior).require_proper("draws to compare with")
    return check_user_model(model, posterior, variables, effort)


def assert_agrees(draws_or_model: Any, posterior: Family, **options: Any) -> Comparison:
    """Raise AssertionError unless ``compare``, or for a model ``check_model``, gives a pass."""
    __tracebackhide__ = True
    is_model = hasattr(draws_or_model, "free_RVs") and not isinstance(draws_or_model, Mapping)
    result = (check_model if is_model else compare)(draws_or_model, posterior, **options)
    if result.verdict is not Verdict.PASS:
        raise AssertionError(result.describe())
    return result
