"""A generated model's posterior on a grid, from SciPy's densities and none of the product's code.

Each axis is cut where the prior and the posterior change, and the midpoint rule is taken at three
levels of fineness. Richardson's extrapolation from each pair gives a value, and their gap an error.
"""

import re
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import ndimage, special

from tests.generated.laws import INF, LOCATED, free_scale
from tests.generated.models import NUMPY

_LOG_LIKELIHOOD = {
    "Normal": lambda y, mu, sigma: -(((y - mu) / sigma) ** 2 + np.log(2 * np.pi * sigma**2)) / 2,
    "StudentT": lambda y, mu, sigma, nu: (
        -(nu + 1) / 2 * np.log1p(((y - mu) / sigma) ** 2 / nu)
        - np.log(sigma * nu**0.5 * special.beta(0.5, nu / 2))
    ),
    "Logistic": lambda y, mu, s: -2 * np.logaddexp((y - mu) / s / 2, (mu - y) / s / 2) - np.log(s),
    "Cauchy": lambda y, alpha, beta: -np.log1p(((y - alpha) / beta) ** 2) - np.log(np.pi * beta),
    "Poisson": lambda y, mu: special.xlogy(y, mu) - mu - special.gammaln(y + 1),
    "Binomial": lambda y, n, p: (
        special.xlogy(y, p) + special.xlog1py(n - y, -p) + np.log(special.comb(n, y))
    ),
    "Exponential": lambda y, lam: np.log(lam) - lam * y,
    "VonMises": lambda y, mu, kappa: (
        kappa * (np.cos(y - mu) - 1) - np.log(2 * np.pi * special.i0e(kappa))
    ),
}  # fmt: skip


def _value(text, values):
    return eval(text, NUMPY | values) if isinstance(text, str) else text


class Axis:
    """A child is non-centred, and an ordered pair's second is its gap, so that cells are boxes."""

    def __init__(self, spec, name):
        self.name, self.law, self.frame, unit = name, spec.priors[name], (0, 1), spec.unit
        if spec.is_child(name):
            keys = LOCATED[self.law.name]
            self.frame, unit = [self.law.args[key] for key in keys], 1
            self.law = self.law.but(**dict(zip(keys, (0, 1), strict=True)))
        self.is_gap = spec.ordered and name == "b"
        self.ends = (0, INF) if self.is_gap else self.law.support
        if self.is_gap:
            self.frame = ("a", 1)
        if name == "a" and "a * s" in str(spec.likelihood):
            unit = 1
        self.there, self.back, self.log_slope = free_scale(*self.ends, unit)
        near_data = unit * np.sinh(np.linspace(-4, 4, 41))
        if unit == spec.unit and spec.likelihood.name in LOCATED:
            near_data = np.r_[near_data, spec.y, -spec.y]
        is_squared = name == "a" and "a * a" in str(spec.likelihood)
        roots = np.outer([-1, 1], abs(spec.y) ** 0.5).ravel() if is_squared else []
        texts = [*spec.derived.values(), *(spec.potential or ())]
        steps = [float(x) for text in texts for x in re.findall(rf"{name} > ([-\d.e+]+)", text)]
        if name == spec.quantity and not spec.is_child(name):
            steps += ends_of(spec.claim)
        self.steps = self.within(np.array(steps))
        self.prior = self.within(
            np.r_[self.law.landmarks(17 if len(spec.priors) < 3 else 11), roots]
        )
        self.edges = np.unique(np.r_[self.prior, self.steps, self.within(near_data)])
        if np.isfinite(self.ends).any():
            # Nearer than this, a float cannot tell a value from its bound.
            ends = np.array(self.ends)
            low, high = self.there(
                ends + np.nan_to_num([1, -1] * (1e-280 + 1e-13 * abs(ends)), posinf=0, neginf=0)
            )
            further = np.median(self.edges) + np.outer([-1, 1], [2, 3.5, 5, 8, 12, 18, 26]).ravel()
            self.prior = np.r_[self.prior, further]
            self.edges = np.unique(np.r_[self.edges, further].clip(low, min(high, 300)))

    def within(self, x):
        t = self.there(x)
        return t[np.isfinite(t)]

    def cut(self, fineness):
        whole = np.arange(len(self.edges))
        return np.interp(np.arange(fineness * whole[-1] + 1) / fineness, whole, self.edges)

    def follow(self, masses, count):
        """Cut anew, where the posterior has mass."""
        shares = masses / masses.sum()
        weighty = np.convolve(shares > 1e-18, np.ones(min(5, len(shares))), "same") > 0
        # Half the cells follow the mass, and half a root of the density, which favours the tails.
        root = np.convolve(shares, [0.01, 1, 0.01], "same") ** 0.3 * np.diff(self.edges) ** 0.7
        effort = np.r_[0, np.cumsum((shares + 2 * root / root.sum()) * weighty)]
        span = self.edges[np.flatnonzero(weighty)[[0, -1]] + [0, 1]]
        inside = np.r_[self.steps, self.prior]
        inside = inside[(span[0] < inside) & (inside < span[1])]
        first = np.flatnonzero(weighty)[0]
        even = np.interp(
            np.linspace(0, effort[-1], count)[1:-1], effort[first:], self.edges[first:]
        )
        self.edges = np.unique(np.r_[span, inside, even])


