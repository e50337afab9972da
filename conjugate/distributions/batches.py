"""Central quantiles of many betas or gammas at once, from one evaluation of the CDF each.

On the logit or log scale both are nearly normal, so a Cornish-Fisher expansion lands close, and
the CDF there gives the rest of the way as a short series. That is quicker than SciPy's inverse
with its check, and rests on the CDF alone. Where the series would not do, the checked inverse does.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from conjugate.arrays import Array
from conjugate.distributions import tails

_FEWEST = 1000
# So many at a time stay in the processor's cache.
_CHUNK = 16_384
_LEAST_TAIL = 1e-4
_SHAPES = (3, 1e12)
#: A step of this many local widths leaves an error of about its fourth power.
_LONGEST_STEP = 2e-3


def beta_quantile(a: Array, b: Array, q: Array, *, upper: bool) -> Array:
    """As ``tails.beta_quantile``."""
    if not _suits(q, a, b):
        return tails.beta_quantile(a, b, q, upper=upper)
    return _solved((a, b), q, upper, _beta_start, _beta_step, tails.beta_quantile)


def gamma_quantile(a: Array, q: Array, *, upper: bool) -> Array:
    """As ``tails.gamma_quantile``."""
    if not _suits(q, a):
        return tails.gamma_quantile(a, q, upper=upper)
    return _solved((a,), q, upper, _gamma_start, _gamma_step, tails.gamma_quantile)


def _suits(q: Array, first: Array, second: Array = None) -> bool:
    many = getattr(first, "size", 1) >= _FEWEST or getattr(second, "size", 1) >= _FEWEST
    return many and bool(np.all(abs(np.subtract(q, 0.5)) < 0.5 - _LEAST_TAIL))


def _solved(
    shapes: tuple[Array, ...],
    q: Array,
    upper: bool,
    start: Callable[..., Array],
    step: Callable[..., tuple[Array, Array]],
    checked: Callable[..., Array],
) -> Array:
    level = np.subtract(1, q) if upper else q
    q, level, z, *shaped = np.broadcast_arrays(q, level, special.ndtri(level), *shapes)
    result = np.empty(q.shape)
    flat = [each.reshape(-1) for each in (result, q, level, z, *shaped)]
    for first in range(0, result.size, _CHUNK):
        x, q, level, z, *own = (each[first : first + _CHUNK] for each in flat)
        usable = np.all([(_SHAPES[0] <= each) & (each <= _SHAPES[1]) for each in own], axis=0)
        done = np.zeros(len(x), bool)
        with np.errstate(all="ignore"):
            x[:] = start(z, *own)
            for _ in range(2):
                if (rest := usable & ~done).any():
                    at = slice(None) if rest.all() else rest
                    x[at], done[at] = step(x[at], level[at], *(each[at] for each in own))
        if (rest := ~done).any():
            x[rest] = checked(*(each[rest] for each in own), q[rest], upper=upper)
    return result


def _cornish_fisher(z: Array, variance: Array, third: Array, fourth: Array) -> Array:
    """A quantile's distance from the mean, given the cumulants."""
    sd, square = np.sqrt(variance), z * z
    skew, kurtosis = third / (variance * sd), fourth / (variance * variance)
    stretch = 1 + kurtosis * (square - 3) / 24 - skew * skew * (2 * square - 5) / 36
    return sd * (z * stretch + skew * (square - 1) / 6)


def _series(newton: Array, slope: Array, bend: Array) -> tuple[Array, Array]:
    """The whole step from Newton's and the log density's two derivatives; and whether it holds."""
    step = newton * (1 + newton * (newton * (2 * slope * slope - bend) / 6 - slope / 2))
    return step, abs(newton) * (abs(slope) + np.sqrt(-bend)) < _LONGEST_STEP


def _gamma_start(z: Array, a: Array) -> Array:
    # The cumulants of a log gamma are close to powers of this.
    h = 1 / (a - 0.5)
    return np.exp(h * h / 24 + _cornish_fisher(z, h, -h * h, 2 * h * h * h)) / h


def _gamma_step(x: Array, level: Array, a: Array) -> tuple[Array, Array]:
    density = np.exp(a * np.log(x) - x - special.gammaln(a))
    step, holds = _series((level - special.gammainc(a, x)) / density, a - x, -x)
    return x + x * np.expm1(step), holds


def _beta_start(z: Array, a: Array, b: Array) -> Array:
    g, h = 1 / (a - 0.5), 1 / (b - 0.5)
    third = h * h - g * g
    odds = (
        h / g * np.exp(_cornish_fisher(z, g + h, third, 2 * (g * g * g + h * h * h)) - third / 24)
    )
    return odds / (1 + odds)


def _beta_step(x: Array, level: Array, a: Array, b: Array) -> tuple[Array, Array]:
    total = a + b
    constant = special.gammaln(total) - special.gammaln(a) - special.gammaln(b)
    density = np.exp(a * np.log(x) + b * np.log1p(-x) + constant)
    newton = (level - tails.beta_tail(a, b, x, upper=False)) / density
    bend = total * x * (x - 1)
    step, holds = _series(newton, a - total * x, bend)
    # With large shapes the constant has lost digits, so only a short step will do.
    holds &= abs(step) * np.sqrt(-bend) * total < 1e4
    growth = np.expm1(step)
    # Nearer to 1, floats are too coarse for the answer to go unchecked.
    return x + x * (1 - x) * growth / (1 + x * growth), holds & (x < 0.999)
