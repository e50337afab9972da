"""A way of making draws, right or wrong, and the posterior that they claim to follow."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from conjugate import Family
from conjugate.arrays import Values
from mcmc_models.compiler.program import Target
from mcmc_models.samplers import sample
from validation.core.reference import Reference
from validation.core.seeds import stream
from validation.references.closed_form import ClosedForm
from validation.references.posterior import posterior_draws
from validation.verdict.density.check import check_density
from validation.verdict.density.result import DensityCheck
from validation.verdict.density.two_models import check_two_densities
from validation.verdict.draws.reference_judge import ReferenceJudge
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
        return _judged(ClosedForm(self.posterior), self.draw, standard, rng, draws)


@dataclass(frozen=True)
class ModelScenario:
    """The same with no closed form: the ``right`` model defines the posterior."""

    right: Target
    reference: Reference
    draw: Source
    #: The model as it was written, where the scenario is about one.
    written: Target | None = None

    def check_density(self) -> DensityCheck | None:
        if self.written is None:
            return None
        rng = stream(0)
        written, right = (posterior_draws(each, rng) for each in (self.written, self.right))
        # The two have the same coordinates.
        return check_two_densities(written, right, np.copy, np.copy, ("written", "right"), rng)

    def check_draws(
        self, standard: Standard, rng: np.random.Generator, draws: int | None = None
    ) -> DrawsCheck:
        return _judged(self.reference, self.draw, standard, rng, draws)


def _judged(
    reference: Reference,
    draw: Source,
    standard: Standard,
    rng: np.random.Generator,
    draws: int | None,
) -> DrawsCheck:
    judge = ReferenceJudge(reference)
    return sample_and_judge(lambda n: judge.add(draw(n, rng)), judge, standard, CHAINS, draws)


def nuts(target: Target, posterior: Family | None = None, keep_warmup: bool = False) -> Source:
    """Of the posterior's parameters, or else of the free variables."""
    names = [parameter.name for parameter in posterior.parameters] if posterior else None

    def draw(count: int, rng: np.random.Generator) -> Values:
        run = sample(
            target,
            chains=CHAINS,
            draws=count,
            tune=1000,
            rng=rng,
            names=names,
            keep_warmup=keep_warmup,
        )
        return {name: values[:, :count] for name, values in run.draws.items()}

    return draw
