"""Plan a trial: what its decision rule will do, before there are any data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from conjugate import Family, InputError, Mixture, checks
from conjugate.arrays import Array, Floats
from validation.core.plan_answers import Appraisal
from validation.core.results import Result, plain
from validation.exact.marginals import one_probability
from validation.exact.observed import Observed, observe
from validation.text.plans import story
from validation.trials.appraisal import Questions, appraise
from validation.trials.arm import (
    ONLY_ARM,
    Arm,
    changes,
    named_priors,
    require_arms,
    require_known,
    size_unit,
)
from validation.trials.chance import MOST_OUTCOMES, Truth
from validation.trials.claims import parse_criteria
from validation.trials.design import MOST_IN_AN_ARM, Design
from validation.trials.sample_size import smallest

type Priors = Family | Mapping[str, Family]


class SuccessRange(NamedTuple):
    """The outcomes with which a trial succeeds, ends included. Both are nan where there is none."""

    low: Floats
    high: Floats


@dataclass(frozen=True, repr=False, eq=False)
class Plan(Result):
    """A planned trial, as ``plan`` returns it. Answers are worked out when asked for.

    True values and beliefs are passed by the arms' names; a trial's only arm is called ``theta``.
    Printing it, or showing it in a notebook, gives the whole appraisal.

    >>> from conjugate import NormalKnownVariance
    >>> trial = plan(NormalKnownVariance(0, sd=2, data_sd=2), n=379, claim="exp(theta) < 1")
    >>> print(f"{trial.power(theta=np.log(0.75)):.4f}")
    0.7989
    """

    design: Design
    #: The same trial under other priors, by name.
    alternatives: Mapping[str, Design] = field(default_factory=dict)
    questions: Questions = field(default_factory=Questions)

    @property
    def n(self) -> dict[str, float]:
        """Each arm's size; after an interim result, what is still to come."""
        sizes = {name: arm.size for name, arm in self.design.arms.items()}
        return {name: int(n) if float(n).is_integer() else n for name, n in sizes.items()}

    def power(self, **truths: ArrayLike) -> Floats:
        """The chance of success at these true values, which broadcast.

        Where the claim is false, this is the chance of a type I error.
        """
        require_arms("power", truths, self.design.arms)
        chance: Floats = self.design.chance(_checked(self.design, truths))
        return chance

    def type_one_error(self, **control: ArrayLike) -> Floats:
        """The chance of success when the claim only just fails, given the control arm's true value.

        Of several criteria, that with the highest threshold counts. It is nan where the treated
        arm can have no such value.
        """
        error: Floats = self.design.type_one_error(self._control_value(control))
        return error

    def detectable_effect(self, power: float = 0.8, **control: float) -> float:
        """The value of the claim's quantity that gives this power, or nan if none does."""
        value = _one("the control arm's true value", self._control_value(control))
        return self.design.detectable(one_probability("power", power), value)

    def probability_of_success(self, **beliefs: Family | ArrayLike) -> Floats:
        """Power averaged over a belief about each arm, which is a prior of the arms' family.

        It is also called assurance. An arm that is left out is believed to follow its own prior.
        Every belief is one from before the trial, and is updated by any interim result. A number
        in place of a belief fixes that arm's true value.
        """
        stated = _checked(self.design, beliefs)
        chance: Floats = self.design.chance(self.questions.believed(self.design, stated))
        return chance

    def sample_size(self, power: float = 0.8, **truths: float) -> dict[str, float]:
        """The smallest arms, in this plan's proportion, that give this power at these true values.

        An exposure is found to three digits. With counts, power saws up and down as the size
        grows, so a slightly larger trial can fall short again.
        """
        require_arms("sample_size", truths, self.design.arms)
        values = {k: _one(k, v) for k, v in _checked(self.design, truths).items()}
        wanted = one_probability("power", power)
        return Plan(smallest(self.design, wanted, values)).n

    def boundary(self, **control: ArrayLike) -> SuccessRange:
        """The treated arm's outcomes that succeed, given the control arm's outcome.

        An outcome is the number of successes, the total count or the mean. For a proportion, the
        default is every outcome of the control arm, from 0 up.
        """
        other = self.design.boundary.other
        others: Array = np.zeros(())
        if other is None or not other.size:
            require_known("boundary", control, {})
        elif not control and other.outcome_range[1] < MOST_OUTCOMES:
            others = np.arange(other.outcome_range[1] + 1)
        elif list(control) != [other.name]:
            raise InputError(f"give the outcome of the control arm alone, as {other.name}=...")
        else:
            others = (checks.whole if other.discrete else checks.real)(
                other.name, *control.values()
            )
            top = other.outcome_range[1]
            checks.require(others <= top, other.name, others, f"that arm has only {top:g}")
        return SuccessRange(*self.design.successes(others))

    def after(self, **interim: Any) -> "Plan":
        """The rest of the trial, after each arm's summary so far, as for ``update_summary``.

        Its ``power`` is the conditional power, and its ``probability_of_success`` the predictive
        probability. With one arm, the summary's own keywords will do.
        """
        if self.design.control is None and self.design.treated.name not in interim:
            interim = {self.design.treated.name: interim}
        require_known("the interim result", interim, self.design.arms)
        results = {name: _observed(self.design.arms[name], each) for name, each in interim.items()}
        design = _after(self.design, results)
        if not any(arm.size for arm in design.arms.values()):
            raise InputError("the interim result is the whole trial; check_prior analyses it")
        seen = dict(self.questions.seen)
        for name, arm in self.design.arms.items():
            seen[name] = seen.get(name, 0) + arm.size - design.arms[name].size
        alternatives = {name: _after(each, results) for name, each in self.alternatives.items()}
        so_far = (*self.questions.interim, *results.items())
        return Plan(design, alternatives, replace(self.questions, seen=seen, interim=so_far))

    @cached_property
    def appraisal(self) -> Appraisal:
        """Every figure of the report."""
        return appraise(self.design, self.alternatives, self.questions)

    def to_dict(self) -> dict[str, Any]:
        as_dict: dict[str, Any] = plain(self.appraisal)
        return as_dict

    def describe(self) -> str:
        return story(self.appraisal).describe()

    def _control_value(self, given: Mapping[str, ArrayLike]) -> Array:
        control = self.design.control
        if control is None:
            require_known("this question", given, {})
            return 0.0
        if given and list(given) != [control.name]:
            raise InputError(
                f"give the true value of the control arm alone, as {control.name}=...; "
                "plan(control=...) chooses that arm"
            )
        return _checked(self.design, given).get(control.name, control.centre)


