"""Tail probabilities of the beta, gamma and t, and quantiles that are checked against them.

SciPy's inverses are only first guesses here. In SciPy 1.18 the beta's can be far off at a shape of
exactly 1000, and is nan in some far tails; the t's stops near 1e153; and the gamma's inherits a
CDF that loses up to all of its digits below the bulk of a large shape.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from conjugate.arrays import Array, everywhere
from conjugate.distributions.roots import find_root
from conjugate.distributions.special import LOG_2PI, deviance, log_binomial, log_poisson

TINY = np.finfo(float).tiny
#: The relative error allowed in the tail probability of a quantile.
_AGREEMENT = 1e-10
_LARGE_SHAPE = 1e5
_HUGE_SHAPE = 1e8
_BATCH = 20
# Past this a t's tail is a power law to the last digit.
_FAR = 1e100


def beta_tail(a: Array, b: Array, x: Array, *, upper: bool) -> Array:
    """P(X > x) if ``upper``, and otherwise P(X ≤ x), for x from 0 to 1."""
    if everywhere((a >= _HUGE_SHAPE) & (b >= _HUGE_SHAPE)):
        return _saddlepoint(a, b, x, upper=upper)
    # For whole shapes SciPy sums powers of a rounded 1 − x, which loses the digits of a large b.
    if not everywhere(b <= _LARGE_SHAPE):
        b = np.where(b > _LARGE_SHAPE, np.nextafter(b, np.inf), b)
    if not upper:
        return special.betainc(a, b, x)
    if np.broadcast(a, b, x).size < _BATCH:
        return special.betaincc(a, b, x)
    # The mirrored CDF is several times quicker, and serves where rounding 1 − x costs no digits.
    value = beta_tail(b, a, 1 - x, upper=False)
    if np.any(delicate := ((b > 2000) | (a < 1) & (x < 1e-3)) & (x < 0.5)):
        a, b, x, delicate = np.broadcast_arrays(a, b, x, delicate)
        value[delicate] = special.betaincc(a[delicate], b[delicate], x[delicate])
    return value


def _saddlepoint(a: Array, b: Array, x: Array, *, upper: bool) -> Array:
    """Lugannani and Rice's (1980) tail. At huge shapes it is as exact as x, and SciPy's is slow."""
    p, q = a / (a + b), b / (a + b)
    sd = np.sqrt(p) * np.sqrt(q) / np.sqrt(a + b)
    # No tail beyond this is a float.
    u = np.clip((q * x - p * (1 - x)) / sd, -50, 50)
    # The signed root of the deviance is u·√(1 + u·skew). As a series, the skew cannot cancel.
    up, down = sd / p, sd / q
    skew = 0.0
    for k in range(9, 2, -1):
        skew = skew * u + 2 / k * (p * down ** (k - 2) + q * (-up) ** (k - 2))
    root, sign = np.sqrt(1 + u * skew), -1 if upper else 1
    z = sign * u * root
    correction = sign * np.exp(-(z**2 + LOG_2PI) / 2) * skew / (root * (1 + root))
    return np.maximum(special.ndtr(z) - correction, 0)


def gamma_tail(a: Array, x: Array, *, upper: bool) -> Array:
    """P(X > x) if ``upper``, and otherwise P(X ≤ x), for a rate of 1 and x from 0 up."""
    value = special.gammaincc(a, x) if upper else special.gammainc(a, x)
    if everywhere(a <= _LARGE_SHAPE):
        return value
    far_below = (a > _LARGE_SHAPE) & (x > a / 2) & (x < a - 4 * np.sqrt(a))
    if not far_below.any():
        return value
    with np.errstate(all="ignore"):
        below = _temme(a, x)
    return np.where(far_below, 1 - below if upper else below, value)[()]


def _temme(a: Array, x: Array) -> Array:
    """The gamma CDF for x below a large a, by two terms of Temme's uniform expansion."""
    z = -np.sqrt(2 * deviance(a, x))
    eta = z / np.sqrt(a)
    gap = (x - a) / a
    first = 1 / gap - 1 / eta
    second = eta**-3 - gap**-3 - gap**-2 - 1 / (12 * gap)
    return special.ndtr(z) - np.exp(-(z**2 + LOG_2PI) / 2) / np.sqrt(a) * (first + second / a)


def t_cdf(df: Array, z: Array) -> Array:
    """P(T ≤ z)."""
    value = special.stdtr(df, z)
    near = abs(z) <= _FAR
    if everywhere(near):
        return value
    with np.errstate(all="ignore"):
        tail = special.stdtr(df, -_FAR) * (_FAR / abs(z)) ** df
    return np.where(near, value, np.where(z < 0, tail, 1 - tail))[()]