class Grid:
    def __init__(self, oracle, fineness):
        self.oracle, axes = oracle, oracle.axes
        self.edges = [axis.cut(fineness) for axis in axes]
        self.nodes = [(each[1:] + each[:-1]) / 2 for each in self.edges]
        self.values = oracle.values(self.nodes)
        self.log_volumes = [np.log(np.diff(each)) for each in self.edges]
        log_mass = oracle.log_density(self.nodes, self.values) + sum(np.ix_(*self.log_volumes))
        top = log_mass.max()
        self.masses = np.exp(log_mass - top)
        self.log_evidence = top + np.log(self.masses.sum())
        self.masses /= self.masses.sum()

    def margin(self, index):
        return self.masses.sum(tuple(set(range(self.masses.ndim)) - {index}))

    def mean(self, values):
        return np.where(self.masses > 0, self.masses * values, 0).sum()

    def below(self, name, bound):
        """Within a cell, the quantity is taken as linear along the axis where it changes most."""
        steepest, share = 0, 1.0 * (self.values[name] < bound)
        for index in range(len(self.nodes)) if name != "count" else ():
            places = [*self.nodes[:index], self.edges[index], *self.nodes[index + 1 :]]
            at = np.moveaxis(self.oracle.values(places)[name], index, 0)
            if len(at) > 1:
                low, rise = (
                    np.moveaxis(x, 0, index)
                    for x in (np.minimum(at[1:], at[:-1]), abs(np.diff(at, axis=0)))
                )
                share = np.where(rise > steepest, ((bound - low) / rise).clip(0, 1), share)
                steepest = np.fmax(steepest, rise)
        return self.mean(share), self.mean(1 - share)

    def log_density_at(self, name, pivot, point):
        """Of a quantity that is linear in the pivot, by solving for that on every line of cells."""
        index = list(self.oracle.spec.priors).index(pivot)
        axis, places = self.oracle.axes[index], list(np.ix_(*self.nodes))
        x = axis.back(
            self.nodes[index][[np.searchsorted(self.margin(index).cumsum(), q) for q in (0.3, 0.7)]]
        )
        ends = []
        for each in x:
            places[index] = axis.there(each)
            ends.append(self.oracle.values(places, spread=False)[name])
        slope = (ends[1] - ends[0]) / (x[1] - x[0])
        places[index] = axis.there(x[0] + (point - ends[0]) / slope)
        values = self.oracle.values(places, spread=False)
        terms = self.oracle.log_density(places, values, spread=False)
        terms = terms - axis.log_slope(places[index]) - np.log(abs(slope))
        terms = terms + sum(each for i, each in enumerate(np.ix_(*self.log_volumes)) if i != index)
        return special.logsumexp(np.nan_to_num(terms, nan=-INF)) - self.log_evidence


