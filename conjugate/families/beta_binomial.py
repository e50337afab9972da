"""A proportion: θ ~ Beta(a, b), y ~ Binomial(trials, θ)."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugate import checks
from conjugate.appraisal import Predicted, Replication
from conjugate.arrays import Array, Floats, Numbers, Values, last_axis, repeated_sum
from conjugate.distributions import BetaBinomialCounts
from conjugate.distributions.sampling import BinomialCounts
from conjugate.distributions.special import log_binomial
from conjugate.families.beta_prior import BetaPrior, Outcomes
from conjugate.families.history.mixture_fit import predictive_prior
from conjugate.families.history.studies import BinaryStudies, Studies, sizes
from conjugate.families.mixture import Mixture
from conjugate.risk import Risk


class BetaBinomial(BetaPrior):
    """A proportion, from successes in a fixed number of trials.

    The prior is θ ~ Beta(a, b), for data y ~ Binomial(trials, θ). Its label is ``"theta"``. The
    posterior comes from ``update(y, trials=1)`` or ``update_summary(successes, trials)``, and
    ``predictive(trials=1)`` is the distribution of new successes.

    Parameters
    ----------
    a, b : array_like
        The successes and the failures that the prior is worth; above 0.

    References
    ----------
    Hoff (2009), A First Course in Bayesian Statistical Methods, chapter 3.

    Examples
    --------
    >>> posterior = BetaBinomial(1, 1).update_summary(successes=2, trials=10)
    >>> posterior
    BetaBinomial(a=3.0, b=9.0)
    >>> print("{:.2f} to {:.2f}".format(*posterior.marginal("theta").hdi()))
    0.04 to 0.48
    """

    hyperparameter_axes: ClassVar = {"a": 0, "b": 0}

    @classmethod
    def from_history(
        cls,
        y: ArrayLike,
        trials: ArrayLike,
        *,
        centre: float | None = None,
        centre_sd: float | None = None,
        heterogeneity_sd: float | None = None,
    ) -> Mixture:
        """The meta-analytic predictive prior: what earlier studies say about a new one.

        Each study's logit of θ is normal, about a centre and with an sd that are both unknown.

        Parameters
        ----------
        y : array_like
            The successes in each study.
        trials : array_like
            The patients in each.
        centre, centre_sd : float, optional
            The mean and sd of the normal prior on that centre; by default 0, or the pooled
            logit for a rare outcome, and 2 or as much as reaches every study.
        heterogeneity_sd : float, optional
            The scale of the half-normal prior on that sd; by default 1.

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
        >>> prior = BetaBinomial.from_history([23, 12, 19, 9], trials=[107, 44, 51, 39])
        >>> print(f"{prior.marginal('theta').median():.2f}")
        0.27
        """
        studies = cls.earlier_studies(y, trials)
        return predictive_prior(studies, centre, centre_sd, heterogeneity_sd)

    @classmethod
    def earlier_studies(cls, y: ArrayLike, trials: ArrayLike) -> Studies:
        """Check the data of ``from_history``."""
        data = cls(1, 1).observe(y, trials)
        return BinaryStudies(data["y"], sizes("trials", data["trials"], data["y"]), cls)

    def planned(self, size: float) -> Outcomes:
        return self.summary_statistics(0, size)

    def observe(self, y: ArrayLike, trials: ArrayLike = 1) -> dict[str, Floats]:
        y = np.atleast_1d(checks.whole("y", y))
        trials = checks.rows("trials", checks.whole("trials", trials), y)
        _require_within("y", y, trials)
        return {"y": y, "trials": trials}

    def statistics(self, data: Values) -> Outcomes:
        successes = data["y"].sum(-1)
        return Outcomes(successes, data["trials"].sum(-1) - successes)

    def summary_statistics(self, successes: ArrayLike, trials: ArrayLike) -> Outcomes:
        successes, trials = checks.whole("successes", successes), checks.whole("trials", trials)
        _require_within("successes", successes, trials)
        return Outcomes(successes, trials - successes)

    def log_likelihood_terms(self, values: Values, data: Values) -> Floats:
        theta = last_axis(values["theta"])
        return log_binomial(data["y"], data["trials"] - data["y"], theta, 1 - theta)

    def _predictive(self, trials: Array = 1) -> BetaBinomialCounts:
        return BetaBinomialCounts(checks.whole("trials", trials), self.a, self.b)

    def simulate(
        self, values: Values, n: int, rng: np.random.Generator, trials: Numbers = 1
    ) -> dict[str, Floats]:
        trials = np.resize(checks.whole("trials", trials), n)
        return {"y": _draw_successes(trials, last_axis(values["theta"]), rng), "trials": trials}

    def simulate_statistics(
        self, values: Values, n: int, rng: np.random.Generator, trials: Numbers = 1
    ) -> Outcomes:
        total = repeated_sum(checks.whole("trials", trials), n)
        successes = _draw_successes(total, values["theta"], rng)
        return Outcomes(successes, total - successes)

    def risk(self, truth: Values, n: Numbers, trials: Numbers = 1) -> Risk:
        total, theta, size = repeated_sum(trials, n), truth["theta"], self.a + self.b
        return Risk.of_shrinkage(
            "theta", theta, self.a / size, size / (size + total), theta * (1 - theta) / total
        )

    def reference_for(self, statistics: Outcomes) -> Self:
        return type(self)(0.5, 0.5)

    def predicted(self, statistics: Outcomes) -> list[Predicted]:
        return [
            Predicted("number of successes", statistics.successes, self._predictive(statistics.n))
        ]

    def replication(self, label: str, statistics: Outcomes, fine: bool) -> Replication:
        n = statistics.n
        return Replication(lambda theta: BinomialCounts(n, theta), lambda k: Outcomes(k, n - k))


def _draw_successes(trials: Array, theta: Array, rng: np.random.Generator) -> Array:
    checks.require(np.less(trials, 1e18), "trials", trials, "must be below 1e18 to be simulated")
    return np.float64(1) * rng.binomial(np.asarray(trials).astype(int), theta)


def _require_within(name: str, successes: Array, trials: Array) -> None:
    within = successes <= trials
    if not within.all():
        limit = np.broadcast_to(trials, within.shape).flat[within.argmin()]
        checks.require(
            within, name, successes, f"successes cannot exceed trials, which is {limit:.15g}"
        )
