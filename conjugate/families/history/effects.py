"""Integrate out each study's own parameter, given the studies' centre mu and their sd tau.

The integrand is the study's likelihood times a normal density, so its log is concave. With no
events it is far from normal, which is why each side of its peak gets a rule of its own.
"""

from typing import NamedTuple

import numpy as np

from conjugate.arrays import Array
from conjugate.distributions.quadrature import panels
from conjugate.distributions.roots import find_root
from conjugate.families.history.studies import Studies

#: An integrand is followed until its log has fallen by this much.
_DROP = 18.0


class Peak(NamedTuple):
    """Of the integrand, with the studies on the last axis."""

    #: From mu.
    offset: Array
    log_height: Array
    width: Array


def _log_integrand(studies: Studies, mu: Array, tau: Array, offset: Array) -> Array:
    return studies.log_likelihood(mu + offset) - (offset / tau) ** 2 / 2


def peak(studies: Studies, mu: Array, tau: Array) -> Peak:
    """``mu`` and ``tau`` end in an axis of length one."""
    estimates, variances = studies.rough_estimates()

    def rising(offset: Array) -> tuple[Array, Array]:
        score, information = studies.slopes(mu + offset)
        return offset / tau**2 - score, information + tau**-2

    # The score falls as eta rises, so the peak lies no further off than the score at mu pulls.
    furthest = 1.001 * tau**2 * studies.slopes(mu)[0]
    low, high = np.minimum(furthest, 0), np.maximum(furthest, 0)
    start = np.clip((estimates - mu) * tau**2 / (tau**2 + variances), low, high)
    offset = find_root(rising, low, high, start, 1e-3 / np.sqrt(1 / variances + tau**-2))
    return Peak(offset, _log_integrand(studies, mu, tau, offset), rising(offset)[1] ** -0.5)


def rough_log_likelihood(studies: Studies, mu: Array, tau: Array) -> Array:
    """Of all studies together, by Laplace's method. It only places the grids."""
    top = peak(studies, mu[..., None], tau[..., None])
    return (top.log_height + np.log(top.width / tau[..., None])).sum(-1)


def _reach(studies: Studies, mu: Array, tau: Array, top: Peak, side: int) -> Array:
    """How far to one side of its peak the integrand has died away."""

    def rising(distance: Array) -> tuple[Array, Array]:
        offset = top.offset + side * distance
        drop = np.maximum(top.log_height - _log_integrand(studies, mu, tau, offset), 1e-300)
        steepness = side * (offset / tau**2 - studies.slopes(mu + offset)[0])
        return np.log(drop / _DROP), steepness / drop

    if_normal = np.sqrt(2 * _DROP) * top.width
    at_most = np.broadcast_to(np.sqrt(2.1 * _DROP) * tau, if_normal.shape)
    return find_root(rising, 1e-4 * if_normal, at_most, if_normal, 0.05 * if_normal)


def effect_nodes(studies: Studies, mu: Array, tau: Array) -> tuple[Array, Array, Array]:
    """Values of eta and their probabilities, on a new first axis, and each study's log evidence."""
    mu, tau = mu[..., None], tau[..., None]
    top = peak(studies, mu, tau)
    left, right = (_reach(studies, mu, tau, top, side) for side in (-1, 1))
    # A likelihood's shoulder is about one unit wide, however far the normal density reaches.
    longest = np.max(left + right) / studies.unit_sd
    order = int(np.clip(2.5 * np.sqrt(longest), 10, 40))
    offsets, widths = panels(np.stack([top.offset - left, top.offset, top.offset + right]), order)
    masses = widths * np.exp(_log_integrand(studies, mu, tau, offsets) - top.log_height)
    total = masses.sum(0)
    return mu + offsets, masses / total, top.log_height + np.log(total / tau)
