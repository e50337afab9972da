"""The mixture of fewest conjugate priors that stands in for a new study's distribution."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from conjugate.arrays import Array
from conjugate.errors import InputError
from conjugate.families.history.hierarchy import Hierarchy, integrate_hierarchy
from conjugate.families.history.studies import Studies, hyperprior_for
from conjugate.families.mixture import Mixture

CDF_TOLERANCE = 0.002
SD_TOLERANCE = 0.02
MOST_COMPONENTS = 12
#: Of the tolerances, this share is used, and the rest left for the quadrature's own error.
_ALLOWED = 0.98
_STEP = 1e-6


class MixtureFit(NamedTuple):
    mixture: Mixture
    #: The largest gap between the two CDFs.
    cdf_error: float
    #: The mixture's sd over the exact one, less 1.
    sd_error: float
    #: Whether that is the sd of eta, because the parameter's own is infinite or all in its tail.
    sd_of_eta: bool


@dataclass(frozen=True, eq=False)
class _Target:
    """Errors are in units of their tolerances.

    A candidate is three rows, flattened: log weights, modes and log widths. The last two are in
    units of ``spread`` about ``middle``.
    """

    studies: Studies
    middle: float
    spread: float
    eta: Array
    below: Array
    sd: float
    sd_of_eta: bool

    def unpack(self, candidate: Array) -> tuple[Array, Array, Array]:
        log_weights, modes, log_widths = candidate.reshape(3, -1)
        modes = self.middle + self.spread * modes
        return special.softmax(log_weights), modes, self.spread * np.exp(log_widths.clip(-12, 12))

    def _sd_error(self, candidate: Array) -> float:
        weights, modes, widths = self.unpack(candidate)
        means, variances = self.studies.component_moments(modes, widths, of_eta=self.sd_of_eta)
        variance = weights @ (variances + (means - weights @ means) ** 2)
        return float(np.log(np.sqrt(variance) / self.sd) / np.log1p(SD_TOLERANCE))

    def errors(self, candidate: Array) -> Array:
        weights, modes, widths = self.unpack(candidate)
        below = self.studies.component_cdf(modes, widths, self.eta[:, None]) @ weights
        errors = np.append((below - self.below) / CDF_TOLERANCE, self._sd_error(candidate))
        return np.nan_to_num(errors, nan=1e4, posinf=1e4, neginf=-1e4)

    def worst(self, candidate: Array) -> float:
        return float(abs(self.errors(candidate)).max())

    def slopes(self, candidate: Array) -> Array:
        """Of the errors. A component's CDF depends on its own mode and width alone."""
        weights, modes, widths = self.unpack(candidate)
        eta = self.eta[:, None]
        each = self.studies.component_cdf(modes, widths, eta)
        moved = self.studies.component_cdf(modes + _STEP * widths, widths, eta)
        widened = self.studies.component_cdf(modes, widths * (1 + _STEP), eta)
        by_weight = each - (each @ weights)[:, None]
        by_mode = (moved - each) / _STEP * self.spread / widths
        of_cdf = np.hstack([by_weight, by_mode, (widened - each) / _STEP]) * np.tile(weights, 3)
        nudged = candidate + _STEP * np.eye(len(candidate))
        of_sd = (np.array(list(map(self._sd_error, nudged))) - self._sd_error(candidate)) / _STEP
        return np.nan_to_num(np.vstack([of_cdf / CDF_TOLERANCE, of_sd]), posinf=0, neginf=0)


def has_settled_sd(hierarchy: Hierarchy) -> bool:
    """False where a new study's sd is infinite, or set by values of probability below 1e-10."""
    new = hierarchy.new_study
    values, masses = new.masses()
    squares = masses * (values - new.mean()) ** 2
    remote = squares[values > new.isf(1e-10)].sum()
    lacking = hierarchy.studies.lacks_sd(hierarchy.hyperprior.heterogeneity_sd)
    return not lacking and bool(remote < 2e-3 * squares.sum())


def _target(hierarchy: Hierarchy, points: int, sd_of_eta: bool) -> _Target:
    new = hierarchy.new_eta
    lower, middle, upper = new.ppf(special.ndtr([-1, 0, 1]))
    below = special.ndtr(np.linspace(-3.6, 3.6, points))
    sd = float((new if sd_of_eta else hierarchy.new_study).std())
    spread = (upper - lower) / 2
    return _Target(hierarchy.studies, middle, spread, new.ppf(below), below, sd, sd_of_eta)