def plan(
    prior: Priors,
    n: float | Mapping[str, float],
    claim: str | Mapping[str, float],
    *,
    threshold: float = 0.975,
    alternatives: Sequence[Priors] | Mapping[str, Priors] = (),
    control: str | None = None,
    truth: Mapping[str, float] | None = None,
    power: float | None = None,
    beliefs: Mapping[str, Family] | None = None,
    drift: tuple[float, float] | None = None,
    unit: str | None = None,
) -> Plan:
    """The operating characteristics of a trial of one arm or two, exactly and with no data.

    Parameters
    ----------
    prior
        A ``BetaBinomial``, ``GammaPoisson`` or ``NormalKnownVariance``, or a mixture of one of
        them; for two arms, one for each by name.
    n
        The patients, exposure or observations in each arm, or one number for both.
    claim
        Such as ``"active - placebo > 0"``, ``"active / placebo < 0.8"`` or ``"theta < 0"``. The
        trial succeeds if its posterior probability reaches ``threshold``. A dictionary gives
        several claims, each with its own threshold, and all must be met.
    control
        The arm whose true value may drift from its prior. By default it is the arm with the
        narrower prior, or else the second in the claim.
    alternatives, truth, power, beliefs, drift, unit
        These shape the report alone: other priors to set beside the stated ones; the true values
        hoped for; the power wanted there; the beliefs behind the probability of success; the
        range of the control arm's true value; and what ``n`` counts.

    Returns
    -------
    Plan
        It gives the boundary, type I error, power, sample size and probability of success.

    Examples
    --------
    >>> from conjugate import BetaBinomial
    >>> flat = BetaBinomial(1, 1)
    >>> trial = plan({"active": flat, "placebo": flat}, n={"active": 24, "placebo": 6},
    ...              claim="active - placebo > 0", threshold=0.95)
    >>> print(f"{trial.detectable_effect(0.8, placebo=0.25545885):.3f}")
    0.529
    """
    priors = named_priors(prior)
    if len(priors) > 2:
        raise InputError(f"a plan is for one arm or two, not {len(priors)}; plan each comparison")
    sizes = n if isinstance(n, Mapping) else dict.fromkeys(priors, n)
    require_arms("n", sizes, priors)
    arms = {name: _arm(name, priors[name], sizes[name]) for name in priors}
    if not any(arm.size for arm in arms.values()):
        raise InputError("n is 0, so there is no trial to plan")
    criteria = parse_criteria(claim, threshold, priors)
    for criterion in criteria:
        if not criterion.claim.one_sided:
            raise InputError(
                f'a plan needs one-sided claims, such as "{criterion.quantity.name} > 0"; give '
                "each end of an interval as a criterion of its own"
            )
    require_arms("the claim", {name: 0 for each in criteria for name in each.quantity.arms}, arms)
    if control is not None:
        require_known("control", {control: None}, arms)
    design = Design.of(arms, criteria, control)
    questions = _questions(design, truth, power, beliefs, drift, unit)
    return Plan(design, _candidates(design, alternatives), questions)


