"""One of our priors as the subject of calibration."""

from typing import TYPE_CHECKING

import numpy as np

from conjugate import Family, InputError
from conjugate.arrays import Values
from validation.calibration.subject import Simulated, Subject, chosen, rounded_to_edge
from validation.core.settings import MOST_OBSERVATIONS, count
from validation.exact.design import checked_design
from validation.exact.marginals import require_single

if TYPE_CHECKING:
    from mcmc_models.compiler.program import Target


class PriorSubject(Subject):
    """The exact side simulates and another side fits, so each checks the other."""

    def __init__(self, prior: Family, n: int | None, design: object, var_names: object) -> None:
        if not require_single("model", prior).proper:
            raise InputError(
                f"{prior!r} is improper, so no true value can be drawn from it. Give a proper "
                "prior, however wide; or calibrate given data, by passing its update by them"
            )
        self._prior = prior
        self._design = checked_design(prior, prior.centre(), design)
        self._n = count("n", 10 if n is None else n, most=MOST_OBSERVATIONS)
        self._parameters = {parameter.name: parameter for parameter in prior.parameters}
        self.description = f"{prior!r} with n = {self._n:,}"
        self.shapes = {parameter.name: parameter.shape for parameter in prior.parameters}
        self.ranked = chosen(var_names, list(self.shapes), list(self.shapes))

    def simulate(self, rng: np.random.Generator) -> Simulated:
        truth = self._prior.sample(rng=rng)
        data = self._prior.simulate(truth, self._n, rng, **self._design)
        return truth, self._prior.observe(**data)

    def score(self, rows: Values, data: Values) -> tuple[Values, Values]:
        return {"log likelihood": self._prior.log_likelihood_terms(rows, data).sum(-1)}, {}

    def target(self, data: Values) -> "Target":
        from validation.fitters.fitting import ready_target

        return ready_target(self._prior, data)

    def entries(self, name: str) -> dict[str, int]:
        indices = self._parameters[name].entries.items()
        return {k: int(np.ravel_multi_index(index, self.shapes[name])) for k, index in indices}

    def require_sound(self, truth: Values, data: Values) -> None:
        inside = {name: p.support.interior(truth[name]) for name, p in self._parameters.items()}
        if names := [name for name in inside if np.any(inside[name] != truth[name])]:
            raise rounded_to_edge(names)
