"""Named parameters, their labels and the sets they live in."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from conjugate.arrays import Array, Shape

# Draws read from text keep about six digits.
_PRINT_ROUNDING = 1e-4


class Support:
    """The real numbers, and the base of the smaller sets. Values are ``(*draws, *event)``."""

    description = "a finite number"

    def contains(self, value: Array) -> Array:
        """True for the entries that lie in the set or on its edge."""
        return np.isfinite(value)

    def inside(self, value: Array) -> Array:
        """True for numbers that lie in the set and not on its edge."""
        with np.errstate(all="ignore"):
            return np.isfinite(self.unconstrain(value))

    def constrain(self, free: Array) -> Array:
        """The inverse of ``unconstrain``, for sets of single numbers."""
        return free

    def interior(self, value: Array) -> Array:
        """Move values that rounded onto the edge just inside it."""
        return value

    def blurred(self, value: Array, reach: float = 1.0) -> Array:
        """True for the entries that float64 cannot hold faithfully.

        With a ``reach`` of 0.5, for those that use up half of its range or its digits.
        """
        return ~(abs(value) < 1e290**reach)

    def unconstrain(self, value: Array) -> Array:
        """Map one to one onto real coordinates."""
        return value

    def log_jacobian(self, value: Array) -> Array:
        """Terms that sum to log |∂ free entries / ∂ unconstrained coordinates|."""
        return np.zeros(np.shape(value))


class _Positive(Support):
    description = "positive"

    def contains(self, value: Array) -> Array:
        return np.isfinite(value) & (value >= 0)

    def interior(self, value: Array) -> Array:
        return np.maximum(value, 1e-300)

    def constrain(self, free: Array) -> Array:
        return np.exp(free)

    def unconstrain(self, value: Array) -> Array:
        return np.log(value)

    def log_jacobian(self, value: Array) -> Array:
        return np.log(value)


class _UnitInterval(Support):
    description = "between 0 and 1"

    def contains(self, value: Array) -> Array:
        return (value >= 0) & (value <= 1)

    def interior(self, value: Array) -> Array:
        return np.clip(value, 1e-300, np.nextafter(1, 0))

    def constrain(self, free: Array) -> Array:
        return special.expit(free)

    def unconstrain(self, value: Array) -> Array:
        return special.logit(value)

    def log_jacobian(self, value: Array) -> Array:
        return np.log(value) + np.log1p(-value)


class _Simplex(_Positive):
    """Densities are over all entries but the last."""

    description = "proportions that sum to 1"

    def contains(self, value: Array) -> Array:
        return super().contains(value) & (abs(value.sum(-1, keepdims=True) - 1) < _PRINT_ROUNDING)

    def unconstrain(self, value: Array) -> Array:
        return np.log(value[..., :-1]) - np.log(value[..., -1:])


class _Covariance(Support):
    """Densities are over the lower triangle."""

    description = "a symmetric, positive definite matrix"

    def _least_eigenvalue(self, value: Array) -> Array:
        """Of the correlation matrix, shaped (..., 1, 1); −1 where there is no such matrix."""
        with np.errstate(all="ignore"):
            sd = np.sqrt(np.diagonal(value, axis1=-2, axis2=-1))
            correlation = value / sd[..., :, None] / sd[..., None, :]
            sound = (abs(correlation - correlation.mT) < _PRINT_ROUNDING).all((-2, -1))
        usable = np.where(sound[..., None, None], correlation, -np.eye(value.shape[-1]))
        return np.linalg.eigvalsh(usable)[..., :1, None]

    def contains(self, value: Array) -> Array:
        return self._least_eigenvalue(value) > 1e-15

    def blurred(self, value: Array, reach: float = 1.0) -> Array:
        return super().blurred(value, reach) | (abs(self._least_eigenvalue(value)) < 1e-13**reach)

    def _factor(self, value: Array) -> Array:
        sound = self.contains(value)
        factor = np.linalg.cholesky(np.where(sound, value, np.eye(value.shape[-1])))
        return np.where(sound, factor, np.nan)

    def unconstrain(self, value: Array) -> Array:
        row, column = np.tril_indices(value.shape[-1])
        entries = self._factor(value)[..., row, column]
        return np.where(row == column, np.log(np.where(row == column, entries, 1.0)), entries)

    def log_jacobian(self, value: Array) -> Array:
        powers = np.arange(value.shape[-1] + 1, 1, -1)
        return np.log(2) + powers * np.log(np.diagonal(self._factor(value), axis1=-2, axis2=-1))


REAL = Support()
POSITIVE = _Positive()
UNIT_INTERVAL = _UnitInterval()
SIMPLEX = _Simplex()
COVARIANCE = _Covariance()


def label(name: str, index: Shape) -> str:
    """``theta``, ``theta[0]`` or ``cov[0,1]``."""
    return f"{name}[{','.join(map(str, index))}]" if index else name


@lru_cache(maxsize=1024)
def split_label(text: str) -> tuple[str, Shape]:
    """The name and the index in a label. Text that is no label comes back whole."""
    name, _, position = text.replace(" ", "").removesuffix("]").partition("[")
    parts = position.split(",") if position else []
    return (name, tuple(map(int, parts))) if all(map(str.isdecimal, parts)) else (text, ())


@dataclass(frozen=True)
class Parameter:
    """A parameter's name, the set that it lives in, and the shape of one value.

    Examples
    --------
    >>> list(Parameter("cov", COVARIANCE, (2, 2)).entries)
    ['cov[0,0]', 'cov[0,1]', 'cov[1,1]']
    """

    name: str
    support: Support
    shape: Shape = ()

    @property
    def entries(self) -> dict[str, Shape]:
        """The index of each distinct entry, by label."""
        indices = np.ndindex(self.shape)
        mirrored = self.support is COVARIANCE
        return {label(self.name, i): i for i in indices if not (mirrored and i[0] > i[1])}
