"""A way of making draws, right or wrong, and the posterior that they claim to follow."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from conjugate import Family
from conjugate.arrays import Values
from mcmc_models.compiler.program import Target
from mcmc_models.samplers import sample
from validation.references.closed_form import ClosedForm
from validation.verdict.density.check import check_density
from validation.verdict.density.result import DensityCheck
from validation.verdict.draws.judge import Judge
from validation.verdict.draws.result import DrawsCheck, Standard
from validation.verdict.draws.sequential import sample_and_judge

CHAINS = 4
#: Draws of each chain, and a generator, to arrays shaped (chain, draw, ...).
type Source = Callable[[int, np.random.Generator], Values]


@dataclass(frozen=True)
class Scenario:
    posterior: Family
    draw: Source
    #: The model, where the scenario is about one.
    target: Target | None = None

    def check_density(self) -> DensityCheck | None:
        """Up to a constant, as for a user's model, which is the weaker form of the check."""
        target, names = self.target, [p.name for p in self.posterior.parameters]
        if target is None:
            return None
        return check_density(target, self.posterior, lambda x: target.constrain(x, names))

    def check_draws(
        self, standard: Standard, rng: np.random.Generator, draws: int | None = None
    ) -> DrawsCheck:
        judge = Judge(ClosedForm(self.posterior))
        return sample_and_judge(
            lambda count: judge.add(self.draw(count, rng)), judge, standard, CHAINS, draws
        )


def nuts(target: Target, posterior: Family, keep_warmup: bool = False) -> Source:
    names, tune = [parameter.name for parameter in posterior.parameters], 1000

    def draw(count: int, rng: np.random.Generator) -> Values:
        run = sample(
            target,
            chains=CHAINS,
            draws=count,
            tune=tune,
            rng=rng,
            names=names,
            keep_warmup=keep_warmup,
        )
        return {name: values[:, :count] for name, values in run.draws.items()}

    return draw
