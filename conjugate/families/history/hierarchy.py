"""The posterior of the hierarchy behind earlier studies, on a grid of its two parameters.

Each study's eta is N(mu, tau). The grid has a row for each tau, and each row has its own evenly
spaced values of mu, since mu is far better known when tau is small.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from conjugate.arrays import Array
from conjugate.distributions.tabulated import Tabulated
from conjugate.errors import InputError
from conjugate.families.history.effects import effect_nodes, rough_log_likelihood
from conjugate.families.history.studies import Hyperprior, Studies

_ROWS = 40
_COLUMNS = 33
_MOST_COLUMNS = 1025
#: The grid reaches to where the log density has fallen by this much.
_DROP = 21.0
_TAU_DROP = 28.0
_VALUES_AT_ONCE = 40_000
_TABLE_POINTS = 240


@dataclass(frozen=True, eq=False)
class Hierarchy:
    studies: Studies
    hyperprior: Hyperprior
    #: tau is ``tau_unit`` × sinh of these, which are evenly spaced.
    stretched_tau: Array
    tau_unit: float
    #: Both shaped (rows, columns). The masses sum to 1.
    mu: Array
    log_mass: Array

    @property
    def tau(self) -> Array:
        return self.tau_unit * np.sinh(self.stretched_tau)

    @cached_property
    def new_eta(self) -> Tabulated:
        """A new study's parameter, on the scale where studies are pooled."""
        return self._blurred(self.tau)

    @cached_property
    def new_study(self) -> Tabulated:
        """A new study's parameter: the meta-analytic predictive distribution."""
        return replace(self.new_eta, within=self.studies.support)

    @cached_property
    def centre(self) -> Tabulated:
        """The posterior of mu."""
        return self._blurred(0 * self.tau)

    @property
    def typical_study(self) -> Tabulated:
        """The same, on the parameter's own scale."""
        return replace(self.centre, within=self.studies.support)

    @cached_property
    def heterogeneity(self) -> Tabulated:
        """The posterior of tau."""
        from scipy.interpolate import make_interp_spline

        at, log_height = self.stretched_tau, special.logsumexp(self.log_mass, axis=1)
        first = at[0]
        if first < at[1] - at[0]:
            # The density is even in tau, so its mirror image carries the spline to 0.
            at, log_height, first = np.r_[-at[::-1], at], np.r_[log_height[::-1], log_height], 0.0
        fine = np.linspace(first, at[-1], 8 * _ROWS)
        height = np.exp(make_interp_spline(at, log_height, k=5)(fine))
        below = make_interp_spline(fine, height).antiderivative()(fine)
        density = height / (below[-1] * self.tau_unit * np.cosh(fine))
        return Tabulated(self.tau_unit * np.sinh(fine), below / below[-1], density)

    def _blurred(self, tau: Array) -> Tabulated:
        """The distribution of mu plus normal noise with each row's own sd.

        A row's density is a sum of normal bumps, one step wide, that passes through its values.
        Adding noise widens each bump, which stays exact where the noise is finer than the grid.
        """
        step = self.mu[:, 1] - self.mu[:, 0]
        places = np.arange(self.mu.shape[1])
        bumps = np.exp(-(np.subtract.outer(places, places) ** 2) / 2)
        weights = np.linalg.solve(bumps, np.exp(self.log_mass).T).T
        kept = abs(weights) > 1e-14
        means = self.mu[kept]
        sds = np.broadcast_to(np.hypot(step, tau)[:, None], kept.shape)[kept]
        weights = weights[kept] / weights[kept].sum()

        middle = self.mu.flat[self.log_mass.argmax()]
        unit = 3 * sds.min()
        reach = sds * np.sqrt(2 * np.log(np.maximum(abs(weights) / 1e-15, 1)))
        ends = np.array([(means - reach).min(), (means + reach).max()])
        count = max(_TABLE_POINTS, 2 * len(places))
        grid = middle + unit * np.sinh(_stretched(ends - middle, unit, count))
        below, density = np.empty(count), np.empty(count)
        for part in np.array_split(np.arange(count), 1 + count * len(sds) // _VALUES_AT_ONCE):
            z = (grid[part, None] - means) / sds
            below[part] = special.ndtr(z) @ weights
            density[part] = np.exp(-(z**2) / 2) @ (weights / sds) / np.sqrt(2 * np.pi)
        return Tabulated(grid, np.maximum.accumulate(below.clip(0, 1)), density.clip(0))

    def own_effect(self, index: int, probabilities: Array) -> Array:
        """Quantiles of one earlier study's parameter, given all of them."""
        from scipy.interpolate import CubicSpline

        rows = np.flatnonzero(self.log_mass.max(1) > self.log_mass.max() - 12)
        last = self.mu.shape[1] - 1
        places = np.linspace(0, last, 4 * last + 1)
        log_mass = CubicSpline(np.arange(last + 1), self.log_mass[rows], axis=1)(places)
        step = np.diff(self.mu[rows, :2])
        kept = log_mass > log_mass.max() - 14
        mu = (self.mu[rows, :1] + places * step)[kept]
        # A tau finer than the steps of mu would leave ripples. This floor costs 0.4% of an sd.
        tau = np.broadcast_to(np.maximum(self.tau[rows, None], step / 6), kept.shape)[kept]
        study = self.studies.only(index)
        nodes, _, log_evidence = effect_nodes(study, mu, tau)
        middle = np.median(nodes[..., log_mass[kept].argmax(), 0])
        unit = np.ptp(nodes, axis=0).min() / 4
        stretched = _stretched(np.array([nodes.min(), nodes.max()]) - middle, unit, 161)
        eta = middle + unit * np.sinh(stretched)
        terms = (
            log_mass[kept] - log_evidence[:, 0] - np.log(tau) + study.log_likelihood(eta[:, None])
        )
        density = np.exp(terms - ((eta[:, None] - mu) / tau) ** 2 / 2).sum(1)
        below = CubicSpline(stretched, density * unit * np.cosh(stretched)).antiderivative()(
            stretched
        )
        below = np.maximum.accumulate(below)
        return Tabulated(eta, below / below[-1], density / below[-1], study.support).ppf(
            probabilities
        )


def _stretched(ends: Array, unit: float, count: int) -> Array:
    """Even steps whose sinh, in this unit, runs between the ends."""
    low, high = np.arcsinh(ends / unit)
    return np.linspace(low, high, count)


@np.errstate(all="ignore")
def integrate_hierarchy(studies: Studies, hyperprior: Hyperprior) -> Hierarchy:
    estimates, variances = studies.rough_estimates()
    tau_unit = min(hyperprior.heterogeneity_sd / 2, float(np.sqrt(variances.min())))
    # Studies that disagree drag tau beyond its prior, to about this geometric mean.
    disagreement = np.linalg.norm(estimates - hyperprior.centre)
    furthest = 8 * hyperprior.heterogeneity_sd
    furthest += 2 * np.sqrt(hyperprior.heterogeneity_sd * disagreement)
    spans = {}

    def tau_terms(stretched: Array) -> tuple[Array, Array]:
        tau = tau_unit * np.sinh(stretched)
        return tau, np.log(np.cosh(stretched)) - (tau / hyperprior.heterogeneity_sd) ** 2 / 2

    def rough_evidence(stretched: Array) -> Array:
        tau, log_prior = tau_terms(stretched[0])
        mu, log_density = _rough_columns(studies, hyperprior, tau)
        spans["mu"] = mu[:, 0], mu[:, -1]
        return (special.logsumexp(log_density, axis=1) + np.log(np.ptp(mu, 1)) + log_prior)[None]

    top = np.arcsinh([furthest / tau_unit])
    rows = max(_ROWS, int(4 * top[0]))
    stretched = _fitted_grid(rough_evidence, np.zeros(1), top, rows, _TAU_DROP, floor=0.0)[0][0]
    tau, log_prior = tau_terms(stretched)
    columns = _COLUMNS
    while columns <= _MOST_COLUMNS:
        mu = np.linspace(*spans["mu"], columns, axis=1)
        log_mass = _log_density(studies, hyperprior, mu, tau, _log_likelihood)
        log_mass += (log_prior + np.log(np.ptp(mu, 1)))[:, None]
        log_mass -= special.logsumexp(log_mass)
        if _resolved(log_mass):
            return Hierarchy(studies, hyperprior, stretched, tau_unit, mu, log_mass)
        columns = 2 * columns - 1
    raise InputError(
        f"these studies say so little that centre_sd = {hyperprior.centre_sd:g} decides the "
        f"prior, and on the {studies.scale} scale that is too wide to integrate; make it smaller"
    )


def _resolved(log_mass: Array) -> bool:
    """Whether no row has a feature as fine as its own steps."""
    finest = abs(np.fft.rfft(np.exp(log_mass), axis=1)[:, -2:]).max(1)
    return bool(finest.sum() < 2e-5)


def _log_likelihood(studies: Studies, mu: Array, tau: Array) -> Array:
    return effect_nodes(studies, mu, tau)[2].sum(-1)


def _log_density(
    studies: Studies,
    hyperprior: Hyperprior,
    mu: Array,
    tau: Array,
    likelihood: Callable[[Studies, Array, Array], Array],
) -> Array:
    """Of mu and the data given each row's tau, a few rows at a time to save memory."""
    pieces = min(len(tau), 3 + mu.size * studies.y.size // _VALUES_AT_ONCE)
    parts = np.array_split(np.arange(len(tau)), pieces)
    of_data = np.concatenate([likelihood(studies, mu[part], tau[part, None]) for part in parts])
    return of_data - ((mu - hyperprior.centre) / hyperprior.centre_sd) ** 2 / 2


def _rough_columns(studies: Studies, hyperprior: Hyperprior, tau: Array) -> tuple[Array, Array]:
    """For each tau, values that span the bulk of mu, and a rough log density there."""
    estimates, variances = studies.rough_estimates()
    weights = 1 / (variances + tau[:, None] ** 2)
    precision = weights.sum(1) + hyperprior.centre_sd**-2
    mean = (weights @ estimates + hyperprior.centre / hyperprior.centre_sd**2) / precision
    reach = 8.5 / np.sqrt(precision)

    def log_density(mu: Array) -> Array:
        return _log_density(studies, hyperprior, mu, tau, rough_log_likelihood)

    return _fitted_grid(log_density, mean - reach, mean + reach, 17, _DROP)


def _fitted_grid(
    log_density: Callable[[Array], Array],
    low: Array,
    high: Array,
    count: int,
    drop: float,
    floor: float = -np.inf,
) -> tuple[Array, Array]:
    """Widen or narrow each row of cell midpoints until the density's bulk fills most of it."""
    for _ in range(60):
        step = (high - low) / count
        grid = low[:, None] + step[:, None] * (np.arange(count) + 0.5)
        values = log_density(grid)
        alive = values > values.max(1, keepdims=True) - drop
        first = alive.argmax(1)
        last = count - 1 - alive[:, ::-1].argmax(1)
        cut_below = alive[:, 0] & (low > floor)
        cut_above = alive[:, -1]
        fitted = ~cut_below & ~cut_above & (last - first >= 0.55 * count)
        if fitted.all():
            return grid, values
        new_low = np.where(cut_below, low - step * count / 2, low + step * (first - 1))
        new_high = np.where(cut_above, high + step * count / 2, low + step * (last + 2))
        low = np.where(fitted, low, np.maximum(new_low, floor))
        high = np.where(fitted, high, new_high)
    raise InputError("the studies and the priors on their centre and spread are on unlike scales")
