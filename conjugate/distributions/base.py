"""What every one-dimensional distribution offers. Method names follow SciPy's."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import ClassVar

import numpy as np
from scipy import special

from conjugate import checks
from conjugate.arrays import Array, Seed, Shape, draw_shape
from conjugate.distributions.regions import highest_density, highest_point
from conjugate.distributions.roots import find_root
from conjugate.errors import UndefinedError

_WORTH_A_THREAD = 20_000
#: A quantile that has to be solved for is infinite past this.
FARTHEST = 1e270


@dataclass(frozen=True, eq=False)
class Distribution(ABC):
    """Parameters may be arrays. A moment that diverges is inf; one that is undefined is nan."""

    discrete: ClassVar[bool] = False
    #: False where quantiles and densities are estimated from exact draws.
    exact: ClassVar[bool] = True

    @abstractmethod
    def mean(self) -> Array: ...

    @abstractmethod
    def var(self) -> Array: ...

    @abstractmethod
    def logpdf(self, x: Array) -> Array: ...

    @abstractmethod
    def cdf(self, x: Array) -> Array: ...

    @abstractmethod
    def sf(self, x: Array) -> Array: ...

    @abstractmethod
    def ppf(self, q: Array) -> Array: ...

    @abstractmethod
    def isf(self, q: Array) -> Array: ...

    @abstractmethod
    def draw(self, shape: Shape, rng: np.random.Generator) -> Array:
        """Draws of exactly this shape, which ends in the distribution's own."""

    @property
    def shape(self) -> Shape:
        return np.broadcast_shapes(*(np.shape(getattr(self, f.name)) for f in fields(self)))

    def support(self) -> tuple[Array, Array]:
        return -np.inf, np.inf

    def tail_powers(self) -> tuple[Array, Array]:
        """The power of the distance by which each tail falls off; inf where it falls faster.

        The distance is to the end of the support, or one over x where there is no end.
        """
        return np.inf, np.inf

    def sample(self, size: int | Shape = (), rng: Seed = None) -> Array:
        return self.draw(draw_shape(size, self.shape), np.random.default_rng(rng))

    def std(self) -> Array:
        return np.sqrt(self.var())

    def median(self) -> Array:
        return self.ppf(0.5)

    def mode(self) -> Array:
        """The highest point of the density; nan where several share it."""
        return highest_point(self)

    def pdf(self, x: Array) -> Array:
        return np.exp(self.logpdf(x))

    def slope(self, x: Array) -> Array:
        """The derivative of the log density."""
        step = 1e-5 * (self.isf(0.25) - self.ppf(0.25))
        return (self.logpdf(x + step) - self.logpdf(x - step)) / (2 * step)

    def at_score(self, z: Array) -> Array:
        """The quantile as far into its tail as ``z`` is in the standard normal's."""
        tail = special.ndtr(-abs(z))
        # Zero is the cheap argument, so each point pays for one tail only.
        lower, upper = self.ppf(np.where(z < 0, tail, 0.0)), self.isf(np.where(z < 0, 0.0, tail))
        return np.where(z < 0, lower, upper)[()]

    def _bracket(self, q: Array, *, upper: bool) -> Array:
        """Bounds on a quantile, on a new first axis, for where those are quicker than it is."""
        return np.stack([self.isf(q) if upper else self.ppf(q)] * 2)

    def landmarks(self) -> Array:
        """Sorted points, on a new first axis, close enough to show every bend of the density."""
        z = np.linspace(-7.5, 7.5, 41)
        return self.at_score(z.reshape((-1,) + (1,) * len(self.shape)))

    def nodes(self, step: float) -> tuple[Array, Array]:
        """Points and weights, on a new first axis, for the mean of a smooth function."""
        z = np.arange(-8, 8 + step / 2, step).reshape((-1,) + (1,) * len(self.shape))
        weights = np.exp(-(z**2) / 2)
        return self.at_score(z), weights / weights.sum()

    def interval(self, probability: float = 0.95) -> tuple[Array, Array]:
        """The equal-tailed interval."""
        tail = (1 - checks.probability("probability", probability)) / 2
        if any(getattr(value, "size", 1) > _WORTH_A_THREAD for value in vars(self).values()):
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(1) as pool:
                lower = pool.submit(self.ppf, tail)
                upper = self.isf(tail)
                return lower.result(), upper
        return self.ppf(tail), self.isf(tail)

    def hdr(self, probability: float = 0.95) -> Array:
        """The highest-density region, shaped ``(*batch, intervals, 2)`` and padded with nan."""
        return highest_density(self, checks.probability("probability", probability))

    def hdi(self, probability: float = 0.95) -> tuple[Array, Array]:
        """The highest-density interval. Raises where the region is not a single interval."""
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
    def hdi(self, probability: float = 0.95) -> tuple[Array, Array]: ...

    def hdr(self, probability: float = 0.95) -> Array:
        return np.stack(np.broadcast_arrays(*self.hdi(probability)), axis=-1)[..., None, :]


class Inverted(Distribution):
    """For distributions whose quantiles have no closed form."""

    #: The relative error of a tail probability.
    _noise: ClassVar[float] = 1e-13

    @abstractmethod
    def _quantile(self, q: Array, *, upper: bool) -> Array: ...

    def ppf(self, q: Array) -> Array:
        return self._quantile(q, upper=False)

    def isf(self, q: Array) -> Array:
        return self._quantile(q, upper=True)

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

        def excess(x: Array) -> tuple[Array, Array]:
            if from_above.all() or not from_above.any():
                tail = self.sf(x) if from_above.all() else self.cdf(x)
            else:
                tail = np.where(from_above, self.sf(x), self.cdf(x))
            gap = np.where(from_above, target - np.log(tail), np.log(tail) - target)
            # Beside a pole the density would make every step look like the last.
            rate = np.minimum(self.pdf(x) / tail, np.abs(gap) / np.spacing(abs(x)))
            met = abs(gap) < self._noise
            return np.where(met, 0.0, gap), np.where(met, 1.0, rate)

        low, high = np.where(inside, low, 0.0), np.where(inside, high, 0.0)
        root = find_root(excess, low, high, (low + high) / 2, 0.0)
        with np.errstate(all="ignore"):
            # Where no float meets q, leave less in the tail, so that an interval holds its mass.
            gap = excess(root)[0]
            outwards = np.nextafter(root, np.inf if upper else -np.inf)
            root = np.where(gap < -1e-9 if upper else gap > 1e-9, outwards, root)
        root = np.where(abs(root) > FARTHEST / 2, np.copysign(np.inf, root), root)
        ends = np.where((q >= 0) & (q <= 1), ends, np.nan)
        return np.where(inside, np.clip(root, *self.support()), ends)[()]
