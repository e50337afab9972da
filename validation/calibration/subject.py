"""What calibration needs of a model, and that of one of our own priors."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from conjugate import Family
from conjugate.arrays import Array, Values
from conjugate.parameters import Parameter
from mcmc_models.compiler.program import Target
from validation.fitters.fitting import ready_target


class Subject(Protocol):
    @property
    def description(self) -> str: ...

    @property
    def parameters(self) -> tuple[Parameter, ...]: ...

    @property
    def independent(self) -> bool:
        """False where the simulator is the model itself, so that only the sampler is on trial."""

    def simulate(self, rng: np.random.Generator) -> tuple[Values, Values]:
        """True parameters, and data drawn at them."""

    def target(self, data: Values) -> Target: ...

    def on_edge(self, truth: Values, target: Target) -> list[str]:
        """The parameters whose true value has been rounded onto the edge of their support."""

    def score(self, rows: Values, target: Target, data: Values) -> tuple[Array, Values]:
        """The log likelihood at each row of parameters, and any variables derived from them."""


@dataclass(frozen=True, eq=False)
class PriorSubject:
    """The exact side simulates and the PyMC side fits, so each checks the other."""

    prior: Family
    n: int
    design: Mapping[str, Any]
    independent: bool = True

    @property
    def description(self) -> str:
        return f"{self.prior!r} with n = {self.n:,}"

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.prior.parameters

    def simulate(self, rng: np.random.Generator) -> tuple[Values, Values]:
        truth = self.prior.sample(rng=rng)
        return truth, self.prior.observe(**self.prior.simulate(truth, self.n, rng, **self.design))

    def target(self, data: Values) -> Target:
        return ready_target(self.prior, data)

    def on_edge(self, truth: Values, target: Target) -> list[str]:
        inside = {p.name: p.support.interior(truth[p.name]) for p in self.parameters}
        return [name for name in inside if np.any(inside[name] != truth[name])]

    def score(self, rows: Values, target: Target, data: Values) -> tuple[Array, Values]:
        return self.prior.log_likelihood_terms(rows, data).sum(-1), {}
