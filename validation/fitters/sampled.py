"""One chain of a sampler on a compiled PyMC model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from conjugate.arrays import Values
from mcmc_models.compiler.program import Target
from mcmc_models.samplers import sample
from validation.core.fitter import Fit

#: A slow chain runs again this much longer, until it is ``LONGEST`` times its first length.
_GROWTH, LONGEST = 4, 16


@dataclass(frozen=True, eq=False)
class SampledFitter:
    target: Callable[[Values], Target]
    names: Sequence[str]
    draws: int
    tune: int
    target_accept: float = 0.8
    multiple: int = 1

    def fit(self, data: Values, rng: np.random.Generator) -> Fit:
        run = sample(
            self.target(data),
            chains=1,
            cores=1,
            draws=self.multiple * self.draws,
            tune=self.tune,
            rng=rng,
            names=self.names,
            target_accept=self.target_accept,
        )
        draws = {name: values[0] for name, values in run.draws.items()}
        return Fit(draws, run.divergences, stuck=not np.ptp(run.unconstrained[0], axis=0).all())

    def longer(self) -> "SampledFitter | None":
        return replace(self, multiple=_GROWTH * self.multiple) if self.multiple < LONGEST else None
