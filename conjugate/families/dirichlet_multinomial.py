"""Category probabilities: θ ~ Dirichlet(alpha), counts ~ Multinomial(θ)."""

from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugate import checks
from conjugate.arrays import Array, Floats, Numbers, Shape, Values, last_axis, repeated_sum
from conjugate.distributions import Beta, BetaBinomialCounts, BetaPrime
from conjugate.distributions.special import deviance, log_multinomial
from conjugate.errors import InputError
from conjugate.export import Law
from conjugate.family import Conditional, Family
from conjugate.parameters import SIMPLEX, Parameter, label
from conjugate.risk import Risk


class CategoryCounts(NamedTuple):
    """The sufficient statistics of a multinomial."""

    counts: Array

    @property
    def n(self) -> Array:
        return self.counts.sum(-1)


class DirichletMultinomial(Family):
    """The probabilities of several categories, from counts.

    The prior is θ ~ Dirichlet(alpha), with labels ``"theta[0]"``, ``"theta[1]"`` and so on. The
    posterior comes from ``update(counts)``, with one count for each category, and
    ``predictive(trials=1)`` is the distribution of each new count.

    Parameters
    ----------
    alpha : array_like, shape (..., categories)
        The count in each category that the prior is worth; above 0.

    References
    ----------
    Gelman et al. (2013), Bayesian Data Analysis, third edition, chapter 3.

    Examples
    --------
    >>> posterior = DirichletMultinomial([1, 1, 1]).update([727, 583, 137])
    >>> posterior
    DirichletMultinomial(alpha=[728.0, 584.0, 138.0])
    >>> print(f"{posterior.marginal('theta[0]').mean():.3f}")
    0.502
    """

    hyperparameter_axes: ClassVar = {"alpha": 1}
    unit = "trials"
    outcome_axes = 1

    alpha: Floats

    def __init__(self, alpha: ArrayLike) -> None:
        alpha = checks.vector("alpha", checks.positive("alpha", alpha))
        if alpha.shape[-1] < 2:
            raise InputError(f"alpha needs at least 2 categories; got {alpha.tolist()}")
        self._set(alpha=alpha)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (Parameter("theta", SIMPLEX, self.alpha.shape[-1:]),)

    def observe(self, counts: ArrayLike) -> dict[str, Floats]:
        """One count for each category. Any axes before the last are a batch of data sets."""
        counts, categories = checks.whole("counts", counts), self.alpha.shape[-1]
        if np.shape(counts) == (0,):
            counts = np.zeros(categories)
        return {"counts": checks.vector("counts", counts, categories)}

    def pool(self, rows: Numbers) -> Floats:
        """One column has a row for each category; several have a category each, and add up."""
        counts = checks.whole("counts", rows)
        return counts.sum(int(counts.shape[1] == 1)) if counts.ndim == 2 else counts

    def statistics(self, data: Values) -> CategoryCounts:
        return CategoryCounts(data["counts"])

    def summary_statistics(self, counts: ArrayLike) -> CategoryCounts:
        return self.statistics(self.observe(counts))

    def absorb(self, statistics: CategoryCounts, power: Numbers = 1.0) -> Self:
        return self._unchecked(alpha=self.alpha + last_axis(power) * statistics.counts)

    def log_kernel(self, values: Values, statistics: CategoryCounts) -> Floats:
        return -deviance(statistics.counts, last_axis(statistics.n) * values["theta"]).sum(-1)

    def log_likelihood_terms(self, values: Values, data: Values) -> Floats:
        return last_axis(log_multinomial(data["counts"], values["theta"]))

    def conditionals(self, values: Values) -> list[Conditional]:
        """The odds of each category against the later ones, which stay precise near a corner."""
        theta = np.asarray(values["theta"])
        later, later_alpha = _from_here_on(theta)[..., 1:], _from_here_on(self.alpha)[..., 1:]
        return [
            Conditional(
                label("theta", (i,)),
                theta[..., i] / later[..., i],
                BetaPrime(self.alpha[..., i], later_alpha[..., i]),
            )
            for i in range(later.shape[-1])
        ]

    def log_coordinate_jacobian(self, values: Values) -> Floats:
        remaining = np.log(_from_here_on(np.asarray(values["theta"])))
        return (remaining[..., :-1] - 2 * remaining[..., 1:]).sum(-1)

    def laws(self) -> list[Law]:
        return [Law("theta", "dirichlet", (self.alpha,))]

    def centre(self) -> dict[str, Floats]:
        return {"theta": self.alpha / self.alpha.sum(-1, keepdims=True)}

    def _draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Array]:
        # Gamma(α) is Gamma(α + 1) · U^(1/α); in logs, small α cannot underflow every category.
        shape = (*shape, self.alpha.shape[-1])
        logs = (
            np.log(rng.standard_gamma(self.alpha + 1, shape))
            - rng.standard_exponential(shape) / self.alpha
        )
        weights = np.exp(logs - logs.max(-1, keepdims=True))
        return {"theta": weights / weights.sum(-1, keepdims=True)}

    def _others(self) -> Array:
        zero = np.zeros_like(self.alpha[..., :1])
        before = np.concatenate([zero, self.alpha[..., :-1].cumsum(-1)], axis=-1)
        return before + np.concatenate([_from_here_on(self.alpha)[..., 1:], zero], axis=-1)

    def _marginal(self, name: str, index: Shape) -> Beta:
        (i,) = index
        others = self.alpha[..., :i].sum(-1) + self.alpha[..., i + 1 :].sum(-1)
        return Beta(self.alpha[..., i][()], others)

    def _predictive(self, trials: Array = 1) -> BetaBinomialCounts:
        return BetaBinomialCounts(
            last_axis(checks.whole("trials", trials)), self.alpha, self._others()
        )

    def one_more(self, data: Values) -> tuple[dict[str, Floats], dict[str, Floats]]:
        # A few hundred trials show the predictive's shape, and keep its CDF a short sum.
        counts = np.zeros_like(data["counts"])
        counts[0] = np.clip(data["counts"].sum(), 1, 200)
        return {"counts": counts}, {"trials": counts[0]}

    def simulate(
        self, values: Values, n: int, rng: np.random.Generator, trials: Numbers = 1
    ) -> dict[str, Floats]:
        total = int(repeated_sum(checks.whole("trials", trials), n))
        return {"counts": rng.multinomial(total, values["theta"]) * 1.0}

    def estimate(self, statistics: CategoryCounts) -> dict[str, Floats]:
        return {"theta": statistics.counts / last_axis(statistics.n)}

    def risk(self, truth: Values, n: Numbers, trials: Numbers = 1) -> Risk:
        theta, size = np.asarray(truth["theta"]), self.alpha.sum(-1, keepdims=True)
        n = last_axis(repeated_sum(trials, checks.positive("n", n)))
        return Risk.of_shrinkage(
            "theta", theta, self.alpha / size, size / (size + n), theta * (1 - theta) / n
        )


def _from_here_on(values: Array) -> Array:
    return values[..., ::-1].cumsum(-1)[..., ::-1]
