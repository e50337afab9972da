"""The seam between a verdict and whatever knows the right posterior."""

from collections.abc import Sequence
from typing import Protocol

from conjugate.arrays import Array, Values
from conjugate.distributions import Distribution
from conjugate.parameters import Parameter
from validation.core.findings import Finding
from validation.core.summaries import Curve


class Reference(Protocol):
    """A posterior that draws are held against. Draws are arrays (chain, draw, ...) by name."""

    #: The variables that draws must have.
    parameters: Sequence[Parameter]
    labels: list[str]
    #: The label behind each of the uniforms.
    coordinates: tuple[str, ...]
    #: Says which posterior this is.
    description: str

    def by_label(self, draws: Values) -> dict[str, Array]: ...

    def marginal(self, label: str) -> Distribution: ...

    def learning_curves(self, label: str) -> dict[str, Curve]:
        """Its prior, likelihood and posterior, to be drawn; none unless the prior is known."""

    def outside_support(self, draws: Values) -> Finding | None: ...

    def uniforms(self, draws: Values) -> Array:
        """Shaped (chain, draw, coordinate). Right draws make each coordinate uniform."""

    def without_blur(self, draws: Values) -> tuple[Values, Array]:
        """Replace the draws that float64 blurs, if it blurs as many right ones; and say which."""

    @property
    def tied(self) -> float:
        """The share of right draws that pile up on single floats."""
