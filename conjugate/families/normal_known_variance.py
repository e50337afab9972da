"""A normal mean with known variance: θ ~ N(mean, sd²), y ~ N(θ, data_sd²)."""

from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugate import checks
from conjugate.appraisal import Predicted, Replication, Worth
from conjugate.arrays import Array, Floats, Numbers, Shape, Values, last_axis, repeated_sum
from conjugate.distributions import Normal
from conjugate.errors import InputError, UndefinedError
from conjugate.export import Law
from conjugate.families import elicitation, estimates, gaussian
from conjugate.families.history.mixture_fit import predictive_prior
from conjugate.families.history.studies import NormalStudies, Studies, sizes
from conjugate.families.mixture import Mixture
from conjugate.families.vagueness import NEGLIGIBLE, VAGUE_SHARE, least
from conjugate.family import Conditional, Family
from conjugate.parameters import REAL, Parameter
from conjugate.risk import Risk

#: With no ``data_sd`` to say what one observation is, an estimate is taken to hold so many.
_OBSERVATIONS_IN_AN_ESTIMATE = 100


class WeightedMean(NamedTuple):
    n: Array
    mean: Array
    precision: Array


class NormalKnownVariance(Family):
    """A normal mean, where the variance of the data is known.

    The prior is θ ~ N(mean, sd²), for data y ~ N(θ, data_sd²). Its label is ``"theta"``. The
    posterior comes from ``update(y)``, from ``update(y, data_sd=...)`` where each row has its own
    sd, or from ``update_summary``. That takes ``n, mean``; an ``estimate`` with its ``se``; a
    ``ratio`` with its 95% ``interval``, for θ a log ratio; or for θ a log odds ratio, ``events``
    and ``patients`` in two groups, or their 2 × 2 ``table``.

    Parameters
    ----------
    mean : array_like
        The prior mean of θ.
    sd, var, precision : array_like
        The prior's spread. Give exactly one.
    data_sd, data_var : array_like, optional
        The known spread of one observation. Without it, the data must bring their own standard
        errors, and the prior's worth is counted in estimates like them.

    References
    ----------
    Hoff (2009), A First Course in Bayesian Statistical Methods, chapter 5.

    Examples
    --------
    >>> prior = NormalKnownVariance(mean=1.9, sd=0.95, data_sd=0.13)
    >>> theta = prior.update_summary(n=9, mean=1.804).marginal("theta")
    >>> print("{:.2f} to {:.2f}".format(*theta.interval()))
    1.72 to 1.89
    """

    hyperparameter_axes: ClassVar = {"mean": 0, "sd": 0, "data_sd": 0}
    known = ("data_sd",)
    parameters = (Parameter("theta", REAL),)

    mean: Floats
    var: Floats
    #: nan where none was given.
    data_var: Floats

    def __init__(
        self,
        mean: ArrayLike,
        *,
        sd: ArrayLike | None = None,
        var: ArrayLike | None = None,
        precision: ArrayLike | None = None,
        data_sd: ArrayLike | None = None,
        data_var: ArrayLike | None = None,
    ) -> None:
        self._set(
            mean=checks.real("mean", mean, copy=True),
            var=checks.variance(sd=sd, var=var, precision=precision),
            data_var=np.float64(np.nan),
        )
        if data_sd is None and data_var is None:
            self._set(unit="estimates", hyperparameter_axes={"mean": 0, "sd": 0}, known=())
        else:
            self._set(data_var=checks.variance(data_sd=data_sd, data_var=data_var))

    @classmethod
    def from_interval(
        cls,
        lower: float,
        upper: float,
        probability: float = 0.95,
        *,
        data_sd: ArrayLike | None = None,
        data_var: ArrayLike | None = None,
    ) -> Self:
        """The prior with this equal-tailed interval for θ.

        Parameters
        ----------
        lower, upper : float
            The ends of the interval.
        probability : float
            The prior probability between them.
        data_sd, data_var : array_like
            As for the constructor.

        Examples
        --------
        >>> prior = NormalKnownVariance.from_interval(-1.96, 1.96, data_sd=5)
        >>> print(f"{prior.sd:.3f}")
        1.000
        """
        ends = elicitation.stated(lower, upper, probability, REAL)
        mean, sd = elicitation.location_scale(*ends, Normal(0.0, 1.0))
        return cls(mean, sd=sd, data_sd=data_sd, data_var=data_var)

    @property
    def sd(self) -> Floats:
        """The standard deviation of θ."""
        return np.sqrt(self.var)

    @property
    def precision(self) -> Floats:
        """One over the variance of θ."""
        return 1 / self.var

    @property
    def data_sd(self) -> Floats:
        """The known standard deviation of one observation."""
        return np.sqrt(self._stated_data_var())

    def _stated_data_var(self) -> Floats:
        if not self.known:
            raise UndefinedError(
                "the prior does not say how much one observation varies; that takes exactly one "
                "of data_sd=, data_var="
            )
        return self.data_var

    @classmethod
    def from_history(
        cls,
        y: ArrayLike,
        se: ArrayLike | None = None,
        data_sd: float | None = None,
        n: ArrayLike | None = None,
        *,
        centre: float | None = None,
        centre_sd: float | None = None,
        heterogeneity_sd: float | None = None,
    ) -> Mixture:
        """The meta-analytic predictive prior: what earlier studies say about a new one.

        Each study's θ is normal, about a centre and with an sd that are both unknown.

        Parameters
        ----------
        y : array_like
            Each study's mean or estimate.
        se, n : array_like
            Each study's standard error, or with ``data_sd`` its number of observations.
        data_sd : float, optional
            The sd of one observation. Given both ``se`` and ``n``, it is their pooled sd.
        centre, centre_sd : float, optional
            The mean and sd of the normal prior on that centre; by default the weighted
            mean, and so wide as to be flat.
        heterogeneity_sd : float, optional
            The scale of the half-normal prior on that sd; by default ``data_sd`` / 2.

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
        >>> prior = NormalKnownVariance.from_history([-51, -49, -36], se=[10, 7, 5], data_sd=88)
        >>> print(f"{prior.marginal('theta').median():.0f}")
        -43
        """
        studies = cls.earlier_studies(y, se, data_sd, n)
        return predictive_prior(studies, centre, centre_sd, heterogeneity_sd)

    @classmethod
    def earlier_studies(
        cls,
        y: ArrayLike,
        se: ArrayLike | None = None,
        data_sd: float | None = None,
        n: ArrayLike | None = None,
    ) -> Studies:
        """Check the data of ``from_history``."""
        y = np.atleast_1d(checks.real("y", y))
        counts = None if n is None else sizes("n", n, y)
        if data_sd is not None and np.ndim(data_sd := checks.positive("data_sd", data_sd)):
            raise InputError("data_sd must be one number; give each study's own error as se")
        if se is None:
            if counts is None or data_sd is None:
                raise InputError("give each study's se, or its n together with data_sd")
            se = data_sd / np.sqrt(counts)
        errors = sizes("se", se, y)
        if data_sd is None and counts is not None:
            data_sd = float(np.sqrt(np.average(counts * errors**2, weights=counts)))
        return NormalStudies(y, errors, cls, data_sd)

    def planned(self, size: float) -> WeightedMean:
        return self.summary_statistics(size, 0)

    def observe(
        self, y: ArrayLike, *, data_sd: ArrayLike | None = None, data_var: ArrayLike | None = None
    ) -> dict[str, Floats]:
        """A spread given here, one for each observation, takes the place of the prior's."""
        y = gaussian.observations(y)
        if data_sd is not None or data_var is not None:
            spread = np.sqrt(checks.variance(data_sd=data_sd, data_var=data_var))
            return {"y": y, "data_sd": checks.rows("data_sd", spread, y)}
        if np.shape(self.data_var) == y.shape and np.ndim(self.mean) + np.ndim(self.var) == 0:
            raise InputError(
                f"data_sd and y both have {y.size} values. For one sd per observation use "
                "update(y, data_sd=...); for a batch of priors give mean the same shape as data_sd"
            )
        return {"y": y}

    def statistics(self, data: Values) -> WeightedMean:
        mean, deviations = gaussian.centred(data["y"])
        n = deviations.shape[-1]
        if "data_sd" not in data or n == 0:
            return WeightedMean(n, mean, n / self._stated_data_var())
        weights = data["data_sd"] ** -2
        return WeightedMean(n, np.vecdot(weights, data["y"]) / weights.sum(-1), weights.sum(-1))

    def summary_statistics(
        self,
        n: ArrayLike | None = None,
        mean: ArrayLike | None = None,
        *,
        estimate: ArrayLike | None = None,
        se: ArrayLike | None = None,
        ratio: float | None = None,
        interval: ArrayLike | None = None,
        events: ArrayLike | None = None,
        patients: ArrayLike | None = None,
        table: ArrayLike | None = None,
    ) -> WeightedMean:
        match sorted(k for k, value in locals().items() if value is not None and k != "self"):
            case ["mean", "n"]:
                n = checks.whole("n", n)
                return WeightedMean(n, checks.real("mean", mean), n / self._stated_data_var())
            case ["estimate" | "mean" as name, "se"]:
                value = checks.real(name, mean if estimate is None else estimate)
                error = checks.positive("se", se)
            case ["interval", "ratio"]:
                value, error = estimates.log_ratio(ratio, interval)
            case ["table"]:
                value, error = estimates.log_odds_ratio(table)
            case ["events", "patients"]:
                value, error = estimates.log_odds_ratio(estimates.table_of(events, patients))
            case given:
                raise InputError(
                    "a summary is n and mean; estimate and se; ratio and interval; events and "
                    f"patients; or table. Here it is {' and '.join(given) or 'empty'}"
                )
        return WeightedMean(self.data_var / error**2 if self.known else 1.0, value, error**-2)

    def absorb(self, statistics: WeightedMean, power: Numbers = 1.0) -> Self:
        odds = power * statistics.precision * self.var
        on_prior = 1 / (1 + odds)
        mean = on_prior * self.mean + odds * on_prior * statistics.mean
        return self._with(mean=mean, var=on_prior * self.var)

    def mean_weights(self, n: ArrayLike) -> tuple[Floats, Floats]:
        """The weights of the prior mean and of ȳ in the posterior mean after ``n`` observations.

        Examples
        --------
        >>> print(*NormalKnownVariance(0, sd=1, data_sd=2).mean_weights(12))
        0.25 0.75
        """
        odds = checks.non_negative("n", n) * self.var / self._stated_data_var()
        return 1 / (1 + odds), odds / (1 + odds)

    def log_kernel(self, values: Values, statistics: WeightedMean) -> Floats:
        return -statistics.precision * (values["theta"] - statistics.mean) ** 2 / 2

    def log_likelihood_terms(self, values: Values, data: Values) -> Floats:
        sd = data["data_sd"] if "data_sd" in data else last_axis(self.data_sd)
        return Normal(last_axis(values["theta"]), sd).logpdf(data["y"])

    def conditionals(self, values: Values) -> list[Conditional]:
        return [Conditional("theta", values["theta"], Normal(self.mean, self.sd))]

    def laws(self) -> list[Law]:
        return [Law("theta", "normal", (self.mean, self.sd))]

    def centre(self) -> dict[str, Floats]:
        return {"theta": self.mean}

    def _draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Array]:
        return {"theta": Normal(self.mean, self.sd).draw(shape, rng)}

    def _marginal(self, name: str, index: Shape) -> Normal:
        return Normal(self.mean, self.sd)

    def _predictive(self, data_sd: Array = None) -> Normal:
        noise = self._stated_data_var() if data_sd is None else checks.variance(data_sd=data_sd)
        return Normal(self.mean, np.sqrt(self.var + noise))

    def simulate(
        self, values: Values, n: int, rng: np.random.Generator, data_sd: Numbers | None = None
    ) -> dict[str, Floats]:
        design = (
            {}
            if data_sd is None
            else {"data_sd": np.resize(checks.positive("data_sd", data_sd), n)}
        )
        sd = design["data_sd"] if design else last_axis(self.data_sd)
        return {"y": gaussian.normal_rows(last_axis(values["theta"]), sd, n, rng), **design}

    def _data_precision(self, n: Array, data_sd: Array) -> Array:
        if data_sd is None:
            return n / self._stated_data_var()
        return repeated_sum(checks.positive("data_sd", data_sd) ** -2, n)

    def simulate_statistics(
        self, values: Values, n: int, rng: np.random.Generator, data_sd: Numbers | None = None
    ) -> WeightedMean:
        precision = self._data_precision(n, data_sd)
        return WeightedMean(n, Normal(values["theta"], precision**-0.5).sample(rng=rng), precision)

    def estimate(self, statistics: WeightedMean) -> dict[str, Floats]:
        return {"theta": statistics.mean}

    def risk(self, truth: Values, n: Numbers, data_sd: Numbers | None = None) -> Risk:
        precision = self._data_precision(checks.positive("n", n), data_sd)
        return Risk.of_shrinkage(
            "theta", truth["theta"], self.mean, 1 / (1 + precision * self.var), 1 / precision
        )

    def adjusted(self, label: str, shift: Numbers = 0.0, strength: Numbers = 1.0) -> Self:
        return self._with(mean=self.mean + shift, var=self.var / strength)

    def tempered(self, power: float) -> Self:
        return self._with(var=self.var / power)

    def worth(self, label: str, statistics: WeightedMean | None = None) -> Worth:
        size = self.unit_variance(label, {}, statistics) / self.var
        return Worth(size, size, 1.0 if self.known else _OBSERVATIONS_IN_AN_ESTIMATE)

    def data_size(self, statistics: WeightedMean) -> Floats:
        """In observations of the prior's ``data_sd``, also where each row has its own."""
        return statistics.precision * self.unit_variance("theta", {}, statistics)

    def covering(self, stated: Family, centre: Values, statistics: WeightedMean | None) -> Self:
        parts = stated.members
        mean = centre["theta"]
        precision = least(VAGUE_SHARE / (p.var + (p.mean - mean) ** 2) for p in parts)
        one = self.data_var
        if not self.known:
            estimate = statistics.n / statistics.precision if statistics else self.var
            one = _OBSERVATIONS_IN_AN_ESTIMATE * estimate
        return self._with(mean=mean, var=np.maximum(one, 1 / precision))

    def pull(self, statistics: WeightedMean) -> Floats:
        distance = abs(self.mean - statistics.mean) * np.sqrt(statistics.precision)
        return np.maximum(distance, 1) / (self.var * statistics.precision)

    def reference_for(self, statistics: WeightedMean) -> Self:
        return self._with(mean=statistics.mean, var=1 / (NEGLIGIBLE * statistics.precision))

    def unit_variance(self, label: str, values: Values, statistics: WeightedMean | None) -> Floats:
        if self.known or statistics is None:
            return self._stated_data_var()
        return statistics.n / statistics.precision

    def predicted(self, statistics: WeightedMean) -> list[Predicted]:
        return [Predicted("mean", statistics.mean, self._predictive(statistics.precision**-0.5))]

    def replication(self, label: str, statistics: WeightedMean, fine: bool) -> Replication:
        return Replication(
            lambda theta: Normal(theta, statistics.precision**-0.5),
            lambda mean: statistics._replace(mean=mean),
        )
