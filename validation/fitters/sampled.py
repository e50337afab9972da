"""A named sampler on a compiled PyMC model, and what a user would change when it struggles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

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
#: The last of them gets at least this much tuning, or it never meets the rare steps that diverge.
_THOROUGH_TUNING = 800
#: For a narrow ridge: axes that lie along it, and trajectories that reach its ends.
_FLEXIBLE: dict[str, Any] = {"turned": True, "maxdepth": 14}


@dataclass(frozen=True, eq=False)
class SampledFitter:
    target: Callable[[Values], Target]
    names: Sequence[str]
    draws: int
    tune: int
    target_accept: float = 0.8
    sampler: str = "nutpie"
    chains: int = 1
    multiple: int = 1
    flexible: bool = False

    def fit(self, data: Values, rng: np.random.Generator) -> Fit:
        """End to end, chains that disagree read as one that mixes slowly."""
        fits = [self._chain(data, rng) for _ in range(self.chains)]
        return Fit(
            {name: np.concatenate([fit.draws[name] for fit in fits]) for name in self.names},
            sum(fit.divergences for fit in fits),
            fits[0].independent,
            any(fit.stuck for fit in fits) or _are_apart(fits),
        )

    def _chain(self, data: Values, rng: np.random.Generator) -> Fit:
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
                **(_FLEXIBLE if self.flexible else {}),
            )
        draws = {name: values[0] for name, values in run.draws.items()}
        still = np.ptp(run.unconstrained[0], axis=0) == 0
        # A discrete parameter may rightly stay put.
        continuous = all(values.dtype.kind == "f" for values in draws.values())
        stuck = bool(still.any() if continuous else still.all() and len(still) > 1)
        return Fit(draws, run.divergences, run.independent, stuck)

    def more_careful(self) -> "SampledFitter | None":
        higher = [each for each in _CAREFUL if each > self.target_accept]
        if not higher:
            return None
        tune = max(self.tune, _THOROUGH_TUNING) if len(higher) == 1 else self.tune
        return replace(self, target_accept=higher[0], tune=tune)

    def longer(self) -> "SampledFitter | None":
        return replace(self, multiple=_GROWTH * self.multiple) if self.multiple < LONGEST else None

    def more_flexible(self) -> "SampledFitter | None":
        if self.flexible or self.sampler != "nutpie":
            return None
        accept = max(self.target_accept, _CAREFUL[0])
        return replace(
            self, flexible=True, tune=_GROWTH * self.tune, multiple=_GROWTH, target_accept=accept
        )


def _are_apart(fits: Sequence[Fit]) -> bool:
    """Whether two chains' draws of something never overlap."""
    for name in fits[0].draws:
        chains = np.array([fit.draws[name] for fit in fits])
        if (chains.min(1).max(0) > chains.max(1).min(0)).any():
            return True
    return False
