"""The comparison under other priors: automatic ones, powers, tipping points and strengths."""

import math
from collections.abc import Container, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from conjugate import Family, InputError
from conjugate.appraisal import Temperable, declared
from conjugate.arrays import Array
from conjugate.distributions import Distribution
from conjugate.distributions.quadrature import panels
from conjugate.distributions.tabulated import Tabulated
from conjugate.family import Statistics
from validation.core.analysis import Asker
from validation.core.prior_answers import Alternative, Scaled, Strength, TippingPoint
from validation.exact.curves import peak_scaled
from validation.priors.alternatives import AUTOMATIC, automatic_kinds, automatic_name, levels
from validation.priors.power_scaling import POWERS
from validation.priors.slider import STRENGTHS
from validation.priors.tipping import tipping_points
from validation.trials.claims import TIE, Criterion, parameter_of
from validation.trials.compared_arms import ComparedArms


def automatic(arms: ComparedArms, taken: Container[str], ask: Asker) -> Iterator[Alternative]:
    for kind in automatic_kinds(arms.alone(arms.control)):
        name = automatic_name(kind, taken)
        if row := ask(f"{kind}_prior", partial(_automatic, arms, kind, name), None):
            yield row


def _automatic(arms: ComparedArms, kind: str, name: str) -> Alternative:
    """A sceptic doubts the treated arm. The other kinds change every arm that has data."""
    if kind != "sceptical":
        made = {arm: AUTOMATIC[kind](arms.alone(arm)) for arm in _with_data(arms)}
        changed = arms.under({arm: each.prior for arm, each in made.items()})
        where = "in each arm, " if len(made) > 1 else ""
        return changed.row(name, kind, where + next(iter(made.values())).meaning)
    arms.claim.require_stated()
    prior, meaning = AUTOMATIC[kind](arms.alone(arms.treated))
    changed, criterion = arms.under({arms.treated: prior}), arms.criteria[0]
    if criterion.probability(changed.posteriors) > criterion.probability(arms.posteriors):
        return arms.row(name, kind, "the stated priors, since a sceptic's would favour the claim")
    if arms.treated != arms.control:
        meaning = f"for {arms.treated}, with {arms.control} at its posterior median: {meaning}"
    return changed.row(name, kind, meaning)


def _with_data(arms: ComparedArms) -> list[str]:
    return [arm for arm in arms.named if arms.statistics[arm].n]


def tipping(arms: ComparedArms, ask: Asker) -> tuple[TippingPoint, ...]:
    """One arm's prior changes at a time."""

    def of(arm: str) -> list[TippingPoint]:
        arms.claim.require_stated()
        problem = arms.holding_others(arm)
        return [
            replace(
                each,
                variable=arm if each.variable == problem.label else f"{each.variable} of {arm}",
            )
            for each in tipping_points(problem)
        ]

    return tuple(
        each for arm in _with_data(arms) for each in ask("tipping_points", partial(of, arm), [])
    )


def strengths(arms: ComparedArms) -> tuple[Strength, ...]:
    """Of the control arm's prior."""
    arm, problem = arms.control, arms.alone(arms.control)
    problem.prior.require_proper("strength to vary")
    swept = problem.adjusted(problem.prior, strength=np.array(STRENGTHS))
    posteriors = arms.under({arm: swept}).posteriors
    after = arms.distribution(posteriors)
    lower, median, upper = after.ppf(levels(arms.level)[:, None])
    reach = 0.4 * (upper - lower)
    low, high = after.support()
    x = np.linspace(
        np.maximum(lower - reach, low + reach / 100), np.minimum(upper + reach, high), 30
    )
    heights = after.logpdf(x)
    probability = np.broadcast_to(arms.criteria[0].probability(posteriors), len(STRENGTHS))
    accepted = arms.accepted(posteriors) or [None] * len(STRENGTHS)
    mean, sd = after.mean().tolist(), after.std().tolist()
    frames = []
    for i, strength in enumerate(STRENGTHS):
        curve = peak_scaled(x[:, i], heights[:, i])
        # Every frame reaches both ends, so that the axis holds still.
        padded = replace(
            curve, x=np.r_[x.min(), curve.x, x.max()], y=np.r_[np.nan, curve.y, np.nan]
        )
        frame = Strength(
            prior_call=repr(problem.adjusted(problem.prior, strength=strength)),
            mean=mean[i],
            sd=sd[i],
            median=float(median[i]),
            interval=(float(lower[i]), float(upper[i])),
            claim_probability=float(probability[i]),
            accepted=accepted[i],
            strength=strength,
            curves={"posterior": padded},
            variable=arm,
        )
        frames.append(frame)
    return tuple(frames)


