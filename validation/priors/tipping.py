"""The priors at which the decision changes."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from conjugate import Family, Mixture
from conjugate.arrays import Array, stack_last
from conjugate.distributions.roots import crossings
from validation.core.prior_answers import ErrorCurve, TippingPoint
from validation.priors.problem import Problem
from validation.priors.vague import weight_split

_STRENGTHS = np.log(10) * np.linspace(-6, 6, 145)
#: Beyond this, and below its inverse, floats are too near their limits to be trusted.
_FAR = 1e250
_CURVE_POINTS = 41


class _Dial(NamedTuple):
    """One way to change the prior of one parameter, by a step on some scale."""

    label: str
    quantity: str
    build: Callable[[Array], Family]
    #: The quantity's value at a step.
    read: Callable[[Array], Array]
    grid: Array
    #: The stated prior's step.
    stated: float = 0.0


def tipping_points(problem: Problem) -> tuple[TippingPoint, ...]:
    """Of the claim's parameter, then of a variance beside it, then of the weight."""
    problem.claim.require_stated()
    problem.prior.require_proper("mean, sd or weight to vary")
    dials = [_centre(problem, ("mean", "median", "centre")), _width(problem, by_sd=True)]
    for parameter in problem.prior.parameters:
        if not parameter.shape and parameter.name != problem.label:
            other = problem.about(parameter.name)
            dials += [_centre(other, ("centre",)), _width(other, by_sd=False)]
    points = [point for dial in dials for point, _ in _search(problem, dial)]
    return (*points, *_of_weight(problem))


def _search(problem: Problem, dial: _Dial) -> Iterator[tuple[TippingPoint, float]]:
    """Each tipping point, with its step."""

    def each_step(function: Callable[[Family], Array], steps: Array) -> Array:
        size = len(problem.prior.labels) ** 2
        return problem.in_blocks(lambda block: function(dial.build(block)), steps, size)

    found = crossings(lambda steps: each_step(problem.margin_under, steps), dial.grid)
    first, last = map(float, dial.read(dial.grid[[0, -1]]))
    stated = float(dial.read(dial.stated))
    searched = (min(first, last), max(first, last))
    nowhere = TippingPoint(dial.quantity, stated, np.nan, None, None, searched, dial.label)
    if not found.at.size:
        yield nowhere, np.nan
    for root, rising in zip(found.at, found.rising, strict=True):
        steps = _steps_to_draw(dial, root)
        y = each_step(problem.measure, steps)
        tipped = dial.build(root)
        point = replace(
            nowhere,
            value=float(dial.read(root)),
            accepted_above=bool(rising == (last > first)),
            prior_call=repr(tipped),
            distance=_distance(problem, tipped, dial.label),
            curve=ErrorCurve(dial.read(steps), y, 0 * y, dial.label, dial.quantity, stated),
        )
        yield point, root


def _steps_to_draw(dial: _Dial, root: float) -> Array:
    """From a little before the stated prior to well past the tipping one."""
    if dial.quantity == "weight":
        # Evenly in the weight, and in its odds around the root, where the curve may be a step.
        even = special.logit(np.linspace(0, 1, _CURVE_POINTS)).clip(dial.grid[0], dial.grid[-1])
        return np.union1d(even, root + np.linspace(-4, 4, 9))
    steps = dial.stated + (root - dial.stated) * np.linspace(-0.25, 1.5, _CURVE_POINTS)
    return np.sort(steps).clip(dial.grid[0], dial.grid[-1])


def _distance(problem: Problem, other: Family, label: str) -> float:
    """The largest gap between the CDFs of the changed parameter, or of the claim's."""
    gaps = []
    for each in {label, problem.label}:
        stated, changed = problem.prior.marginal(each), other.marginal(each)
        levels = np.linspace(0.01, 0.99, 25)
        centre = problem.prior.by_label(problem.posterior.centre())[each]
        x = np.r_[stated.ppf(levels), changed.ppf(levels)]
        x = np.r_[x[(abs(x) > 1 / _FAR) & (abs(x) < _FAR)], centre]
        gaps.append(np.nanmax(abs(stated.cdf(x) - changed.cdf(x))))
    return float(max(gaps))


def _centre(problem: Problem, quantities: tuple[str, ...]) -> _Dial:
    """It is read as the first of ``quantities`` that the stated prior has."""

    def build(shift: Array) -> Family:
        return problem.adjusted(problem.prior, shift)

    readers: dict[str, Callable[[Array], Array]] = {
        "mean": lambda shift: build(shift).marginal(problem.label).mean(),
        "median": lambda shift: build(shift).marginal(problem.label).median(),
        "centre": lambda shift: problem.centre(build(shift)),
    }
    quantity = next(name for name in quantities if abs(readers[name](0.0)) < _FAR)
    free, error = problem.support.unconstrain, problem.standard_error
    centres = free(np.array([problem.centre(problem.prior), problem.centre(problem.posterior)]))
    distance = max(abs(free(end) - centres).sum() for end in problem.claim.ends)
    # A weak prior has to move far: by the data's distance from the bound, over its own weight.
    reach = problem.limit(10 * (distance + 10 * error) * (1 + problem.n / min(problem.sizes)), 15.0)
    grid = error * np.sinh(np.linspace(-1, 1, 401) * np.arcsinh(reach / error))
    return _Dial(problem.label, quantity, build, readers[quantity], grid)


def _width(problem: Problem, by_sd: bool) -> _Dial:
    def build(log_strength: Array) -> Family:
        return problem.adjusted(problem.prior, strength=np.exp(log_strength))

    def sd(log_strength: Array) -> Array:
        return problem.sd_at(np.exp(log_strength))

    # A million times stronger than the data, too, however weak the stated prior is.
    beyond = np.log(problem.n / max(problem.sizes))
    grid = np.unique(np.r_[_STRENGTHS, _STRENGTHS + beyond].round(12))
    if by_sd and np.isfinite(sd(grid[0])):
        return _Dial(problem.label, "sd", build, sd, grid)
    return _Dial(problem.label, "strength", build, np.exp, grid)


def _of_weight(problem: Problem) -> Iterator[TippingPoint]:
    """The weight on the informative part, with the rest on a part that really is vague."""
    split = weight_split(problem)

    def build(odds: Array) -> Family:
        return Mixture(special.expit(stack_last([odds, -odds])), [split.informative, split.wide])

    # The ends round to exactly 0 and 1: in a gross conflict, any vague weight at all can decide.
    grid = np.linspace(-800, 800, 401)
    stated = special.logit(min(split.weight, 1.0))
    dial = _Dial(problem.label, "weight", build, special.expit, grid, stated)
    for point, odds in _search(problem, dial):
        yield replace(point, against=repr(split.wide), vague_weight=float(special.expit(-odds)))
