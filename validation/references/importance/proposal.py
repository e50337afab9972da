"""A mixture of multivariate Student t distributions, drawn by quasi-random points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg, special

from conjugate.arrays import Array
from validation.references.importance.bend import Bend
from validation.references.importance.threads import by_blocks

#: Uniforms that a point needs besides one for each dimension: for its part, and for its radius.
EXTRA_UNIFORMS = 2


@dataclass(frozen=True, eq=False)
class StudentT:
    share: float
    centre: Array
    #: Lower triangular; the scale matrix is ``factor @ factor.T``.
    factor: Array
    df: float

    @classmethod
    def spanning(cls, share: float, centre: Array, frame: Array, df: float) -> "StudentT":
        """From any ``frame`` with that product, which is never formed: it would lose digits."""
        factor = np.linalg.qr(frame.T, mode="r").T
        return cls(share, centre, factor * np.where(np.diag(factor) < 0, -1, 1), df)

    @cached_property
    def _inverse(self) -> Array:
        return linalg.solve_triangular(self.factor, np.eye(len(self.centre)), lower=True)

    def standardised(self, rows: Array) -> Array:
        return (rows - self.centre) @ self._inverse.T

    def distances(self, rows: Array) -> Array:
        """Squared, in units of the scale."""
        standard = self.standardised(rows)
        return np.einsum("ij,ij->i", standard, standard)

    def log_part(self, distances: Array) -> Array:
        """The log of its share times its density, at those distances."""
        size = len(self.centre)
        power = (self.df + size) / 2
        constant = special.gammaln(power) - special.gammaln(self.df / 2)
        constant -= size / 2 * np.log(np.pi * self.df) + np.log(np.diag(self.factor)).sum()
        return np.log(self.share) + constant - power * np.log1p(distances / self.df)

    def log_density(self, rows: Array) -> Array:
        """Times its share."""
        return self.log_part(self.distances(rows))

    def draw(self, radial: Array, uniforms: Array) -> Array:
        radius = np.sqrt(self.df / 2 / special.gammaincinv(self.df / 2, radial))
        return self.centre + radius[:, None] * special.ndtri(uniforms) @ self.factor.T


class Separate(StudentT):
    """Each standardised coordinate is a t of its own, with 4 degrees of freedom.

    A multivariate t reaches far only in all coordinates at once, which in many dimensions misses
    a posterior that has a long tail in one or two.
    """

    def log_density(self, rows: Array) -> Array:
        constant = len(self.centre) * np.log(3 / 8) - np.log(np.diag(self.factor)).sum()
        return (
            np.log(self.share) + constant - 2.5 * np.log1p(self.standardised(rows) ** 2 / 4).sum(1)
        )

    def draw(self, radial: Array, uniforms: Array) -> Array:
        # At 4 degrees of freedom the quantile is the root of a cubic.
        root = 2 * np.sqrt(uniforms * (1 - uniforms))
        size = 2 * np.sqrt(np.maximum(np.cos(np.arccos(np.minimum(root, 1)) / 3) / root - 1, 0))
        return self.centre + np.copysign(size, uniforms - 0.5) @ self.factor.T


def with_total(parts: Sequence[StudentT], total: float) -> list[StudentT]:
    """The same parts, with shares that sum to ``total``."""
    factor = total / sum(part.share for part in parts)
    return [replace(part, share=part.share * factor) for part in parts]


def log_sum(parts: Array) -> Array:
    """Over the first axis. SciPy's ``logsumexp`` takes longer than most models do."""
    top = parts.max(0)
    return top + np.log(np.exp(parts - top).sum(0))


def log_mixture(parts: Sequence[StudentT], rows: Array) -> Array:
    return log_sum(np.stack([part.log_density(rows) for part in parts]))


@dataclass(frozen=True, eq=False)
class Proposal:
    """The shares of all its parts sum to 1."""

    #: These lie in the coordinates that the bend straightens, if there is one.
    fitted: list[StudentT]
    bend: Bend | None
    fixed: list[StudentT]

    def draw(self, uniforms: Array) -> Array:
        return by_blocks(self._draw, uniforms)

    def log_density(self, rows: Array) -> Array:
        return by_blocks(self._log_density, rows)

    def _draw(self, uniforms: Array) -> Array:
        parts = [*self.fitted, *self.fixed]
        chosen = np.searchsorted(np.cumsum([part.share for part in parts])[:-1], uniforms[:, 0])
        rows = np.empty_like(uniforms[:, EXTRA_UNIFORMS:])
        for index, part in enumerate(parts):
            own = np.flatnonzero(chosen == index)
            rows[own] = part.draw(uniforms[own, 1], uniforms[own, EXTRA_UNIFORMS:])
        if self.bend:
            bent = chosen < len(self.fitted)
            rows[bent] = self.bend.apply(rows[bent])
        return rows

    def _log_density(self, rows: Array) -> Array:
        straight, log_jacobian = self.bend.straighten(rows) if self.bend else (rows, 0.0)
        fitted = log_mixture(self.fitted, straight) + log_jacobian
        return np.logaddexp(fitted, log_mixture(self.fixed, rows))
