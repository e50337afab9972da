"""A rate from counts: θ ~ Gamma(shape, rate), y ~ Poisson(exposure · θ)."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugate import checks
from conjugate.appraisal import Predicted, Replication, Worth
from conjugate.arrays import Array, Floats, Numbers, Values, last_axis, repeated_sum
from conjugate.distributions import PoissonGammaCounts
from conjugate.distributions.discrete import draw_counts
from conjugate.distributions.sampling import PoissonCounts
from conjugate.distributions.special import log_poisson
from conjugate.families.gamma_prior import Events, GammaPrior
from conjugate.families.history.mixture_fit import predictive_prior
from conjugate.families.history.studies import CountStudies, Studies, sizes
from conjugate.families.mixture import Mixture
from conjugate.families.vagueness import NEGLIGIBLE
from conjugate.risk import Risk

_NO_EXPOSURE = "events were counted there, which takes an exposure above 0"


class GammaPoisson(GammaPrior):
    """A rate, from counts of events.

    The prior is θ ~ Gamma(shape, rate), for data y ~ Poisson(exposure · θ). Its label is
    ``"theta"``. The posterior comes from ``update(y, exposure=1)`` or
    ``update_summary(total, exposure)``, and ``predictive(exposure=1)`` is that of a new count.

    Parameters
    ----------
    shape : array_like
        The events that the prior is worth; above 0.
    rate : array_like
        The exposure in which they came; above 0. The prior mean is shape / rate.

    References
    ----------
    Hoff (2009), A First Course in Bayesian Statistical Methods, chapter 3.

    Examples
    --------
    >>> posterior = GammaPoisson(2, 1).update_summary(total=217, exposure=111)
    >>> posterior
    GammaPoisson(shape=219.0, rate=112.0)
    >>> print("{:.2f} to {:.2f}".format(*posterior.marginal("theta").interval()))
    1.70 to 2.22
    """

    hyperparameter_axes: ClassVar = {"shape": 0, "rate": 0}
    unit = "units of exposure"

    @classmethod
    def from_history(
        cls,
        y: ArrayLike,
        exposure: ArrayLike,
        *,
        centre: float | None = None,
        centre_sd: float | None = None,
        heterogeneity_sd: float | None = None,
    ) -> Mixture:
        """The meta-analytic predictive prior: what earlier studies say about a new one.

        Each study's log of θ is normal, about a centre and with an sd that are both unknown.

        Parameters
        ----------
        y : array_like
            The events in each study.
        exposure : array_like
            The exposure in each.
        centre, centre_sd : float, optional
            The mean and sd of the normal prior on that centre; by default the log of the
            pooled rate, and 4 or as much as reaches every study.
        heterogeneity_sd : float, optional
            The scale of the half-normal prior on that sd; by default 0.5. Above that
            θ has no finite sd, and that of its log is matched instead.

        Returns
        -------
        Mixture
            With the fewest components that bring its CDF within 0.002 of the exact one, and its
            sd within 2%. ``validation.history`` gives the report that goes with it.

        References
        ----------
        Neuenschwander et al. (2010), Summarizing historical information on controls in clinical
        trials.

        Examples
        --------
        >>> prior = GammaPoisson.from_history([12, 30, 8, 22, 15], exposure=[10, 22, 9, 14, 16])
        >>> print(f"{prior.marginal('theta').median():.1f}")
        1.2
        """
        studies = cls.earlier_studies(y, exposure)
        return predictive_prior(studies, centre, centre_sd, heterogeneity_sd)

    @classmethod
    def earlier_studies(cls, y: ArrayLike, exposure: ArrayLike) -> Studies:
        """Check the data of ``from_history``."""
        data = cls(1, 1).observe(y, exposure)
        return CountStudies(data["y"], sizes("exposure", data["exposure"], data["y"]), cls)

    def planned(self, size: float) -> Events:
        return self.summary_statistics(0, size)

    def observe(self, y: ArrayLike, exposure: ArrayLike = 1) -> dict[str, Floats]:
        y = np.atleast_1d(checks.whole("y", y))
        exposure = checks.rows("exposure", checks.non_negative("exposure", exposure), y)
        checks.require((exposure > 0) | (y == 0), "exposure", exposure, _NO_EXPOSURE)
        return {"y": y, "exposure": exposure}

    def statistics(self, data: Values) -> Events:
        exposure = data["exposure"].sum(-1)
        return Events(exposure, data["y"].sum(-1), exposure)

    def summary_statistics(self, total: ArrayLike, exposure: ArrayLike) -> Events:
        total, exposure = checks.whole("total", total), checks.non_negative("exposure", exposure)
        checks.require((exposure > 0) | (total == 0), "exposure", exposure, _NO_EXPOSURE)
        return Events(exposure, total, exposure)

    def log_likelihood_terms(self, values: Values, data: Values) -> Floats:
        return log_poisson(data["y"], last_axis(values["theta"]) * data["exposure"])

    def _predictive(self, exposure: Array = 1) -> PoissonGammaCounts:
        return PoissonGammaCounts(self.shape, self.rate / checks.positive("exposure", exposure))

    def one_more(self, data: Values) -> tuple[dict[str, Floats], dict[str, Floats]]:
        # A row of no exposure predicts nothing.
        return super().one_more(
            {"y": np.zeros(1), "exposure": np.array([data["exposure"].max() or 1])}
        )

    def simulate(
        self, values: Values, n: int, rng: np.random.Generator, exposure: Numbers = 1
    ) -> dict[str, Floats]:
        exposure = np.resize(checks.non_negative("exposure", exposure), n)
        return {"y": draw_counts(last_axis(values["theta"]) * exposure, rng), "exposure": exposure}

    def simulate_statistics(
        self, values: Values, n: int, rng: np.random.Generator, exposure: Numbers = 1
    ) -> Events:
        total = repeated_sum(checks.non_negative("exposure", exposure), n)
        return Events(total, draw_counts(values["theta"] * total, rng), total)

    def risk(self, truth: Values, n: Numbers, exposure: Numbers = 1) -> Risk:
        total, theta = repeated_sum(exposure, n), truth["theta"]
        return Risk.of_shrinkage(
            "theta", theta, self.shape / self.rate, self.rate / (self.rate + total), theta / total
        )

    def worth(self, label: str, statistics: Events | None = None) -> Worth:
        bounded = self._unchecked(shape=np.maximum(self.shape, 1), rate=self.rate)
        return Worth(self.rate, self.rate, self.shape / self.rate, bounded)

    def reference_for(self, statistics: Events) -> Self:
        return type(self)(0.5, NEGLIGIBLE * statistics.exposure)

    def unit_variance(self, label: str, values: Values, statistics: Events) -> Floats:
        return values["theta"]

    def predicted(self, statistics: Events) -> list[Predicted]:
        return [Predicted("total count", statistics.events, self._predictive(statistics.exposure))]

    def replication(self, label: str, statistics: Events, fine: bool) -> Replication:
        return Replication(
            lambda theta: PoissonCounts(theta * statistics.exposure),
            lambda events: statistics._replace(events=events),
        )
