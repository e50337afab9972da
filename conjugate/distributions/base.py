"""What every one-dimensional distribution offers. Method names follow SciPy's."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import ClassVar

import numpy as np
from scipy import special

from conjugate import checks
from conjugate.arrays import Array, Floats, Numbers, Seed, Shape, draw_shape
from conjugate.distributions.regions import highest_density, highest_point
from conjugate.distributions.roots import find_root, remembering
from conjugate.errors import UndefinedError

_WORTH_A_THREAD = 20_000
#: A quantile that has to be solved for is infinite past this.
FARTHEST = 1e270


@dataclass(frozen=True, eq=False)
class Distribution(ABC):
    """A distribution of one number, as ``marginal``, ``predictive`` and ``minus`` return.

    Its parameters may be arrays, and the arguments of its methods broadcast against them. A moment
    that diverges is inf, and one that is undefined is nan.

    Examples
    --------
    >>> from conjugate.distributions import Gamma
    >>> print(Gamma(np.array([2.0, 8.0]), 4.0).mean())
    [0.5 2. ]
    """

    discrete: ClassVar[bool] = False
    #: False where quantiles and densities are estimated from exact draws.
    exact: ClassVar[bool] = True

    @abstractmethod
    def mean(self) -> Floats:
        """The mean.

        Examples
        --------
        >>> from conjugate.distributions import Beta
        >>> print(Beta(3, 9).mean())
        0.25
        """

    @abstractmethod
    def var(self) -> Floats:
        """The variance.

        Examples
        --------
        >>> from conjugate.distributions import Gamma
        >>> print(Gamma(8, 4).var())
        0.5
        """

    @abstractmethod
    def logpdf(self, x: Numbers) -> Floats:
        """The log density at ``x``, or for counts the log probability; −inf outside the support.

        Examples
        --------
        >>> from conjugate.distributions import Normal
        >>> print(f"{Normal(0, 1).logpdf(40):.2f}")
        -800.92
        """

    @abstractmethod
    def cdf(self, x: Numbers) -> Floats:
        """The probability of ``x`` or less.

        Examples
        --------
        >>> from conjugate.distributions import Beta
        >>> print(Beta(2, 1).cdf(0.5))
        0.25
        """

    @abstractmethod
    def sf(self, x: Numbers) -> Floats:
        """The probability of more than ``x``. Unlike 1 − cdf, it keeps its digits far out.

        Examples
        --------
        >>> from conjugate.distributions import Normal
        >>> print(f"{Normal(0, 1).sf(10):.3g}")
        7.62e-24
        """

    @abstractmethod
    def ppf(self, q: Numbers) -> Floats:
        """The quantile with probability ``q`` below it: the inverse of ``cdf``.

        Examples
        --------
        >>> from conjugate.distributions import Beta
        >>> print(f"{Beta(2, 1).ppf(0.25):.3f}")
        0.500
        """

    @abstractmethod
    def isf(self, q: Numbers) -> Floats:
        """The quantile with probability ``q`` above it: the inverse of ``sf``.

        Examples
        --------
        >>> from conjugate.distributions import Normal
        >>> print(f"{Normal(0, 1).isf(0.025):.2f}")
        1.96
        """

    @abstractmethod
    def draw(self, shape: Shape, rng: np.random.Generator) -> Floats:
        """Draws of exactly this shape, which ends in the distribution's own."""

    @property
    def shape(self) -> Shape:
        """The shape of the batch of distributions that this holds."""
        return np.broadcast_shapes(*(np.shape(getattr(self, f.name)) for f in fields(self)))

    def support(self) -> tuple[Floats, Floats]:
        """The least and the greatest possible value."""
        return -np.inf, np.inf

    def tail_powers(self) -> tuple[Floats, Floats]:
        """The power of the distance by which each tail falls off; inf where it falls faster.

        The distance is to the end of the support, or one over x where there is no end.
        """
        return np.inf, np.inf

    def sample(self, size: int | Shape = (), rng: Seed = None) -> Floats:
        """Independent draws, shaped ``(*size, *shape)``.

        Parameters
        ----------
        size : int or tuple of int
            How many, or their shape.
        rng : int or Generator, optional
            The seed.

        Examples
        --------
        >>> from conjugate.distributions import Normal
        >>> Normal(np.zeros(3), 1).sample(100, rng=1).shape
        (100, 3)
        """
        return self.draw(draw_shape(size, self.shape), np.random.default_rng(rng))

    def std(self) -> Floats:
        """The standard deviation.

        Examples
        --------
        >>> from conjugate.distributions import Gamma
        >>> print(Gamma(4, 4).std())
        0.5
        """
        return np.sqrt(self.var())

    def median(self) -> Floats:
        """The value with half of the probability on each side.

        Examples
        --------
        >>> from conjugate.distributions import Gamma
        >>> print(f"{Gamma(1, 1).median():.4f}")
        0.6931
        """
        return self.ppf(0.5)

    def mode(self) -> Floats:
        """The highest point of the density; nan where several share it.

        Examples
        --------
        >>> from conjugate.distributions import Beta
        >>> print(Beta(3, 9).mode())
        0.2
        """
        return highest_point(self)

    def pdf(self, x: Numbers) -> Floats:
        """The density at ``x``, or for counts the probability.

        Examples
        --------
        >>> from conjugate.distributions import Beta
        >>> print(f"{Beta(2, 2).pdf(0.5):.3f}")
        1.500
        """
        return np.exp(self.logpdf(x))

    def slope(self, x: Numbers) -> Floats:
        """The derivative of the log density."""
        step = 1e-5 * (self.isf(0.25) - self.ppf(0.25))
        return (self.logpdf(x + step) - self.logpdf(x - step)) / (2 * step)

    def at_score(self, z: Numbers) -> Floats:
        """The quantile as far into its tail as ``z`` is in the standard normal's."""
        tail = special.ndtr(-np.abs(z))
        # Zero is the cheap argument, so each point pays for one tail only.
        lower, upper = self.ppf(np.where(z < 0, tail, 0.0)), self.isf(np.where(z < 0, 0.0, tail))
        return np.where(z < 0, lower, upper)[()]

    def _bracket(self, q: Array, *, upper: bool) -> Array:
        """Bounds on a quantile, on a new first axis, for where those are quicker than it is."""
        return np.stack([self.isf(q) if upper else self.ppf(q)] * 2)

    def landmarks(self) -> Floats:
        """Sorted points, on a new first axis, close enough to show every bend of the density."""
        z = np.linspace(-7.5, 7.5, 41)
        return self.at_score(z.reshape((-1,) + (1,) * len(self.shape)))

    def nodes(self, step: float) -> tuple[Floats, Floats]:
        """Points and weights, on a new first axis, for the mean of a smooth function."""
        z = np.arange(-8, 8 + step / 2, step).reshape((-1,) + (1,) * len(self.shape))
        weights = np.exp(-(z**2) / 2)
        return self.at_score(z), weights / weights.sum()

    def interval(self, probability: float = 0.95) -> tuple[Floats, Floats]:
        """The equal-tailed interval.

        Parameters
        ----------
        probability : float
            The mass between the ends. Where floats cannot meet it, they are rounded outwards.

        Returns
        -------
        lower, upper : ndarray

        Examples
        --------
        >>> from conjugate.distributions import Beta
        >>> print("{:.3f} to {:.3f}".format(*Beta(3, 9).interval(0.95)))
        0.060 to 0.518
        """
        tail = (1 - checks.probability("probability", probability)) / 2
        if any(getattr(value, "size", 1) > _WORTH_A_THREAD for value in vars(self).values()):
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(1) as pool:
                lower = pool.submit(self.ppf, tail)
                upper = self.isf(tail)
                return lower.result(), upper
        return self.ppf(tail), self.isf(tail)

    def hdr(self, probability: float = 0.95) -> Floats:
        """The highest-density region: the shortest set of intervals that holds ``probability``.

        Returns
        -------
        ndarray, shape (*batch, intervals, 2)
            The ends of each interval in order. Members of a batch with fewer are padded with nan.

        Examples
        --------
        >>> from conjugate.distributions import Beta
        >>> Beta(0.5, 0.5).hdr(0.5).round(3).tolist()
        [[0.0, 0.146], [0.854, 1.0]]
        """
        return highest_density(self, checks.probability("probability", probability))

    def hdi(self, probability: float = 0.95) -> tuple[Floats, Floats]:
        """The highest-density interval: the shortest that holds ``probability``.

        Returns
        -------
        lower, upper : ndarray

        Raises
        ------
        UndefinedError
            If the highest-density region is several intervals, which ``hdr`` returns.

        Examples
        --------
        >>> from conjugate.distributions import Beta
        >>> print("{:.3f} to {:.3f}".format(*Beta(3, 9).hdi(0.95)))
        0.041 to 0.484
        """
        region = self.hdr(probability)
        if region.shape[-2] > 1:
            raise UndefinedError(
                f"the highest-density region is {region.shape[-2]} separate intervals; "
                "hdr() returns them"
            )
        return region[..., 0, 0][()], region[..., 0, 1][()]


