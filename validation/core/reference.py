"""The seam between a verdict and whatever knows the right posterior."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from conjugate.arrays import Array, Values
from conjugate.distributions import Distribution
from conjugate.parameters import Parameter
from validation.core.findings import Finding
from validation.core.summaries import Curve


@dataclass(frozen=True)
class Basis:
    """The evidence that a verdict on draws rests on."""

    #: "closed form", "numerical reference", "trusted draws" or "Stein scores".
    evidence: str
    #: What that evidence cannot see.
    caveat: Finding | None = None
    #: The reference's own: the half-width of a 95% interval for a mean or an sd, in sds.
    error: float | None = None
    #: The constructor call of a closed form.
    call: str | None = None


@dataclass(frozen=True, eq=False)
class ScoreMeans:
    mean: Array
    se: Array
    df: Array


class Scorer(Protocol):
    def weighted_sums(self, uniforms: Array, weights: Array) -> Array:
        """Of every score, over uniforms shaped (coordinate, point)."""


class Reference(Protocol):
    """A posterior that draws are held against. Draws are arrays (chain, draw, ...) by name."""

    #: The variables that draws must have.
    parameters: Sequence[Parameter]
    labels: list[str]
    #: The label behind each of the uniforms.
    coordinates: tuple[str, ...]
    #: How many of the first coordinates are each given those before it.
    joint: int
    basis: Basis

    def by_label(self, draws: Values) -> dict[str, Array]: ...

    def marginal(self, label: str) -> Distribution: ...

    def learning_curves(self, label: str) -> dict[str, Curve]:
        """Its prior, likelihood and posterior, to be drawn; none unless the prior is known."""

    def outside_support(self, draws: Values) -> Finding | None: ...

    def uniforms(self, draws: Values) -> Array:
        """Shaped (chain, draw, coordinate). Right draws make each coordinate uniform."""

    def expected(self, scorer: Scorer) -> ScoreMeans | None:
        """The means that the scores should have, with their errors; None for exactly 0."""

    def without_blur(self, draws: Values) -> tuple[Values, Array]:
        """Replace the draws that float64 blurs, if it blurs as many right ones; and say which."""

    @property
    def tied(self) -> float:
        """The share of right draws that pile up on single floats."""
