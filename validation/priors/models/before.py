"""What the priors say of a quantity before the data: exactly where SciPy can, or from draws."""

import math
from collections.abc import Callable

import numpy as np

from conjugate import UndefinedError
from conjugate.arrays import Array
from mcmc_models.errors import ModelError
from mcmc_models.priors.changeable import ChangeableModel, Setting
from mcmc_models.priors.marginal import Marginal
from mcmc_models.priors.prior import STATED, Prior, Role
from mcmc_models.priors.quantity import Quantity
from validation.core.claim import Claim
from validation.core.seeds import stream
from validation.core.summaries import MarginalSummary
from validation.priors.models.draws import Draws, Estimate, summary_of

type Function = Callable[[Array], Array]

_DRAWS, _MOST_NUMBERS = 16_000, 4_000_000
#: Under a changed prior, draws only serve a curve.
_CHANGED_DRAWS = 4000
#: A Bayes factor may rest on a few draws in a hundred, so it takes this many times more.
_FOR_A_FACTOR = 16
_GROUPS = 40


class Before:
    def __init__(self, model: ChangeableModel, seed: int) -> None:
        self._model, self._seed = model, seed
        self._stated: dict[tuple[str, bool], Array] = {}

    def require_proper(self, variable: str) -> None:
        for prior in self._model.sources(variable):
            if prior.guessed:
                name = prior.guessed[0]
                raise UndefinedError(
                    f"that depends on whether the Potential {name} is part of the prior or of the "
                    f'likelihood. Say which, as in potentials={{"{name}": "prior"}} or '
                    f"--potential {name}=likelihood"
                )
            if prior.role is Role.FLAT and prior.reshaped:
                raise UndefinedError(
                    f"the prior of {prior.name} is a Potential, which need not integrate to 1"
                )
            if prior.role is Role.FLAT:
                raise UndefinedError(f"the prior of {prior.name} is flat, so it is improper")

    def _tied_to(self, variable: str) -> dict[str, Prior]:
        """The priors that make its own, or that a Potential or an ordered child may join to it."""
        priors, tied = self._model.priors.values(), self._model.sources(variable)
        joins = any(p.role is Role.POTENTIAL or (p.reshaped and p.parents) for p in priors)
        if joins and any(prior.reshaped for prior in tied):
            tied += [prior for prior in priors if prior.reshaped]
        return {prior.name: prior for prior in tied}

    def depends_on(self, quantity: Quantity) -> tuple[str, ...]:
        """The other variables whose prior changes once the quantity's value is known."""
        own = self._model.priors.get(quantity.variable)
        tied = self._tied_to(quantity.variable).values()
        names = [prior.name for prior in tied if prior is not own]
        if own is None:
            return tuple(names) if sum(each.size for each in tied) > 1 else ()
        is_joint = own.size > 1 and (own.reshaped or own.conditional or not own.independent_entries)
        return (*names, *[f"the rest of {own.name}"] * is_joint)

    def exact(self, quantity: Quantity, setting: Setting) -> Marginal | None:
        prior = self._model.priors.get(quantity.variable)
        if prior is None or not prior.has_marginal or prior.guessed:
            return None
        return prior.marginal(quantity.index, setting.get(prior.name, STATED))

    def draws(self, quantity: Quantity, setting: Setting, many: bool = False) -> Draws:
        """Every setting takes the same random numbers, so that curves over settings are smooth."""
        name = quantity.variable
        setting = {key: dials for key, dials in setting.items() if key in self._tied_to(name)}
        rows = None if setting else self._stated.get((name, many))
        if rows is None:
            self.require_proper(name)
            size = sum(prior.size for prior in self._model.sources(name))
            size += math.prod(self._model.target({}).shapes([name])[name])
            most = _CHANGED_DRAWS if setting else _DRAWS
            stated, changed = (
                self._model.before.is_quick(name, self._model.target(each))
                for each in ({}, setting)
            )
            if stated and not changed:
                raise UndefinedError("too few of that prior's draws meet the model's constraints")
            most *= _FOR_A_FACTOR if many and changed else 1
            count = max(min(most, _MOST_NUMBERS // size) // 1000, 1) * 1000
            try:
                rng = stream(self._seed, "prior", name)
                rows = self._model.prior_draws([name], setting, count, rng)[name]
            except ModelError as error:
                raise UndefinedError(str(error)) from None
            rows = rows.reshape(count, -1).astype(float)
            if not setting:
                self._stated[name, many] = rows
        values = rows[:, quantity.index]
        if np.isnan(values).any():
            raise UndefinedError(f"the prior of {quantity.label} is so wide that draws overflow")
        return Draws.equally(values.clip(-1e150, 1e150).reshape(_GROUPS, -1))

    def spread(self, quantity: Quantity) -> float:
        """The sd of a normal with the same quartiles."""
        known = self.exact(quantity, {}) or self.draws(quantity, {}).distribution
        return float(np.ptp(known.ppf(np.array([0.25, 0.75])))) / 1.349

    def summary(self, quantity: Quantity, level: float) -> MarginalSummary:
        marginal = self.exact(quantity, {})
        if marginal is None:
            return summary_of(self.draws(quantity, {}), level)
        low, median, high = marginal.ppf(np.array([1 - level, 1, 1 + level]) / 2).tolist()
        starts = np.linspace(0, 1 - level, 101)
        lows, highs = marginal.ppf(starts), marginal.ppf(starts + level)
        best = np.argmin(highs - lows)
        shortest = (float(lows[best]), float(highs[best]))
        return MarginalSummary(
            marginal.mean(), marginal.sd(), median, (low, high), shortest, (shortest,), exact=True
        )

    def probability(self, quantity: Quantity, claim: Claim, setting: Setting) -> Estimate:
        marginal = self.exact(quantity, setting)
        if marginal is None:
            draws = self.draws(quantity, setting, many=not setting)
            return draws.probability(claim.holds(draws.values))
        return Estimate(float(claim.probability(marginal)), 0.0)

    def to_draw(self, quantity: Quantity, setting: Setting) -> tuple[Function, Function]:
        """Its quantile function and its density."""
        if marginal := self.exact(quantity, setting):
            return marginal.ppf, marginal.pdf
        draws = self.draws(quantity, setting)
        return draws.distribution.ppf, draws.density
