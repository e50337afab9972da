from dataclasses import dataclass

from validation.core.results import Verdict


@dataclass(frozen=True)
class DensityCheck:
    #: None where the model has more free variables than the posterior, so the check cannot be made.
    verdict: Verdict | None
    reasons: tuple[str, ...]
    points: int = 0
    #: The largest gap in log density, in the sampler's unconstrained space.
    error: float | None = None
    #: The same without the transforms' Jacobian, where that can be told apart.
    error_without_jacobian: float | None = None
    #: The gap that rounding alone can explain, at a typical point.
    resolution: float | None = None