def power_scaling(arms: ComparedArms) -> tuple[Scaled, ...]:
    """Every arm's prior, or every arm's likelihood, is raised to the power."""
    stated, found = arms.distribution(arms.posteriors), []
    for part, figures in (("prior", _with_scaled_priors), ("likelihood", _with_scaled_data)):
        for power in POWERS:
            mean, sd, chances = figures(arms, power)
            met = all(p >= c.threshold - TIE for p, c in zip(chances, arms.criteria, strict=True))
            shift = (
                float((mean - stated.mean()) / stated.std())
                if np.isfinite(stated.std())
                else math.nan
            )
            accepted = met if len(chances) > 1 and not math.isnan(chances[0]) else None
            found.append(Scaled(part, power, mean, sd, chances[0], shift, accepted))
    return tuple(found)


#: The quantity's mean and sd, and each criterion's probability.
type _Figures = tuple[float, float, list[float]]


def _figures(arms: ComparedArms, posteriors: dict[str, Family]) -> _Figures:
    after = arms.distribution(posteriors)
    chances = [float(each.probability(posteriors)) for each in arms.criteria]
    return float(after.mean()), float(after.std()), chances


def _with_scaled_data(arms: ComparedArms, power: float) -> _Figures:
    return _figures(arms, {k: arms.priors[k].absorb(arms.statistics[k], power) for k in arms.named})


def _with_scaled_priors(arms: ComparedArms, power: float) -> _Figures:
    try:
        members = {
            arm: [_tempered(each, arms.statistics[arm], power) for each in arms.priors[arm].members]
            for arm in arms.named
        }
    except _Improper:
        return math.nan, math.nan, [math.nan] * len(arms.criteria)
    if all(len(own) == 1 for own in members.values()):
        return _figures(arms, {arm: own[0] for arm, own in members.items()})
    # A mixture to a power is no mixture, so its posterior is tabulated.
    each = {
        arm: _scaled_mixture(arms.priors[arm], arms.statistics[arm], power, own)
        for arm, own in members.items()
    }
    quantity = arms.quantity
    nodes = [each[arm].nodes(0.1) for arm in quantity.arms]
    values = quantity.at(dict(zip(quantity.arms, np.ix_(*(x for x, _ in nodes)), strict=True)))
    masses = math.prod(np.ix_(*(weights for _, weights in nodes)))
    mean, sd = math.nan, math.nan
    # A ratio's moments come from tails that no table reaches.
    if not quantity.is_ratio:
        mean = float(np.sum(masses * values))
        sd = float(np.sqrt(np.sum(masses * (values - mean) ** 2)))
    return mean, sd, [_probability(criterion, each) for criterion in arms.criteria]


class _Improper(InputError):
    """The scaled posterior does not integrate to 1."""


def _tempered(prior: Family, statistics: Statistics, power: float) -> Family:
    posterior = declared(prior, Temperable).tempered(power).absorb(statistics)
    try:
        # The constructor knows which hyperparameters are proper.
        return type(posterior)(**posterior.hyperparameters)
    except InputError as error:
        raise _Improper(str(error)) from None


def _scaled_mixture(
    prior: Family, statistics: Statistics, power: float, members: list[Family]
) -> Distribution:
    if len(members) == 1:
        return parameter_of(members[0])
    if len(prior.labels) > 1:
        raise InputError("mixtures of priors on several parameters are not scaled arm by arm")
    support = prior.parameters[0].support
    marks = [parameter_of(each).at_score(np.linspace(-7, 7, 57)) for each in members]
    grid = np.unique(support.unconstrain(support.interior(np.concatenate(marks))))

    def log_density(free: Array) -> Array:
        x = support.interior(support.constrain(free))
        values = {prior.labels[0]: x}
        return (
            power * prior.log_density(values)
            + prior.log_kernel(values, statistics)
            + support.log_jacobian(x)
        )

    points, widths = panels(np.stack([grid[:-1], grid[1:]]), 4)
    cells = special.logsumexp(log_density(points), b=widths, axis=0)
    total = special.logsumexp(cells)
    below = np.r_[0, np.cumsum(np.exp(cells - total))]
    return Tabulated(grid, below, np.exp(log_density(grid) - total), support)


def _probability(criterion: Criterion, each: dict[str, Distribution]) -> float:
    """Averaged over the narrower arm, in steps of its normal score."""
    quantity, claim = criterion.quantity, criterion.claim
    if not claim.stated:
        return math.nan
    free = quantity.scale.support.unconstrain
    narrow, *_, wide = sorted(
        2 * quantity.arms, key=lambda arm: np.ptp(free(np.array(each[arm].interval(0.5))))
    )
    x, weights = each[narrow].nodes(0.02)
    below = [weights @ each[wide].cdf(quantity.solve(wide, end, x)) for end in claim.ends]
    if not claim.one_sided:
        return float(abs(below[1] - below[0]))
    return float(1 - below[0] if criterion.rises_with(wide) else below[0])
