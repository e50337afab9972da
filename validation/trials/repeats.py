"""Repeats of a comparison, as the treated arm's true value varies and the control's is held."""

import math
from dataclasses import replace

import numpy as np

from conjugate import UndefinedError
from conjugate.appraisal import Plannable, declared
from conjugate.arrays import Array
from conjugate.distributions.roots import crossings
from validation.core.prior_answers import Accuracy, DecisionRule, Power
from validation.core.summaries import Curve
from validation.priors.operating import POWERS
from validation.text.wording import number
from validation.trials.arm import Arm
from validation.trials.claims import parameter_of
from validation.trials.compared_arms import ComparedArms
from validation.trials.design import MOST_IN_AN_ARM, Design
from validation.trials.drift import drift_values, likely_values, worst_error


def _design(arms: ComparedArms) -> Design:
    declared(arms.priors[arms.control], Plannable)
    each = {name: Arm(name, arms.priors[name], arms.statistics[name]) for name in arms.named}
    if any(arm.size > 100 * MOST_IN_AN_ARM and not arm.unbounded_size for arm in each.values()):
        raise UndefinedError("there are too many outcomes to sum over")
    return Design.of(each, arms.criteria, arms.control if arms.quantity.second else None)


def _estimate(arms: ComparedArms, arm: Arm) -> float:
    """The usual one, or the posterior mean where that is on an edge or there are no data."""
    usual = float(arm.prior.estimate(arm.statistics)[arm.label]) if arm.size else math.nan
    return (
        usual
        if arm.support.inside(usual)
        else float(parameter_of(arms.posteriors[arm.name]).mean())
    )


def _held(arms: ComparedArms, design: Design) -> tuple[float, str]:
    if design.control is None:
        return 0.0, ""
    value = _estimate(arms, design.control)
    return value, f"{design.control.name} held at its estimate, {number(value)}"


def decision_rule(arms: ComparedArms) -> DecisionRule:
    arms.claim.require_stated()
    if not all(each.claim.one_sided for each in arms.criteria):
        raise UndefinedError("give each end of the interval as a criterion of its own")
    design = _design(arms)
    criterion = design.tested[0]
    if criterion.quantity != arms.quantity:
        raise UndefinedError("give the criterion with the highest threshold first")
    control, given = _held(arms, design)
    bounds = [each.bound for each in design.tested if each.quantity == arms.quantity]
    errors = np.nan_to_num(design.chance_at(criterion, np.array(bounds), control))
    effects = {power: design.detectable(power, control) for power in POWERS}
    powers = [Power(x, power, 0.0) for power, x in effects.items() if not math.isnan(x)]
    x = design.effects_to_draw(control, max(bounds, key=abs))
    curve = Curve(x, design.chance_at(criterion, x, control))
    rule = DecisionRule(
        float(errors.max()), 0.0, tuple(powers), given, curve, bounds[errors.argmax()]
    )
    if design.control is None:
        return rule
    if max(arm.size for arm in design.arms.values()) > MOST_IN_AN_ARM and design.treated.discrete:
        return rule
    drift = drift_values(design.control, control, None)
    likely = likely_values(design.control, control, arms.level)
    try:
        worst = worst_error(design, drift, design.type_one_error(drift), likely)
    except UndefinedError:
        worst = None
    return replace(rule, control=design.control.name, worst=worst)


def _bias_and_variance(arm: Arm, truths: Array) -> tuple[Array, Array, Array]:
    """Of the posterior mean; and the variance of the usual estimate, which has no bias."""
    outcomes, weights = arm.sampling(truths).nodes(0.125)
    posterior = parameter_of(arm.posterior(outcomes)).mean()
    errors = posterior - truths
    usual = arm.prior.estimate(arm.statistics_of(outcomes))[arm.label] - truths
    bias = (weights * errors).sum(0)
    return bias, (weights * (errors - bias) ** 2).sum(0), (weights * usual**2).sum(0)


def accuracy(arms: ComparedArms) -> Accuracy:
    quantity = arms.quantity
    if quantity.is_ratio or quantity.scale != "own":
        raise UndefinedError("it is given for a difference, not for a ratio or its log")
    design = _design(arms.with_first_criterion())
    treated, (control, given) = design.treated, _held(arms, design)
    if not all(arm.size for arm in design.arms.values()):
        raise UndefinedError("an arm with no data has no usual estimate")
    other = _bias_and_variance(design.control, np.array([control])) if design.control else (0, 0, 0)

    def excess(effects: Array) -> Array:
        own = _bias_and_variance(
            treated, quantity.solve(treated.name, effects, np.float64(control))
        )
        return ((own[0] - other[0]) ** 2 + own[1] + other[1]) / (own[2] + other[2]) - 1

    def effect_at(value: Array) -> Array:
        return quantity.at(dict(zip(design.arms, (value, control), strict=False)))

    seen = _estimate(arms, treated)
    steps = treated.reach(8 * treated.standard_error(seen), 3) * np.linspace(-1, 1, 41)
    x = np.sort(effect_at(treated.support.constrain(treated.support.unconstrain(seen) + steps)))
    y = excess(x)
    edges = np.r_[x[0], crossings(excess, x).at, x[-1]].tolist()
    first = 0 if y[0] < 0 else 1
    wins = tuple(zip(edges[first::2], edges[first + 1 :: 2], strict=False))
    return Accuracy(wins, (edges[0], edges[-1]), given, Curve(x, y + 1), float(effect_at(seen)))
