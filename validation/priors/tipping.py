"""The priors at which the claim's probability crosses the threshold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from conjugate import Family, Mixture
from conjugate.arrays import Array, stack_last
from conjugate.distributions.roots import crossings
from validation.exact.marginals import Interval
from validation.priors.case import Case
from validation.priors.vague import weight_split

_STRENGTHS = np.log(10) * np.linspace(-6, 6, 145)
#: Beyond this, and below its inverse, floats are too near their limits to be trusted.
_FAR = 1e250


@dataclass(frozen=True)
class TippingPoint:
    #: "mean", "sd" or "weight"; "median", "centre" or "strength" where those do not exist.
    quantity: str
    #: Of the stated prior.
    stated: float
    #: nan where no value in the range searched tips the decision.
    value: float
    #: Whether the claim reaches the threshold just above this value, rather than just below.
    accepted_above: bool | None
    prior_call: str | None
    searched: Interval
    #: The most by which that prior and the stated one differ in P(parameter < x), over all x.
    distance: float = np.nan
    #: For a weight: the vague part, and its weight at the tipping point, which may be tiny.
    against: str | None = None
    vague_weight: float = np.nan


def tipping_points(case: Case) -> tuple[TippingPoint, ...]:
    case.claim.require_stated()
    case.prior.require_proper("mean, sd or weight to vary")
    points = [point for point, _ in (*_of_mean(case), *_of_sd(case))]
    return (*points, *_of_weight(case))


def _search(
    case: Case,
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
        return case.margin(build(x).absorb(case.statistics))

    each = len(case.prior.labels) ** 2
    found = crossings(lambda x: case.in_blocks(margin, x, each), grid)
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
            distance=_distance(case, tipped),
        )
        yield point, root
    if not found.at.size:
        yield nowhere, np.nan


def _distance(case: Case, other: Family) -> float:
    stated, changed = case.prior.marginal(case.label), other.marginal(case.label)
    levels = np.linspace(0.01, 0.99, 25)
    x = np.r_[stated.ppf(levels), changed.ppf(levels)]
    x = np.r_[x[(abs(x) > 1 / _FAR) & (abs(x) < _FAR)], case.claim.bound]
    return float(np.nanmax(abs(stated.cdf(x) - changed.cdf(x))))


def _of_mean(case: Case) -> Iterator[tuple[TippingPoint, float]]:
    def build(shift: Array) -> Family:
        return case.prior.adjusted(case.label, shift)

    readers: dict[str, Callable[[Array], Array]] = {
        "mean": lambda shift: build(shift).marginal(case.label).mean(),
        "median": lambda shift: build(shift).marginal(case.label).median(),
        "centre": lambda shift: case.centre(build(shift)),
    }
    quantity = next(name for name, read in readers.items() if abs(read(0.0)) < _FAR)
    free, error = case.support.unconstrain, case.standard_error
    distance = abs(free(case.claim.bound) - free(case.centre(case.prior)))
    distance += abs(free(case.claim.bound) - free(case.centre(case.posterior)))
    # A weak prior has to move far: by the data's distance from the bound, over its own weight.
    reach = case.limit(10 * (distance + 10 * error) * (1 + case.n / min(case.sizes)), 15.0)
    grid = error * np.sinh(np.linspace(-1, 1, 401) * np.arcsinh(reach / error))
    return _search(case, quantity, readers[quantity](0.0), grid, build, readers[quantity])


def _of_sd(case: Case) -> Iterator[tuple[TippingPoint, float]]:
    def build(log_strength: Array) -> Family:
        return case.prior.adjusted(case.label, strength=np.exp(log_strength))

    def sd(log_strength: Array) -> Array:
        return build(log_strength).marginal(case.label).std()

    # A million times stronger than the data, too, however weak the stated prior is.
    beyond = np.log(case.n / max(case.sizes))
    grid = np.unique(np.r_[_STRENGTHS, _STRENGTHS + beyond].round(12))
    if np.isfinite(sd(grid[0])):
        return _search(case, "sd", sd(0.0), grid, build, sd)
    return _search(case, "strength", 1.0, grid, build, np.exp)


def _of_weight(case: Case) -> Iterator[TippingPoint]:
    """The weight on the informative part, with the rest on a part that really is vague."""
    split = weight_split(case)

    def build(odds: Array) -> Family:
        return Mixture(special.expit(stack_last([odds, -odds])), [split.informative, split.wide])

    # The ends round to exactly 0 and 1: in a gross conflict, any vague weight at all can decide.
    grid = np.linspace(-800, 800, 401)
    for point, odds in _search(case, "weight", split.weight, grid, build, special.expit):
        yield replace(point, against=repr(split.wide), vague_weight=float(special.expit(-odds)))
