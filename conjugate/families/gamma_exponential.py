"""A rate from waiting times: θ ~ Gamma(shape, rate), y ~ Exponential(θ), some cut short."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from conjugate import checks
from conjugate.appraisal import Predicted, Replication, Worth
from conjugate.arrays import Floats, Numbers, Values, last_axis
from conjugate.distributions import BetaPrime, Gamma, PoissonGammaCounts
from conjugate.errors import UndefinedError
from conjugate.families.gamma_prior import Events, GammaPrior
from conjugate.families.vagueness import NEGLIGIBLE


class GammaExponential(GammaPrior):
    """A rate, from waiting times, some of which may be cut short.

    The prior is θ ~ Gamma(shape, rate), for exponential times of mean 1 / θ. Its label is
    ``"theta"``. The posterior comes from ``update(y, censored=None)``, where ``censored`` is true
    for a time at which observation stopped before the event.

    Parameters
    ----------
    shape : array_like
        The events that the prior is worth; above 0.
    rate : array_like
        The total time in which they came; above 0.

    References
    ----------
    Gelman et al. (2013), Bayesian Data Analysis, third edition, chapter 2.

    Examples
    --------
    >>> GammaExponential(2, 10).update([3, 8, 12], censored=[False, False, True])
    GammaExponential(shape=4.0, rate=33.0)
    """

    hyperparameter_axes: ClassVar = {"shape": 0, "rate": 0}

    def observe(self, y: ArrayLike, censored: ArrayLike | None = None) -> dict[str, Floats]:
        """``censored`` is true where observation stopped at ``y``, before the event."""
        y = np.atleast_1d(checks.non_negative("y", y))
        flags = checks.real("censored", 0 if censored is None else censored)
        checks.require((flags == 0) | (flags == 1), "censored", flags, "must be 0 or 1")
        return {"y": y, "censored": checks.rows("censored", flags, y)}

    def statistics(self, data: Values) -> Events:
        n = data["y"].shape[-1]
        return Events(n, n - data["censored"].sum(-1), data["y"].sum(-1))

    def log_likelihood_terms(self, values: Values, data: Values) -> Floats:
        theta = last_axis(values["theta"])
        return special.xlogy(1 - data["censored"], theta) - theta * data["y"]

    def _predictive(self) -> BetaPrime:
        return BetaPrime(np.float64(1), self.shape, self.rate)

    def one_more(self, data: Values) -> tuple[dict[str, Floats], dict[str, Floats]]:
        return {"y": np.ones(1), "censored": np.zeros(1)}, {}

    def simulate(
        self, values: Values, n: int, rng: np.random.Generator, follow_up: Numbers | None = None
    ) -> dict[str, Floats]:
        """Times beyond ``follow_up`` are censored there."""
        end = np.inf if follow_up is None else np.resize(checks.positive("follow_up", follow_up), n)
        times = rng.standard_exponential((*np.shape(values["theta"]), n)) / last_axis(
            values["theta"]
        )
        return {"y": np.minimum(times, end), "censored": (times > end) * 1.0}

    def simulate_statistics(
        self, values: Values, n: int, rng: np.random.Generator, follow_up: Numbers | None = None
    ) -> Events:
        if follow_up is None:
            return Events(n, n, Gamma(n, values["theta"]).sample(rng=rng))
        # A sum of censored times has no distribution to draw from directly.
        return self.statistics(self.simulate(values, n, rng, follow_up))

    def worth(self, label: str, statistics: Events | None = None) -> Worth:
        """In uncensored observations."""
        return Worth(self.shape, self.shape - 1)

    def data_size(self, statistics: Events) -> Floats:
        return statistics.events

    def reference_for(self, statistics: Events) -> Self:
        if not (statistics.events and statistics.exposure):
            raise UndefinedError("it gives no posterior without an event and some time at risk")
        return type(self)(NEGLIGIBLE, NEGLIGIBLE * statistics.exposure)

    def unit_variance(self, label: str, values: Values, statistics: Events) -> Floats:
        return values["theta"] ** 2

    def predicted(self, statistics: Events) -> list[Predicted]:
        n, events, time = statistics
        if np.all(events == n):
            return [Predicted("total time", time, BetaPrime(events, self.shape, self.rate))]
        caveat = "the censoring rule is unknown, so the total time at risk is taken as fixed"
        counts = PoissonGammaCounts(self.shape, self.rate / time)
        return [Predicted("number of events", events, counts, caveat)]

    def replication(self, label: str, statistics: Events, fine: bool) -> Replication:
        if not statistics.events:
            raise UndefinedError("every time is censored, and the censoring rule is unknown")
        return Replication(
            lambda theta: Gamma(statistics.events, theta),
            lambda time: statistics._replace(exposure=time),
            given="the study runs until the same number of events",
        )
