"""What the priors say of a quantity before the data: exactly where SciPy can, or from draws."""

import math

import numpy as np

from conjugate import UndefinedError
from conjugate.arrays import Array
from mcmc_models.errors import ModelError
from mcmc_models.priors.changeable import ChangeableModel, Setting
from mcmc_models.priors.marginal import Marginal
from mcmc_models.priors.prior import STATED, Role
from mcmc_models.priors.quantity import Quantity
from validation.core.claim import Claim
from validation.core.seeds import stream
from validation.core.summaries import MarginalSummary
from validation.exact.marginals import summarise
from validation.priors.models.draws import Draws, Estimate

_DRAWS, _MOST_NUMBERS = 16_000, 4_000_000
#: Under a changed prior, draws only serve a curve.
_CHANGED_DRAWS = 4000


class Before:
    def __init__(self, model: ChangeableModel, seed: int) -> None:
        self._model, self._seed = model, seed
        self._stated: dict[str, Array] = {}
        self._last: tuple[Setting, str, Array] | None = None

    def require_proper(self, variable: str) -> None:
        for prior in self._model.sources(variable):
            if prior.role is Role.FLAT and prior.reshaped:
                raise UndefinedError(
                    f"the prior of {prior.name} is a Potential, which need not integrate to 1"
                )
            if prior.role is Role.FLAT:
                raise UndefinedError(f"the prior of {prior.name} is flat, so it is improper")

    def exact(self, quantity: Quantity, setting: Setting) -> Marginal | None:
        prior = self._model.priors.get(quantity.variable)
        if prior is None or not prior.has_marginal:
            return None
        return prior.marginal(quantity.index, setting.get(prior.name, STATED))

    def draws(self, quantity: Quantity, setting: Setting) -> Draws:
        """Every setting takes the same random numbers, so that curves over settings are smooth."""
        name = quantity.variable
        rows = self._stated.get(name) if not setting else None
        if self._last and self._last[0] is setting and self._last[1] == name:
            rows = self._last[2]
        if rows is None:
            self.require_proper(name)
            size = math.prod(self._model.target({}).shapes([name])[name])
            most = _CHANGED_DRAWS if setting else _DRAWS
            count = max(min(most, _MOST_NUMBERS // size) // 1000, 1) * 1000
            try:
                rng = stream(self._seed, "prior", name)
                rows = self._model.prior_draws([name], setting, count, rng)[name]
            except ModelError as error:
                raise UndefinedError(str(error)) from None
            rows = rows.reshape(count, -1).astype(float)
            if not setting:
                self._stated[name] = rows
            self._last = (setting, name, rows)
        values = rows[:, quantity.index]
        if np.isnan(values).any():
            raise UndefinedError(f"the prior of {quantity.label} is so wide that draws overflow")
        return Draws.equally(values.clip(-1e150, 1e150).reshape(4, -1))

    def spread(self, quantity: Quantity) -> float:
        """The sd of a normal with the same quartiles."""
        known = self.exact(quantity, {}) or self.draws(quantity, {}).distribution
        return float(np.ptp(known.ppf(np.array([0.25, 0.75])))) / 1.349

    def summary(self, quantity: Quantity, level: float) -> MarginalSummary:
        marginal = self.exact(quantity, {})
        if marginal is None:
            return summarise(self.draws(quantity, {}).distribution, level)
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
            draws = self.draws(quantity, setting)
            return draws.probability(claim.holds(draws.values))
        return Estimate(float(claim.probability(marginal)), 0.0)

    def density(self, quantity: Quantity, setting: Setting, x: Array) -> Array:
        """To be drawn."""
        marginal = self.exact(quantity, setting)
        return marginal.pdf(x) if marginal else self.draws(quantity, setting).density(x)

    def quantiles(self, quantity: Quantity, setting: Setting, levels: Array) -> Array:
        return (self.exact(quantity, setting) or self.draws(quantity, setting).distribution).ppf(
            levels
        )