def _arm(name: str, prior: Family, size: object) -> Arm:
    where = "n" if name == ONLY_ARM else f"n of arm {name!r}"
    try:
        arm = Arm.planned(name, prior, _one("n", checks.non_negative("n", size)))
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    if not arm.unbounded_size and arm.size > MOST_IN_AN_ARM:
        raise InputError(f"{where} is {arm.size:,.0f}, and the limit is {MOST_IN_AN_ARM:,}")
    return arm


def _one(name: str, value: Array) -> float:
    if isinstance(value, Family) or np.ndim(value):
        raise InputError(f"{name} must be one number here")
    return float(value)


def _checked(design: Design, truths: Mapping[str, Any]) -> dict[str, Truth]:
    require_known("this question", truths, design.arms)
    checked: dict[str, Truth] = {}
    for name, truth in truths.items():
        arm = design.arms[name]
        if isinstance(truth, Family):
            named_priors({f"{name} (prior)": arm.prior, f"{name} (belief)": truth})
            checked[name] = truth
        else:
            checked[name] = values = checks.real(name, truth)
            rule = f"its true value must be {arm.support.description}"
            checks.require(arm.support.contains(values), name, values, rule)
    shapes = [np.shape(value) for value in checked.values() if not isinstance(value, Family)]
    try:
        np.broadcast_shapes(*shapes)
    except ValueError:
        raise InputError(f"true values of shapes {shapes} do not broadcast") from None
    return checked


def _candidates(
    design: Design, given: Sequence[Priors] | Mapping[str, Priors]
) -> dict[str, Design]:
    stated = {name: arm.prior for name, arm in design.arms.items()}
    candidates = {}
    for name, priors in changes(given, stated, (design.control or design.treated).name).items():
        for arm, prior in priors.items():
            try:
                Mixture([0.5, 0.5], [stated[arm], prior])
            except InputError:
                what = " or ".join(["family of prior", *stated[arm].known])
                raise InputError(f"alternative {name!r} gives arm {arm!r} another {what}") from None
        candidates[name] = design.changed(priors)
    return candidates


def _questions(
    design: Design,
    truth: Mapping[str, float] | None,
    power: float | None,
    beliefs: Mapping[str, Family] | None,
    drift: tuple[float, float] | None,
    unit: str | None,
) -> Questions:
    hoped = {name: _one(name, value) for name, value in _checked(design, truth or {}).items()}
    if power is not None:
        power = one_probability("power", power)
    if drift is not None:
        if design.control is None:
            raise InputError(
                "drift is the range of a control arm's true value, so it needs two arms"
            )
        ends = checks.real("drift", drift)
        if np.shape(ends) != (2,) or ends[0] >= ends[1]:
            raise InputError(f"drift must be a low and a high value, not {drift!r:.60}")
        _checked(design, {design.control.name: ends})
        drift = float(ends[0]), float(ends[1])
    believed = _checked(design, beliefs or {})
    return Questions(hoped, power, believed, drift, unit or size_unit(design.treated.prior))


def _observed(arm: Arm, summary: object) -> Observed:
    if not isinstance(summary, Mapping):
        raise InputError(f"the interim result of arm {arm.name!r} must be a dictionary")
    try:
        seen = observe(arm.prior, None, summary, {})
    except InputError as error:
        raise InputError(f"in the interim result of arm {arm.name!r}: {error}") from None
    if _left(arm, seen) < 0:
        raise InputError(f"arm {arm.name!r} has {seen.n:g} so far, but only {arm.size:g} in all")
    return seen


def _left(arm: Arm, seen: Observed) -> float:
    """A standard error implies a size that is not whole, but whole observations are to come."""
    return arm.size - (seen.n if arm.discrete else round(seen.n))


def _after(design: Design, results: Mapping[str, Observed]) -> Design:
    arms = design.arms
    priors = {name: arms[name].prior.absorb(seen.statistics) for name, seen in results.items()}
    return design.changed(priors, {name: _left(arms[name], seen) for name, seen in results.items()})