def beta_quantile(a: Array, b: Array, q: Array, *, upper: bool) -> Array:
    """The x at which ``beta_tail`` is q."""
    q = np.asarray(q, float)[()]
    guess = special.betainccinv(a, b, q) if upper else special.betaincinv(a, b, q)
    # The mirrored CDF is several times quicker than the upper tail, and mostly as good.
    reached = special.betainc(b, a, 1 - guess) if upper else beta_tail(a, b, guess, upper=False)
    if everywhere(right := _agrees(reached, q)):
        return guess
    # With huge shapes the last digits of x, and of the CDF, move a tail by more than is allowed.
    right |= _agrees(reached, q, 1e-14 * np.sqrt(np.minimum(a, b)))

    def tail(x: Array, a: Array, b: Array) -> Array:
        return beta_tail(a, b, x, upper=upper)

    def density(x: Array, a: Array, b: Array) -> Array:
        return np.exp(log_binomial(a, b, x, 1 - x)) * a * (b / (a + b)) / (x * (1 - x))

    return _repaired(guess, right, q, (a, b), tail, density, 1.0, upper)


def gamma_quantile(a: Array, q: Array, *, upper: bool) -> Array:
    """The x at which ``gamma_tail`` is q."""
    q = np.asarray(q, float)[()]
    guess = special.gammainccinv(a, q) if upper else special.gammaincinv(a, q)

    def tail(x: Array, a: Array) -> Array:
        return gamma_tail(a, x, upper=upper)

    def density(x: Array, a: Array) -> Array:
        return np.exp(log_poisson(a, x)) * a / x

    if everywhere(right := _agrees(tail(guess, a), q)):
        return guess
    return _repaired(guess, right, q, (a,), tail, density, np.inf, upper)


def t_quantile(df: Array, q: Array) -> Array:
    """The z at which ``t_cdf`` is q. It is infinite where it lies past the largest float."""
    q = np.asarray(q, float)[()]
    beyond = np.minimum(q, 1 - q)
    if not everywhere((df >= 4) | (df >= 1) & (beyond > 1e-50)):
        with np.errstate(all="ignore"):
            power_law = _FAR * (special.stdtr(df, -_FAR) / beyond) ** np.divide(1, df)
        far = power_law > _FAR
        reach = np.where(far, power_law, abs(special.stdtrit(df, np.where(far, 0.5, beyond))))
    else:
        reach = abs(special.stdtrit(df, beyond))

    def tail(x: Array, df: Array) -> Array:
        return t_cdf(df, -x)

    def density(x: Array, df: Array) -> Array:
        log_kernel = -(df + 1) * np.log(np.hypot(1, x / np.sqrt(df)))
        return np.exp(log_kernel - special.betaln(df / 2, 0.5)) / np.sqrt(df)

    if not everywhere(right := _agrees(tail(reach, df), beyond)):
        reach = _repaired(reach, right, beyond, (df,), tail, density, np.inf, True)
    return np.copysign(reach, q - 0.5)


def beta_second_shape(a: Array, x: Array, q: Array) -> Array:
    """The b at which the beta CDF at x is q."""
    guess = special.btdtrib(a, q, x)

    def tail(b: Array, a: Array, x: Array) -> Array:
        return beta_tail(a, b, x, upper=False)

    right = _agrees(tail(guess, a, x), q)
    return _repaired(guess, right, q, (a, x), tail, lambda *_: np.nan, 1e150, False)


def _agrees(reached: Array, q: Array, error: Array = _AGREEMENT) -> Array:
    # Near 1 a probability is known only to its last bit.
    return abs(reached - q) <= q * (error * (1 - q) + 1e-15)


def _repaired(
    guess: Array,
    right: Array,
    q: Array,
    shapes: tuple[Array, ...],
    tail: Callable[..., Array],
    density: Callable[..., Array],
    top: float,
    upper: bool,
) -> Array:
    """``guess``, solved afresh between 0 and ``top`` wherever it is not ``right``.

    Where no float meets q, the one whose tail holds less is given, so that an interval never holds
    less than it claims.
    """
    last = np.nextafter(top, 0)
    with np.errstate(all="ignore"):
        at_first, at_last = tail(TINY, *shapes), tail(last, *shapes)
    before_first = q > at_first if upper else q < at_first
    after_last = q < at_last if upper else q > at_last
    result = np.select(
        [np.logical_not((q >= 0) & (q <= 1)), q == (1 if upper else 0), q == (0 if upper else 1)],
        [np.nan, 0.0, top],
        np.where(before_first, TINY * upper, np.where(after_last, top if upper else last, guess)),
    )
    wrong = ~(right | before_first | after_last | np.isnan(at_first)) & (q > 0) & (q < 1)
    if not wrong.any():
        return result[()]
    q, *shaped = (np.broadcast_to(each, wrong.shape)[wrong] for each in (q, *shapes))
    sign = -1 if upper else 1

    def excess(x: Array) -> tuple[Array, Array]:
        # The log of a tail is close to linear however far out.
        reached = tail(x, *shaped)
        gap = np.where(_agrees(reached, q), 0.0, sign * (np.log(reached) - np.log(q)))
        return gap, np.where(gap == 0, 1.0, density(x, *shaped) / reached)

    with np.errstate(all="ignore"):
        x = np.clip(np.nan_to_num(result[wrong], nan=0.5), TINY, last)
        x = find_root(excess, TINY, last, x, 0.0)
        result[wrong] = np.where(sign * excess(x)[0] > 0, np.nextafter(x, top if upper else 0), x)
    return result[()]