class SinglePeaked(Distribution):
    """For distributions that work out their highest-density interval directly."""

    @abstractmethod
    def hdi(self, probability: float = 0.95) -> tuple[Floats, Floats]: ...

    def hdr(self, probability: float = 0.95) -> Floats:
        return np.stack(np.broadcast_arrays(*self.hdi(probability)), axis=-1)[..., None, :]


class Tailed(Distribution):
    """For distributions that work out both tails, and the quantiles of both, in the same way."""

    @abstractmethod
    def _tail(self, x: Array, *, upper: bool) -> Array: ...

    @abstractmethod
    def _quantile(self, q: Array, *, upper: bool) -> Array: ...

    def cdf(self, x: Numbers) -> Floats:
        return self._tail(x, upper=False)

    def sf(self, x: Numbers) -> Floats:
        return self._tail(x, upper=True)

    def ppf(self, q: Numbers) -> Floats:
        return self._quantile(q, upper=False)

    def isf(self, q: Numbers) -> Floats:
        return self._quantile(q, upper=True)


class Inverted(Tailed):
    """For distributions whose quantiles have no closed form."""

    #: The relative error of a tail probability.
    _noise: ClassVar[float] = 1e-12

    def invert(self, q: Array, low: Array, high: Array, *, upper: bool) -> Array:
        """Solve for a quantile that lies in [low, high]."""
        q, low, high = np.broadcast_arrays(q, low, high)
        # A very vague distribution can have quantiles, or bounds on them, past the largest float.
        low = np.clip(np.nan_to_num(low, nan=-np.inf), -FARTHEST, FARTHEST)
        high = np.clip(np.nan_to_num(high, nan=np.inf), -FARTHEST, FARTHEST)
        inside = (q > 0) & (q < 1)
        ends = np.where((q >= 1) == upper, *self.support())
        # Work in the nearer tail and on its log, which is close to linear however far out.
        from_above = (q < 0.5) == upper
        target = np.log(np.where(inside, np.minimum(q, 1 - q), 0.5))

        sf, cdf, pdf = (remembering(f, self.shape) for f in (self.sf, self.cdf, self.pdf))

        def excess(x: Array) -> tuple[Array, Array]:
            if from_above.all() or not from_above.any():
                tail = sf(x) if from_above.all() else cdf(x)
            else:
                above, below = np.where(from_above, x, 0.0), np.where(from_above, 0.0, x)
                tail = np.where(from_above, sf(above), cdf(below))
            gap = np.where(from_above, target - np.log(tail), np.log(tail) - target)
            # Beside a pole the density would make every step look like the last.
            rate = np.minimum(pdf(x) / tail, np.abs(gap) / np.spacing(abs(x)))
            met = abs(gap) < self._noise
            return np.where(met, 0.0, gap), np.where(met, 1.0, rate)

        low, high = np.where(inside, low, 0.0), np.where(inside, high, 0.0)
        start = (low + high) / 2
        # Mass beyond the floats puts quantiles at the very ends, which a search is slow to reach.
        first, last = np.clip(np.nextafter(self.support(), 0), -FARTHEST, FARTHEST)
        for end, sign, reached in ((first, 1, low <= first), (last, -1, high >= last)):
            if np.any(reached := reached & inside):
                with np.errstate(all="ignore"):
                    beyond = reached & (sign * excess(np.where(reached, end, start))[0] > 0)
                low, high, start = (np.where(beyond, end, each) for each in (low, high, start))
        root = find_root(excess, low, high, start, 0.0)
        with np.errstate(all="ignore"):
            # Where no float meets q, leave less in the tail, so that an interval holds its mass.
            gap = excess(root)[0]
            outwards = np.nextafter(root, np.inf if upper else -np.inf)
            root = np.where(gap < -1e-9 if upper else gap > 1e-9, outwards, root)
        root = np.where(abs(root) > FARTHEST / 2, np.copysign(np.inf, root), root)
        ends = np.where((q >= 0) & (q <= 1), ends, np.nan)
        return np.where(inside, np.clip(root, *self.support()), ends)[()]
