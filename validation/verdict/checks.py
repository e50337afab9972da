"""The public checks of draws and of models. PyMC loads only for those that need a model."""

from collections.abc import Mapping
from typing import Any

from conjugate import Family, InputError
from conjugate.arrays import Array
from conjugate.checks import call
from mcmc_models.intake import is_model
from validation.core.results import Verdict
from validation.core.seeds import resolve_seed
from validation.exact.marginals import require_single
from validation.references.closed_form import ClosedForm
from validation.references.numerical import NumericalPosterior
from validation.verdict.comparison import Comparison, DrawsOrigin, build_comparison
from validation.verdict.draws import inputs
from validation.verdict.draws.judge import Judge
from validation.verdict.draws.reference_judge import ReferenceJudge
from validation.verdict.draws.result import Standard
from validation.verdict.draws.sampler_records import count_divergences
from validation.verdict.effort import FALSE_ALARM, FIXED_TOLERANCE, Effort, standard
from validation.verdict.variables import Variables


def compare(
    draws: Any,
    posterior: Any,
    tolerance: float = FIXED_TOLERANCE,
    *,
    variables: Variables | None = None,
    false_alarm: float = FALSE_ALARM,
    prior: Family | None = None,
    divergences: int | None = None,
    approximate: bool = False,
    seed: int = 0,
) -> Comparison:
    """Do these draws follow the posterior?

    Parameters
    ----------
    draws : DataTree or dict
        Arrays shaped (chain, draw, ...) by variable, without warm-up and not thinned.
    posterior : Family, model, NumericalPosterior, DataTree or dict
        An exact posterior; a PyMC or Bambi model, or what ``integrate`` made of one; or draws that
        you trust. A model is integrated, or where that is not reliable gives Stein scores.
    tolerance : float
        The error, in posterior sds, that a pass rules out.
    variables : dict, optional
        For each parameter that the draws hold under another name or scale, where to find it:
        ``{"theta": "mu", "sigma2": ("sigma", "sd")}``.
    false_alarm : float
        The most often that right draws may fail.
    prior, divergences : optional
        These only add to the report.
    approximate : bool
        For ADVI, Laplace or Pathfinder: fail only an error shown to exceed the tolerance, and
        report the size of each.
    seed : int
        Of a model's numerical reference. It is fixed, so that the same draws get the same verdict.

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
    held_to = standard(tolerance, false_alarm, approximate)
    judge = _judged(draws, posterior, variables, prior, held_to, resolve_seed(seed))
    if divergences is None:
        divergences = count_divergences(draws)
    origin = DrawsOrigin(divergences=divergences)
    return build_comparison(judge, judge.decide(held_to), held_to, origin)


def _judged(
    draws: Any,
    posterior: Any,
    variables: Variables | None,
    prior: Family | None,
    held_to: Standard,
    seed: int,
) -> Judge:
    if _is_of_a_model(posterior):
        from validation.verdict.open_checks import judge_against_model

        return judge_against_model(draws, posterior, variables, held_to, seed)
    if isinstance(posterior, Mapping):
        from validation.verdict.draws.trusted import read_trusted

        trusted, axes = read_trusted(posterior)
        judge = ReferenceJudge(trusted)
        judge.add(inputs.read(draws, trusted.parameters, variables, axes))
        return judge
    judge = ReferenceJudge(ClosedForm(_exact(posterior), prior))
    judge.add(inputs.read(draws, posterior.parameters, variables))
    return judge


def _is_of_a_model(posterior: object) -> bool:
    return is_model(posterior) or isinstance(posterior, NumericalPosterior)


def _exact(posterior: object) -> Family:
    if not isinstance(posterior, Family):
        raise InputError(
            "posterior must be one of conjugate's families, a PyMC or Bambi model, a result of "
            f"integrate, or trusted draws, not {posterior!r:.60}"
        )
    require_single("posterior", posterior).require_proper("draws to compare with")
    return posterior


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
    posterior: Any = None,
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
    """Does this model have this posterior? With none given, does the sampler get the model right?

    Parameters
    ----------
    model : pm.Model or bambi.Model
    posterior : Family, model, NumericalPosterior, DataTree or dict, optional
        Against a family, the model's density is checked and then its draws. Against another model
        the densities decide where the variables of one give the other's, and otherwise draws of
        the variables that they share. Against trusted draws, or with none, the draws decide.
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
    from validation.verdict import open_checks
    from validation.verdict.sampled_checks import check_user_model

    effort = Effort.checked(draws, chains, seed, tolerance, false_alarm, sampler, tune)
    if posterior is None:
        if variables:
            raise InputError("variables= maps a model onto a posterior, and none was given")
        return open_checks.check_own_posterior(model, effort)
    if _is_of_a_model(posterior):
        return open_checks.check_two_models(model, posterior, variables, effort)
    if isinstance(posterior, Mapping):
        return open_checks.check_against_trusted(model, posterior, variables, effort)
    return check_user_model(model, _exact(posterior), variables, effort)


def assert_agrees(draws_or_model: Any, posterior: Any = None, **options: Any) -> Comparison:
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
    check = check_model if is_model(draws_or_model) else compare
    result = check(draws_or_model, posterior, **options)
    if result.verdict is not Verdict.PASS:
        raise AssertionError(result.describe())
    return result
