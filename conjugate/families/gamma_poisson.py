"""A rate from counts: θ ~ Gamma(shape, rate), y ~ Poisson(exposure · θ)."""

from typing import ClassVar, Self

import numpy as np

from conjugate import checks
from conjugate.appraisal import Predicted, Replication, Worth
from conjugate.arrays import Array, Values, last_axis, repeated_sum
from conjugate.distributions import PoissonGammaCounts
from conjugate.distributions.discrete import draw_counts
from conjugate.distributions.sampling import PoissonCounts
from conjugate.distributions.special import log_poisson
from conjugate.families.gamma_prior import Events, GammaPrior
from conjugate.families.vagueness import NEGLIGIBLE
from conjugate.risk import Risk

_NO_EXPOSURE = "events were counted there, which takes an exposure above 0"


class GammaPoisson(GammaPrior):
    hyperparameter_axes: ClassVar = {"shape": 0, "rate": 0}
    unit = "units of exposure"

    def observe(self, y: Array, exposure: Array = 1) -> dict[str, Array]:
        y = np.atleast_1d(checks.whole("y", y))
        exposure = checks.rows("exposure", checks.non_negative("exposure", exposure), y)
        checks.require((exposure > 0) | (y == 0), "exposure", exposure, _NO_EXPOSURE)
        return {"y": y, "exposure": exposure}

    def statistics(self, data: Values) -> Events:
        exposure = data["exposure"].sum(-1)
        return Events(exposure, data["y"].sum(-1), exposure)

    def summary_statistics(self, total: Array, exposure: Array) -> Events:
        total, exposure = checks.whole("total", total), checks.non_negative("exposure", exposure)
        checks.require((exposure > 0) | (total == 0), "exposure", exposure, _NO_EXPOSURE)
        return Events(exposure, total, exposure)

    def log_likelihood_terms(self, values: Values, data: Values) -> Array:
        return log_poisson(data["y"], last_axis(values["theta"]) * data["exposure"])

    def _predictive(self, exposure: Array = 1) -> PoissonGammaCounts:
        return PoissonGammaCounts(self.shape, self.rate / checks.positive("exposure", exposure))

    def one_more(self, data: Values) -> tuple[dict[str, Array], dict[str, Array]]:
        # A row of no exposure predicts nothing.
        return super().one_more(
            {"y": np.zeros(1), "exposure": np.array([data["exposure"].max() or 1])}
        )

    def simulate(
        self, values: Values, n: int, rng: np.random.Generator, exposure: Array = 1
    ) -> dict[str, Array]:
        exposure = np.resize(checks.non_negative("exposure", exposure), n)
        return {"y": draw_counts(last_axis(values["theta"]) * exposure, rng), "exposure": exposure}

    def simulate_statistics(
        self, values: Values, n: int, rng: np.random.Generator, exposure: Array = 1
    ) -> Events:
        total = repeated_sum(checks.non_negative("exposure", exposure), n)
        return Events(total, draw_counts(values["theta"] * total, rng), total)

    def risk(self, truth: Values, n: Array, exposure: Array = 1) -> Risk:
        total, theta = repeated_sum(exposure, n), truth["theta"]
        return Risk.of_shrinkage(
            "theta", theta, self.shape / self.rate, self.rate / (self.rate + total), theta / total
        )

    def worth(self, label: str, statistics: Events | None = None) -> Worth:
        elir = np.where(self.shape < 1, -np.inf, self.rate * (self.shape > 1))
        return Worth(self.rate, elir, self.shape / self.rate)

    def reference_for(self, statistics: Events) -> Self:
        return type(self)(0.5, NEGLIGIBLE * statistics.exposure)

    def unit_variance(self, label: str, values: Values, statistics: Events) -> Array:
        return values["theta"]

    def predicted(self, statistics: Events) -> list[Predicted]:
        return [Predicted("total count", statistics.events, self._predictive(statistics.exposure))]

    def replication(self, label: str, statistics: Events, fine: bool) -> Replication:
        return Replication(
            lambda theta: PoissonCounts(theta * statistics.exposure),
            lambda events: statistics._replace(events=events),
        )
