"""The public checks against an exact posterior. PyMC loads only for those that sample."""

from collections.abc import Mapping
from typing import Any

from conjugate import Family
from conjugate.arrays import Array
from conjugate.checks import call
from validation.core.results import Verdict
from validation.exact.marginals import require_single
from validation.references.closed_form import ClosedForm
from validation.verdict.comparison import Comparison, Provenance, build_comparison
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
    """Do these draws follow the posterior?

    Parameters
    ----------
    draws : DataTree or dict
        Arrays shaped (chain, draw, ...) by variable, without warm-up and not thinned.
    posterior : Family
        The exact posterior.
    tolerance : float
        The error, in posterior sds, that a pass rules out.
    variables : dict, optional
        For each parameter that the draws hold under another name or scale, where to find it:
        ``{"theta": "mu", "sigma2": ("sigma", "sd")}``.
    false_alarm : float
        The most often that right draws may fail.
    prior, divergences : optional
        These only add to the report.

    Returns
    -------
    Comparison
        Pass, fail or inconclusive, with the reasons.

    Examples
    --------
    >>> from conjugate import GammaPoisson
    >>> posterior = GammaPoisson(shape=3, rate=5).update([3], exposure=2)
    >>> draws = posterior.sample((4, 1000), rng=1)
    >>> print(compare(draws, posterior).verdict)
    pass
    >>> print(compare({"theta": 1.2 * draws["theta"]}, posterior).verdict)
    fail
    """
    require_single("posterior", posterior).require_proper("draws to compare with")
    held_to = standard(tolerance, false_alarm)
    judge = Judge(ClosedForm(posterior, prior))
    judge.add(inputs.read(draws, posterior.parameters, variables))
    if divergences is None:
        divergences = count_divergences(draws)
    provenance = Provenance(divergences=divergences)
    return build_comparison(judge, judge.decide(held_to), held_to, provenance)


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
    """Hold our PyMC model of a prior against its closed form.

    It checks the model's density and evidence, its draws, and its posterior predictive draws.

    Parameters
    ----------
    prior : Family
    y, **design : array
        The data, as for ``prior.update``.
    draws, chains, seed, tolerance, false_alarm, sampler, tune
        As for ``check_model``.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from conjugate import GammaPoisson
    >>> print(cross_validate(GammaPoisson(3, 5), [3, 0], exposure=[2, 1], seed=1).verdict)
    pass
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
    """Does this PyMC model have this posterior? Its density is checked, then its draws.

    Parameters
    ----------
    model : pm.Model
    posterior : Family
        The exact posterior.
    seed : int, optional
        By default a fresh one, which the result records.
    variables, false_alarm
        As for ``compare``.
    draws : int, optional
        In each chain. By default it draws more until the verdict is decided.
    chains, tune : int
        The number of chains, and of warm-up draws in each.
    tolerance : float, optional
        The error, in sds, that a pass rules out: 0.05, or 0.15 for a given number of draws.
    sampler : {"nutpie", "pymc", "metropolis", "slice", "numpyro"}

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import pymc as pm
    >>> from conjugate import BetaBinomial
    >>> with pm.Model() as model:
    ...     _ = pm.Binomial("y", n=10, p=pm.Beta("theta", 1, 1), observed=2)
    >>> print(check_model(model, BetaBinomial(3, 9), seed=1).verdict)
    pass
    """
    from validation.verdict.sampled_checks import check_user_model

    effort = Effort.checked(draws, chains, seed, tolerance, false_alarm, sampler, tune)
    require_single("posterior", posterior).require_proper("draws to compare with")
    return check_user_model(model, posterior, variables, effort)


def assert_agrees(draws_or_model: Any, posterior: Family, **options: Any) -> Comparison:
    """Raise AssertionError on anything but a pass, for use in a test.

    Parameters
    ----------
    draws_or_model, posterior, **options
        As for ``compare``, or for a model ``check_model``.

    Returns
    -------
    Comparison
        One that passed. The error's message is the description of one that did not.

    Examples
    --------
    >>> from conjugate import BetaBinomial
    >>> draws = BetaBinomial(4, 9).sample((4, 1000), rng=1)
    >>> assert_agrees(draws, BetaBinomial(3, 9))  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    AssertionError: Fail: this is not the exact posterior...
    """
    __tracebackhide__ = True
    is_model = hasattr(draws_or_model, "free_RVs") and not isinstance(draws_or_model, Mapping)
    result = (check_model if is_model else compare)(draws_or_model, posterior, **options)
    if result.verdict is not Verdict.PASS:
        raise AssertionError(result.describe())
    return result
