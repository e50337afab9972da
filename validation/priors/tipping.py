"""The priors at which the claim's probability crosses the threshold."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from conjugate import Family, Mixture
from conjugate.arrays import Array, stack_last
from conjugate.distributions.roots import crossings
from validation.core.prior_answers import TippingPoint
from validation.priors.problem import Problem
from validation.priors.vague import weight_split

_STRENGTHS = np.log(10) * np.linspace(-6, 6, 145)
#: Beyond this, and below its inverse, floats are too near their limits to be trusted.
_FAR = 1e250


def tipping_points(problem: Problem) -> tuple[TippingPoint, ...]:
    problem.claim.require_stated()
    problem.prior.require_proper("mean, sd or weight to vary")
    points = [point for point, _ in (*_of_mean(problem), *_of_sd(problem))]
    return (*points, *_of_weight(problem))


def _search(
    problem: Problem,
    quantity: str,
    stated: Array,
    grid: Array,
    build: Callable[[Array], Family],
    read: Callable[[Array], Array],
) -> Iterator[tuple[TippingPoint, float]]:
    """Each tipping point, with its place on the grid.

    ``build`` makes the prior at each point of the grid, and ``read`` gives its quantity.
    """

    def margin(x: Array) -> Array:
        return problem.margin(build(x).absorb(problem.statistics))

    each = len(problem.prior.labels) ** 2
    found = crossings(lambda x: problem.in_blocks(margin, x, each), grid)
    first, last = map(float, read(grid[[0, -1]]))
    searched = (min(first, last), max(first, last))
    nowhere = TippingPoint(quantity, float(stated), np.nan, None, None, searched)
    for root, rising in zip(found.at, found.rising, strict=True):
        tipped = build(root)
        point = replace(
            nowhere,
            value=float(read(root)),
            accepted_above=bool(rising == (last > first)),
            prior_call=repr(tipped),
            distance=_distance(problem, tipped),
        )
        yield point, root
    if not found.at.size:
        yield nowhere, np.nan


def _distance(problem: Problem, other: Family) -> float:
    stated, changed = problem.prior.marginal(problem.label), other.marginal(problem.label)
    levels = np.linspace(0.01, 0.99, 25)
    x = np.r_[stated.ppf(levels), changed.ppf(levels)]
    x = np.r_[x[(abs(x) > 1 / _FAR) & (abs(x) < _FAR)], problem.claim.bound]
    return float(np.nanmax(abs(stated.cdf(x) - changed.cdf(x))))


def _of_mean(problem: Problem) -> Iterator[tuple[TippingPoint, float]]:
    def build(shift: Array) -> Family:
        return problem.adjusted(problem.prior, shift)

    readers: dict[str, Callable[[Array], Array]] = {
        "mean": lambda shift: build(shift).marginal(problem.label).mean(),
        "median": lambda shift: build(shift).marginal(problem.label).median(),
        "centre": lambda shift: problem.centre(build(shift)),
    }
    quantity = next(name for name, read in readers.items() if abs(read(0.0)) < _FAR)
    free, error = problem.support.unconstrain, problem.standard_error
    distance = abs(free(problem.claim.bound) - free(problem.centre(problem.prior)))
    distance += abs(free(problem.claim.bound) - free(problem.centre(problem.posterior)))
    # A weak prior has to move far: by the data's distance from the bound, over its own weight.
    reach = problem.limit(10 * (distance + 10 * error) * (1 + problem.n / min(problem.sizes)), 15.0)
    grid = error * np.sinh(np.linspace(-1, 1, 401) * np.arcsinh(reach / error))
    return _search(problem, quantity, readers[quantity](0.0), grid, build, readers[quantity])


def _of_sd(problem: Problem) -> Iterator[tuple[TippingPoint, float]]:
    def build(log_strength: Array) -> Family:
        return problem.adjusted(problem.prior, strength=np.exp(log_strength))

    def sd(log_strength: Array) -> Array:
        return build(log_strength).marginal(problem.label).std()

    # A million times stronger than the data, too, however weak the stated prior is.
    beyond = np.log(problem.n / max(problem.sizes))
    grid = np.unique(np.r_[_STRENGTHS, _STRENGTHS + beyond].round(12))
    if np.isfinite(sd(grid[0])):
        return _search(problem, "sd", sd(0.0), grid, build, sd)
    return _search(problem, "strength", 1.0, grid, build, np.exp)


def _of_weight(problem: Problem) -> Iterator[TippingPoint]:
    """The weight on the informative part, with the rest on a part that really is vague."""
    split = weight_split(problem)

    def build(odds: Array) -> Family:
        return Mixture(special.expit(stack_last([odds, -odds])), [split.informative, split.wide])

    # The ends round to exactly 0 and 1: in a gross conflict, any vague weight at all can decide.
    grid = np.linspace(-800, 800, 401)
    for point, odds in _search(problem, "weight", split.weight, grid, build, special.expit):
        yield replace(point, against=repr(split.wide), vague_weight=float(special.expit(-odds)))