class Oracle:
    """The posterior or, with ``data`` false, the prior. Each answer is a value and its error."""

    def __init__(self, spec, data=True, fineness=1, prior_power=1.0):
        self.spec, self.data, self.fineness, self.prior_power = spec, data, fineness, prior_power
        self.axes = [Axis(spec, name) for name in spec.priors]
        count = 44 if len(self.axes) < 3 else 22
        #: False where mass lies in the outermost cells, or nowhere.
        self.sound = True
        before = -INF
        for round_ in range(8):
            if min(len(axis.edges) for axis in self.axes) < 4:
                self.sound = False
                return
            grid = Grid(self, 1)
            if not np.isfinite(grid.log_evidence):
                self.sound = False
                return
            for index, axis in enumerate(self.axes):
                masses = grid.margin(index)
                self.sound &= bool(masses[[0, -1]].max() < 1e-5)
                axis.follow(masses, count)
            if round_ > 1 and abs(grid.log_evidence - before) < 0.02:
                return
            before = grid.log_evidence
        self.sound = False

    def values(self, places, spread=True):
        values = {}
        for axis, t in zip(self.axes, np.ix_(*places) if spread else places, strict=True):
            location, scale = (_value(each, values) for each in axis.frame)
            values[axis.name] = location + scale * axis.back(t)
        return values | {name: _value(text, values) for name, text in self.spec.derived.items()}

    def log_density(self, places, values, spread=True):
        spec, total = self.spec, 0
        for axis, t in zip(self.axes, np.ix_(*places) if spread else places, strict=True):
            term = axis.law.logpdf(values["b"] if axis.is_gap else axis.back(t))
            total = total + term * (1 if spec.is_child(axis.name) else self.prior_power)
            total = total + axis.log_slope(t)
        if spec.potential and (self.data or spec.potential[1] == "prior"):
            total = total + _value(spec.potential[0], values)
        total = total + self.log_likelihood(values) if self.data else total
        return np.where(np.isnan(total), -INF, total)

    def log_likelihood(self, values):
        law, total = self.spec.likelihood, 0
        for x, y in zip(self.spec.x, self.spec.y, strict=True):
            args = {key: _value(value, values | {"x": x}) for key, value in law.args.items()}
            total = total + _LOG_LIKELIHOOD[law.name](y, **args)
        return total

    @cached_property
    def grids(self):
        levels = (1, 2, 4) if len(self.axes) < 3 else (1, 2, 3)
        return {level: Grid(self, self.fineness * level) for level in levels}

    @property
    def grid(self):
        return self.grids[2]

    def answer(self, question):
        if not self.sound:
            return np.nan, INF
        found = [(level**2, question(grid)) for level, grid in self.grids.items()]
        rough, value = ((m * x - n * y) / (m - n) for (n, y), (m, x) in pairwise(found))
        return value, abs(value - rough) / 2 + abs(value - found[-1][1]) / 10 + 1e-7 * abs(value)

    def moment(self, name, which):
        """With an infinite error where the far tails count, since it may then not exist."""

        def of(grid):
            mean = grid.mean(grid.values[name])
            return mean if which == "mean" else grid.mean((grid.values[name] - mean) ** 2) ** 0.5

        if not self.sound:
            return np.nan, INF
        grid = self.grid
        gaps = np.broadcast_to(
            abs(grid.values[name] - grid.mean(grid.values[name])), grid.masses.shape
        ).ravel()
        order = np.argsort(-gaps)
        masses = grid.masses.ravel()[order]
        terms = np.nan_to_num(masses * gaps[order] ** (1 if which == "mean" else 2))
        if terms[masses.cumsum() < 1e-5].sum() > 0.02 * terms.sum():
            return np.nan, INF
        return self.answer(of)

    def _sides(self, grid):
        """The probability of the claim, and of its opposite."""
        name, ends, claim = self.spec.quantity, ends_of(self.spec.claim), self.spec.claim
        if len(ends) == 2:
            (below, _), (under, over) = (grid.below(name, end) for end in ends)
            return under - below, below + over
        # A count's bound is moved to halfway between its values.
        nudge = (0.5 if (">" in claim) != ("=" in claim) else -0.5) * (name == "count")
        return grid.below(name, ends[0] + nudge)[:: -1 if ">" in claim else 1]

    def probability(self):
        return self.answer(lambda grid: self._sides(grid)[0])

    def log_support(self):
        """The claim's log odds or, against a point, minus the log density there."""
        spec = self.spec
        if "!=" in spec.claim:
            (point,) = ends_of(spec.claim)
            return self.answer(lambda grid: -grid.log_density_at(spec.quantity, spec.pivot, point))
        return self.answer(lambda grid: np.subtract(*np.log(self._sides(grid))))

    def draws(self, count, rng, tilt=None):
        """Uniform within cells, then put right by Metropolis. ``tilt`` multiplies the density."""
        grid, held, held_ratios = self.grids[max(self.grids)], 0, -INF
        # A ridge can cross a cell and miss its middle, so cells also borrow from their neighbours.
        wider = ndimage.uniform_filter(grid.masses, 5).clip(0) ** 0.7
        masses = grid.masses + wider / wider.sum()
        masses = np.nan_to_num(masses * (tilt(grid.values) if tilt else 1)).ravel()
        for chosen in rng.choice(masses.size, (40, count), p=masses / masses.sum()):
            cells = list(zip(grid.edges, np.unravel_index(chosen, grid.masses.shape), strict=True))
            places = np.array([rng.uniform(edges[i], edges[i + 1]) for edges, i in cells])
            ratios = self.log_density(places, self.values(places, spread=False), spread=False)
            ratios += sum(np.log(np.diff(edges)[i]) for edges, i in cells) - np.log(masses[chosen])
            moves = ~(ratios + rng.standard_exponential(count) < held_ratios)
            held, held_ratios = np.where(moves, places, held), np.where(moves, ratios, held_ratios)
        return self.values(held, spread=False)

    def quantile(self, name, q):
        grid = self.grid
        values = np.broadcast_to(grid.values[name], grid.masses.shape).ravel()
        order = np.argsort(values)
        return np.interp(q, grid.masses.ravel()[order].cumsum(), values[order])


def ends_of(claim):
    return [float(word) for word in claim.split() if word[-1].isdigit()]


def log_bayes_factor(spec, fineness=1):
    after, before = (Oracle(spec, data, fineness).log_support() for data in (True, False))
    return after[0] - before[0], np.hypot(after[1], before[1])


def with_claim(spec, random):
    """One that the data leave in some doubt, so that a prior can tip it."""
    oracle = Oracle(spec)
    if spec.quantity == "count":
        return replace(spec, claim=random.choice(["{} >= 1", "{} > 1", "{} <= 1", "{} >= 2"]))
    tail = random.choice([0.001, 0.01, 0.03, 0.1, 0.3])
    low, lower, upper, high = oracle.quantile(spec.quantity, [tail, 0.25, 0.75, 1 - tail])
    digits = 2 - int(np.floor(np.log10(min(upper - lower, abs(low) * 10 or 1) or 1e-9)))
    low, high = (float(round(end, digits)) for end in (low, high))
    above, below = f"{{}} > {low}", f"{{}} < {high}"
    claims = [
        above,
        above,
        below,
        below,
        f"{{}} >= {low}",
        f"{low} < {{}} < {high}",
        f"{{}} != {low}",
    ]
    return replace(spec, claim=random.choice(claims))
