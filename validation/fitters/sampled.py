"""One chain of a sampler on a compiled PyMC model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from conjugate.arrays import Values
from mcmc_models.compiler.program import Target
from mcmc_models.samplers import sample
from validation.core.fitter import Fit
from validation.fitters.model_errors import model_errors

#: A slow chain runs again this much longer, until it is ``LONGEST`` times its first length.
_GROWTH, LONGEST = 4, 16
#: A chain that diverges runs again at the next of these above its target_accept.
_CAREFUL = (0.95, 0.99, 0.999)


@dataclass(frozen=True, eq=False)
class SampledFitter:
    target: Callable[[Values], Target]
    names: Sequence[str]
    draws: int
    tune: int
    target_accept: float = 0.8
    sampler: str = "nutpie"
    multiple: int = 1

    def fit(self, data: Values, rng: np.random.Generator) -> Fit:
        with model_errors():
            run = sample(
                self.target(data),
                self.sampler,
                chains=1,
                cores=1,
                draws=self.multiple * self.draws,
                tune=self.tune,
                rng=rng,
                names=self.names,
                target_accept=self.target_accept,
            )
        draws = {name: values[0] for name, values in run.draws.items()}
        still = np.ptp(run.unconstrained[0], axis=0) == 0
        # A discrete parameter may rightly stay put.
        continuous = all(values.dtype.kind == "f" for values in draws.values())
        stuck = bool(still.any() if continuous else still.all() and len(still) > 1)
        return Fit(draws, run.divergences, run.independent, stuck)

    def more_careful(self) -> "SampledFitter | None":
        higher = [each for each in _CAREFUL if each > self.target_accept]
        return replace(self, target_accept=higher[0]) if higher else None

    def longer(self) -> "SampledFitter | None":
        return replace(self, multiple=_GROWTH * self.multiple) if self.multiple < LONGEST else None
