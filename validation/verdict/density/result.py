"""What came of holding a model's density against the right one."""

from dataclasses import dataclass, field

from validation.core.findings import Finding
from validation.core.results import FIGURE, Verdict
from validation.text.verdict import sentences


@dataclass(frozen=True)
class DensityCheck:
    #: None where the model has more free variables than the posterior, so the check cannot be made.
    verdict: Verdict | None
    finding: Finding = field(metadata=FIGURE, compare=False, repr=False)
    reasons: tuple[str, ...] = field(init=False)
    points: int = 0
    #: The largest gap in log density, in the sampler's unconstrained space.
    error: float | None = None
    #: The same without the transforms' Jacobian, where that can be told apart.
    error_without_jacobian: float | None = None
    #: The gap that rounding alone can explain, at a typical point.
    resolution: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "reasons", sentences((self.finding,)))