def _starts(target: _Target, previous: Array) -> list[Array]:
    """Candidates with one more component than ``previous``."""
    count = len(previous) // 3 + 1
    if count == 1:
        return [np.zeros(3)]
    ranks = np.linspace(0, 1, count)
    nested = [-2 * ranks, 0 * ranks, 2 * ranks - 0.7]
    shares = (np.arange(count) + 0.5) / count
    quantiles = (np.interp(shares, target.below, target.eta) - target.middle) / target.spread
    side_by_side = [0 * ranks, quantiles, np.log(np.gradient(quantiles))]
    # A small component where the last fit was worst, and one far out to carry the sd.
    old = previous.reshape(3, -1)
    gaps = abs(target.errors(previous)[:-1])
    places = (target.eta[[gaps.argmax(), -1]] - target.middle) / target.spread
    added = [
        np.c_[old, [old[0].max() - drop, at, 0]] for drop, at in zip((3, 7), places, strict=True)
    ]
    return [np.ravel(start) for start in (nested, *added, side_by_side)]


def _least_squares(target: _Target, start: Array) -> Array:
    """Levenberg and Marquardt's method, stopped as soon as it gains little."""
    candidate, errors, damping = start, target.errors(start), 1e-2
    for _ in range(60):
        slopes = target.slopes(candidate)
        normal, gradient = slopes.T @ slopes, slopes.T @ errors
        before = errors @ errors
        while damping < 1e6:
            penalty = damping * (before + 1) * np.eye(len(candidate))
            tried = candidate - np.linalg.lstsq(normal + penalty, gradient)[0]
            tried_errors = target.errors(tried)
            if tried_errors @ tried_errors < before:
                candidate, errors, damping = tried, tried_errors, damping / 5
                break
            damping *= 6
        if errors @ errors > 0.99 * before:
            break
    return candidate


def _minimax(target: _Target, start: Array) -> Array:
    """Lower the worst error itself, as a bound that all errors must keep within."""
    from scipy.optimize import minimize

    def room(point: Array) -> Array:
        errors = target.errors(point[:-1])
        return point[-1] + np.r_[errors, -errors]

    def room_slopes(point: Array) -> Array:
        slopes = target.slopes(point[:-1])
        return np.c_[np.r_[slopes, -slopes], np.ones(2 * len(slopes))]

    # The bound is scaled down, so that the first steps, which know no curvature, are short.
    gradient = np.r_[np.zeros(len(start)), 0.02]
    found = minimize(
        lambda point: (gradient @ point, gradient),
        np.r_[start, target.worst(start)],
        jac=True,
        method="SLSQP",
        constraints={"type": "ineq", "fun": room, "jac": room_slopes},
        options={"maxiter": 40, "ftol": 1e-5},
    )
    return min(start, found.x[:-1], key=target.worst)


def _best(coarse: _Target, fine: _Target, previous: Array) -> Array:
    """The first candidate with one more component that is good enough, or else the best."""
    tried = []
    for start in _starts(coarse, previous):
        tried.append(_least_squares(coarse, start))
        if fine.worst(tried[-1]) <= _ALLOWED:
            return tried[-1]
    best = min(tried, key=coarse.worst)
    # No candidate near a least-squares fit has a worst error below that fit's root mean square.
    if np.mean(coarse.errors(best) ** 2) < 1:
        return _minimax(coarse, best)
    return best


@np.errstate(all="ignore")
def fit_mixture(hierarchy: Hierarchy) -> MixtureFit:
    sd_of_eta = not has_settled_sd(hierarchy)
    coarse, fine = (_target(hierarchy, points, sd_of_eta) for points in (73, 721))
    candidate = np.zeros(0)
    for _ in range(MOST_COMPONENTS):
        candidate = _best(coarse, fine, candidate)
        errors = fine.errors(candidate)
        if abs(errors).max() <= _ALLOWED + 0.01:
            weights, modes, widths = fine.unpack(candidate)
            order = np.argsort(-weights)
            parts = [hierarchy.studies.component(modes[i], widths[i]) for i in order]
            cdf_error = float(abs(errors[:-1]).max() * CDF_TOLERANCE)
            sd_error = float((1 + SD_TOLERANCE) ** errors[-1] - 1)
            return MixtureFit(Mixture(weights[order], parts), cdf_error, sd_error, sd_of_eta)
    raise InputError(
        f"no mixture of up to {MOST_COMPONENTS} components comes close enough to this prior, "
        "which spans too many orders of magnitude; make centre_sd or heterogeneity_sd smaller"
    )


def predictive_prior(
    studies: Studies, centre: float | None, centre_sd: float | None, heterogeneity_sd: float | None
) -> Mixture:
    hyperprior = hyperprior_for(studies, centre, centre_sd, heterogeneity_sd)
    return fit_mixture(integrate_hierarchy(studies, hyperprior)).mixture
