"""One replicate: simulate, fit with a chain of its own, and rank."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugate.arrays import Array, Values
from mcmc_models.compiler.program import Target
from validation.calibration import ranks
from validation.calibration.quantities import Quantities
from validation.core.fitter import Fitter
from validation.core.seeds import stream
from validation.fitters.fitting import error_text

#: With fewer independent draws than this, ranks are too coarse to show a fault.
FEWEST_KEPT = 20


@dataclass(frozen=True, eq=False)
class Replicate:
    quantities: Quantities
    fitter: Fitter
    seed: int

    @np.errstate(all="ignore")
    def __call__(self, index: int) -> dict[str, Any]:
        try:
            return self._run(stream(self.seed, index))
        except Exception as error:
            return {"error": error_text(error)}

    def _run(self, rng: np.random.Generator) -> dict[str, Any]:
        subject = self.quantities.subject
        truth, data = subject.simulate(rng)
        target = subject.target(data)
        if names := subject.on_edge(truth, target):
            # No sampler could reach such a truth, so its rank would accuse the innocent.
            raise FloatingPointError(
                f"the prior of {', '.join(names)} is so wide that its draw was rounded to the "
                "edge of its support"
            )
        fitter, diverged = self.fitter, False
        while True:
            fit = fitter.fit(data, rng)
            diverged |= fit.divergences > 0
            values = self._values(truth, fit.draws, target, data)
            kept = ranks.thinned(values[:, 1:], fit)
            longer = fitter.longer()
            if kept.shape[1] >= FEWEST_KEPT or longer is None:
                break
            fitter = longer
        return {
            "ranks": ranks.fractional_ranks(values[:, 0], kept, rng).tolist(),
            "constant": np.flatnonzero(ranks.constant(values)).tolist(),
            "kept": kept.shape[1],
            "lengthened": fitter is not self.fitter,
            "diverged": diverged,
        }

    def _values(self, truth: Values, draws: Values, target: Target, data: Values) -> Array:
        """Each quantity at the truth and then at each draw, all by the same arithmetic."""
        rows = {name: np.concatenate([[truth[name]], draws[name]]) for name in truth}
        labels, values = self.quantities.evaluate(rows, target, data)
        if (undefined := np.isnan(values).any(-1)).any():
            raise FloatingPointError(f"{labels[undefined.argmax()]} is not a number")
        return values
