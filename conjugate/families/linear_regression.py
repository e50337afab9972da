"""Regression: σ² ~ IG(ν/2, ν s²/2), β | σ² ~ N(mean, σ² precision⁻¹), y ~ N(Xβ, σ²)."""

from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugate import checks
from conjugate.appraisal import Predicted, Replication, Worth
from conjugate.arrays import Array, Floats, Numbers, Shape, Values, everywhere, last_axis
from conjugate.distributions import Distribution, Normal, StudentT
from conjugate.errors import InputError, UndefinedError
from conjugate.export import Law
from conjugate.families import gaussian, least_squares
from conjugate.families.gaussian import times, variance_distribution
from conjugate.families.least_squares import Reduced
from conjugate.families.linear_errors import LinearErrors
from conjugate.families.vagueness import VAGUE_SHARE, beside_data
from conjugate.family import Conditional, Family
from conjugate.parameters import POSITIVE, REAL, Parameter
from conjugate.risk import Errors

_SIGMA2 = Parameter("sigma2", POSITIVE)
_identity = lru_cache(maxsize=4)(np.eye)


class LinearRegression(Family):
    """The coefficients and the residual variance of a normal linear model.

    The prior is σ² ~ InverseGamma(nu / 2, nu · s2 / 2) and β given σ² ~ N(mean, σ² precision⁻¹),
    for data y ~ N(Xβ, σ²). Its labels are ``"beta[i]"`` and ``"sigma2"``. The posterior comes from
    ``update(y, X)``, with any intercept as a column of ``X``, and ``predictive(X)`` is that of a
    new y at each row. ``reference`` and ``g_prior`` are other ways to state a prior.

    Parameters
    ----------
    mean : array_like, shape (..., p)
        The prior mean of β.
    precision : array_like, shape (..., p, p)
        The prior's counterpart of XᵀX. One number stands for that multiple of the identity.
    nu : array_like
        How many observations the guess at σ² is worth; above 0.
    s2 : array_like
        The prior guess at σ².

    References
    ----------
    Hoff (2009), A First Course in Bayesian Statistical Methods, chapter 9.

    Examples
    --------
    >>> X = [[1, 0], [1, 1], [1, 2], [1, 3]]
    >>> prior = LinearRegression(mean=[0, 0], precision=0.01, nu=1, s2=1)
    >>> posterior = prior.update([1.1, 2.9, 5.2, 6.8], X)
    >>> print("{:.2f} to {:.2f}".format(*posterior.marginal("beta[1]").interval()))
    1.39 to 2.48
    """

    hyperparameter_axes: ClassVar = {"mean": 1, "precision": 2, "nu": 0, "s2": 0}

    mean: Floats
    precision: Floats
    nu: Floats
    s2: Floats
    #: Upper triangular, with precision = rootᵀ root. All arithmetic uses this.
    root: Floats

    def __init__(self, mean: ArrayLike, precision: ArrayLike, nu: ArrayLike, s2: ArrayLike) -> None:
        mean = checks.vector("mean", checks.real("mean", mean, copy=True))
        if (precision := checks.real("precision", precision)).ndim == 0:
            precision = checks.positive("precision", precision) * np.eye(mean.shape[-1])
        precision, factor = checks.positive_definite("precision", precision, mean.shape[-1])
        nu, s2 = checks.positive("nu", nu), checks.positive("s2", s2)
        self._set(mean=mean, precision=precision, nu=nu, s2=s2, root=factor.mT)

    @classmethod
    def _from_root(
        cls, mean: Array, root: Array, nu: Array, s2: Array, proper: bool = True
    ) -> Self:
        return cls._unchecked(
            mean=mean, precision=root.mT @ root, nu=nu, s2=s2, root=root, proper=proper
        )

    @classmethod
    def reference(cls, n_coefficients: int) -> Self:
        """The improper prior p(β, σ²) ∝ 1/σ², whose posterior is centred on least squares.

        Parameters
        ----------
        n_coefficients : int
            The number of columns of X.

        Examples
        --------
        >>> print(LinearRegression.reference(1).update([2, 5, 5], X=[[1], [1], [1]]).mean)
        [4.]
        """
        size = int(
            checks.whole("n_coefficients", checks.positive("n_coefficients", n_coefficients))
        )
        return cls._from_root(
            np.zeros(size), np.zeros((size, size)), np.float64(-size), np.float64(0), False
        )

    @classmethod
    def g_prior(
        cls, X: ArrayLike, g: ArrayLike, nu: ArrayLike, s2: ArrayLike, mean: ArrayLike | None = None
    ) -> Self:
        """Zellner's prior, in which β given σ² ~ N(mean, g σ² (XᵀX)⁻¹).

        Parameters
        ----------
        X : array_like, shape (n, p)
            The design.
        g : array_like
            The prior is worth 1 / g of the data, so g = n makes it worth one row.
        nu, s2 : array_like
            As for the constructor.
        mean : array_like, optional
            Zero by default.

        References
        ----------
        Hoff (2009), A First Course in Bayesian Statistical Methods, chapter 9.

        Examples
        --------
        >>> X = [[1], [1], [1]]
        >>> print(LinearRegression.g_prior(X, g=3, nu=1, s2=1).update([2, 5, 5], X).mean)
        [3.]
        """
        X = np.atleast_2d(checks.real("X", X))
        root = least_squares.reduce(X, np.zeros(X.shape[-2])).root
        least_squares.require_well_conditioned(root)
        size = X.shape[-1]
        mean = (
            np.zeros(size)
            if mean is None
            else checks.vector("mean", checks.real("mean", mean, copy=True), size)
        )
        root = root / last_axis(np.sqrt(checks.positive("g", g)), 2)
        return cls._from_root(mean, root, checks.positive("nu", nu), checks.positive("s2", s2))

    def __repr__(self) -> str:
        return super().__repr__() if self.proper else f"LinearRegression.reference({self._size})"

    @property
    def _size(self) -> int:
        return int(self.mean.shape[-1])

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return Parameter("beta", REAL, (self._size,)), _SIGMA2

    def _covariates(self, X: Array) -> Array:
        return checks.vector("X", checks.real("X", X), self._size)

    def observe(self, y: ArrayLike, X: ArrayLike) -> dict[str, Floats]:
        """X has a row for each observation and a column for each coefficient, intercept too."""
        y, X = gaussian.observations(y), checks.real("X", X)
        if (
            np.ndim(X) < 2
            and np.size(X) == y.shape[-1] * self._size
            and min(y.shape[-1], self._size) <= 1
        ):
            X = np.reshape(X, (-1, self._size))
        if np.shape(X)[-2:] != (y.shape[-1], self._size):
            raise InputError(
                f"X needs {y.shape[-1]} rows, as y has, and {self._size} columns, one for each "
                f"coefficient; its shape is {np.shape(X)}"
            )
        return {"y": y, "X": X}

    def statistics(self, data: Values) -> Reduced:
        return least_squares.reduce(data["X"], data["y"])

    def absorb(self, statistics: Reduced, power: Numbers = 1.0) -> Self:
        n = power * statistics.n
        if everywhere(n == 0):
            return self
        nu = self.nu + n
        if not everywhere(nu > 0):
            raise UndefinedError(
                f"y needs more than {self._size} observations under the reference prior; "
                f"got n={np.min(n):g}"
            )
        data = (statistics.root, statistics.target)
        if isinstance(power, np.ndarray) or power != 1:
            weight = last_axis(np.sqrt(power))
            data = (statistics.root * weight[..., None], statistics.target * weight)
        fit = least_squares.stack(data, (self.root, times(self.root, self.mean)))
        least_squares.require_well_conditioned(fit.root)
        if not self.proper and np.any(statistics.squares <= 1e-30 * (statistics.target**2).sum(-1)):
            raise UndefinedError(
                "X fits y exactly, so under the reference prior σ² has no posterior"
            )
        s2 = (self.nu * self.s2 + power * statistics.squares + fit.squares) / nu
        return self._from_root(gaussian.solve_upper(fit.root, fit.target), fit.root, nu, s2)

    def log_kernel(self, values: Values, statistics: Reduced) -> Floats:
        misfit = (
            (statistics.target - times(statistics.root, np.asarray(values["beta"]))) ** 2
        ).sum(-1)
        return gaussian.log_normal_kernel(
            statistics.n, statistics.squares + misfit, values["sigma2"]
        )

    def log_likelihood_terms(self, values: Values, data: Values) -> Floats:
        fitted = times(data["X"], np.asarray(values["beta"]))
        return Normal(fitted, last_axis(np.sqrt(values["sigma2"]))).logpdf(data["y"])

    def log_density(self, values: Values) -> Floats:
        return super().log_density(values) if self.proper else -np.log(values["sigma2"])

    def conditionals(self, values: Values) -> list[Conditional]:
        beta, sd = np.asarray(values["beta"]), last_axis(np.sqrt(values["sigma2"]))
        white, spread = times(self.root, beta - self.mean) / sd, sd / gaussian.diagonal(self.root)
        return [
            Conditional("sigma2", values["sigma2"], variance_distribution(self.nu, self.s2)),
            *gaussian.whitened_conditionals(self.labels[:-1], beta, white, spread)[::-1],
        ]

    def laws(self) -> list[Law]:
        inverse_root = np.linalg.inv(self.root)
        cov = inverse_root @ inverse_root.T
        return [
            Law("sigma2", "inv_gamma", (self.nu / 2, self.nu * self.s2 / 2)),
            Law("beta", "multi_normal", (self.mean, cov), "sigma2"),
        ]

    def centre(self) -> dict[str, Floats]:
        return {"beta": self.mean, "sigma2": self.s2}

    def _draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Array]:
        sigma2 = variance_distribution(self.nu, self.s2).draw(shape, rng)
        noise = gaussian.solve_upper(self.root, rng.standard_normal((*shape, self._size)))
        return {"beta": self.mean + last_axis(np.sqrt(sigma2)) * noise, "sigma2": sigma2}

    def _along(self, direction: Array, noise: float) -> StudentT:
        """The distribution of directionᵀβ plus ``noise`` times an observation's error."""
        leverage = np.add.reduce(gaussian.solve_lower(self.root.mT, direction) ** 2, -1)
        return StudentT(
            np.vecdot(direction, self.mean), np.sqrt(self.s2 * (leverage + noise)), self.nu
        )

    def _marginal(self, name: str, index: Shape) -> Distribution:
        if name == "sigma2":
            return variance_distribution(self.nu, self.s2)
        return self._along(_identity(self._size)[index], noise=0)

    def _predictive(self, X: Array) -> StudentT:
        """At one row of covariates, or at each of several."""
        return self._along(self._covariates(X), noise=1)

    def _rows(self, X: Array, n: int) -> Array:
        return np.resize(self._covariates(X), (n, self._size))

    def simulate(
        self, values: Values, n: int, rng: np.random.Generator, X: Numbers
    ) -> dict[str, Floats]:
        X, sd = self._rows(X, n), last_axis(np.sqrt(values["sigma2"]))
        return {"y": gaussian.normal_rows(times(X, np.asarray(values["beta"])), sd, n, rng), "X": X}

    def _design(self, X: Array, n: int) -> Reduced:
        # Repeating a row k times is scaling it by √k.
        X = np.atleast_2d(self._covariates(X))
        repeats = n // len(X) + (np.arange(len(X)) < n % len(X))
        return least_squares.reduce(X * np.sqrt(repeats)[:, None], np.zeros(len(X)))

    def errors(self, truth: Values, n: int, X: Numbers) -> list[Errors]:
        root = least_squares.identified(self._design(X, n))
        model = LinearErrors(root, self.root, truth["beta"] - self.mean, truth["sigma2"])
        return [model.of_mean("beta"), *model.of_variance(n, self.nu, self.s2)]

    def simulate_statistics(
        self, values: Values, n: int, rng: np.random.Generator, X: Numbers
    ) -> Reduced:
        root = self._design(X, n).root
        if n < self._size:
            return self.statistics(self.simulate(values, n, rng, X))
        sd = last_axis(np.sqrt(values["sigma2"]))
        target = gaussian.normal_rows(times(root, np.asarray(values["beta"])), sd, self._size, rng)
        return Reduced(
            n,
            root,
            target,
            values["sigma2"] * gaussian.chi_square(n - self._size, target.shape[:-1], rng),
        )

    def estimate(self, statistics: Reduced) -> dict[str, Floats]:
        identified = least_squares.has_full_rank(statistics.root)
        root = np.where(last_axis(identified, 2), statistics.root, np.nan)
        df = np.where(identified & (statistics.n > self._size), statistics.n - self._size, np.nan)
        return {
            "beta": gaussian.solve_upper(root, statistics.target),
            "sigma2": statistics.squares / df,
        }

    def adjusted(self, label: str, shift: Numbers = 0.0, strength: Numbers = 1.0) -> Self:
        """The prior of the other coefficients, given this one, stays as it is."""
        if label == "sigma2":
            return self._with(nu=strength * self.nu, s2=self.s2 * np.exp(shift))
        white = gaussian.solve_lower(self.root.mT, self._axis(label))
        along = white / last_axis(np.vecdot(white, white))
        mean = self.mean + last_axis(shift) * gaussian.solve_upper(self.root, along)
        # This adds (strength − 1) / its prior variance to the coefficient's own precision.
        change = last_axis(np.sqrt(strength) - 1, 2) * along[..., None] * self._axis(label)
        root = least_squares.reduce(self.root + change, np.zeros(self._size)).root
        return self._from_root(mean, root, self.nu, self.s2)

    def covering(self, stated: Family, centre: Values, statistics: Reduced | None) -> Self:
        """Scaled as a whole, until no coefficient is worth more than one observation."""
        parts = stated.members
        mean, s2, identity = centre["beta"], centre["sigma2"], np.eye(self._size)
        # These rows square to the sum of the parts' second moments about the centre, over s2.
        rows = [gaussian.solve_upper(p.root, identity) * np.sqrt(max(p.s2 / s2, 1)) for p in parts]
        rows += [(p.mean - mean)[None] / np.sqrt(s2) for p in parts]
        spread = np.linalg.qr(np.concatenate(rows), mode="r")
        root = least_squares.reduce(np.linalg.inv(spread).T, np.zeros(self._size)).root
        wide = self._from_root(mean, root * np.sqrt(VAGUE_SHARE), gaussian.vague_nu(parts, s2), s2)
        most = max(wide.worth(label, statistics).size for label in self.labels[:-1])
        return self._from_root(mean, wide.root / np.sqrt(max(most, 1)), wide.nu, s2)

    def weakened(self, strength: Numbers) -> Self:
        root = self.root * last_axis(np.sqrt(strength), 2)
        return self._from_root(self.mean, root, self.nu * strength, self.s2)

    def pull(self, statistics: Reduced) -> Floats:
        root = least_squares.identified(statistics)
        # In the direction where the prior's precision is largest beside the data's.
        on_means = np.linalg.norm(gaussian.solve_lower(root.mT, self.root), 2) ** 2
        gap = times(self.root, gaussian.solve_upper(root, statistics.target) - self.mean)
        df = statistics.n - self._size
        on_squares = beside_data(self.nu * self.s2 + gap @ gap, statistics.squares if df else 0.0)
        return max(on_means, on_squares, self.nu / max(df, 1))

    def reference_for(self, statistics: Reduced) -> Self:
        return self.reference(self._size)

    def tempered(self, power: float) -> Self:
        nu, s2 = gaussian.tempered_variance(self.nu, self.s2, self._size, power)
        return self._from_root(self.mean, self.root * np.sqrt(power), nu, s2, self.proper)

    def _axis(self, label: str) -> Array:
        return _identity(self._size)[self.locate(label)[1]]

    def _spread(self, label: str, statistics: Reduced | None) -> Array:
        """How a coefficient's estimate depends on the independent entries of ``target``."""
        if statistics is None:
            raise UndefinedError(
                "what one observation is worth depends on X; pass a vague prior of your own"
            )
        return gaussian.solve_lower(least_squares.identified(statistics).mT, self._axis(label))

    def worth(self, label: str, statistics: Reduced | None = None) -> Worth:
        """For a coefficient, given the variance, in rows like those observed."""
        if label == "sigma2":
            return Worth(self.nu, self.nu - 2)
        own = (gaussian.solve_lower(self.root.mT, self._axis(label)) ** 2).sum(-1)
        size = self.unit_variance(label, {"sigma2": 1.0}, statistics) / own
        return Worth(size, size)

    def unit_variance(self, label: str, values: Values, statistics: Any) -> Floats:
        if label == "sigma2":
            return 2 * values["sigma2"] ** 2
        return (self._spread(label, statistics) ** 2).sum(-1) * statistics.n * values["sigma2"]

    def predicted(self, statistics: Reduced) -> list[Predicted]:
        """The residual variance, then each estimate given those before it."""
        roots, size = (self.root, least_squares.identified(statistics)), self._size
        inverses = [(gaussian.solve_upper(root, np.eye(size)), np.zeros(size)) for root in roots]
        factor = least_squares.stack(*inverses).root.mT
        estimate = gaussian.solve_upper(statistics.root, statistics.target)
        white = gaussian.solve_lower(factor, estimate - self.mean)
        df, squares = statistics.n - size, self.nu * self.s2 + statistics.squares
        steps = gaussian.predicted_variance(df, statistics.squares, self.nu, self.s2)
        for i, name in enumerate(self.labels[:-1]):
            value, own, nu = estimate[..., i], factor[i, i], self.nu + df + i
            spread = own * np.sqrt((squares + (white[..., :i] ** 2).sum(-1)) / nu)
            given = StudentT(value - own * white[..., i], spread, nu)
            steps.append(Predicted(f"estimate of {name}", value, given))
        return steps

    def replication(self, label: str, statistics: Reduced, fine: bool) -> Replication:
        """Exact along the coefficient's own estimate, with seeded draws in other directions."""
        estimates = self.estimate(statistics)
        gaussian.require_replicable(label, sigma2 := estimates["sigma2"])
        spread, observed = self._spread(label, statistics), self.by_label(estimates)[label]
        along, count = spread / (spread @ spread), self._size + (500 if fine else 0)
        rng = np.random.default_rng(0)
        # Mirrored, orthogonal draws have the exact mean and covariance, so an MSE has no error.
        noise = np.linalg.qr(rng.standard_normal((count, self._size))).Q * np.sqrt(count * sigma2)
        noise -= np.outer(noise @ spread, along)
        target = statistics.target + np.r_[noise, -noise]
        residual = gaussian.squares_distribution(statistics.n - self._size, sigma2)
        squares = residual.ppf(rng.permutation(np.arange(0.5, 2 * count)) / (2 * count))
        return Replication(
            lambda beta: Normal(beta, np.sqrt(sigma2 * (spread @ spread))),
            lambda t: Reduced(
                statistics.n, statistics.root, target + last_axis(t - observed) * along, squares
            ),
            np.full(2 * count, 0.5 / count),
            simulated=True,
            given=f"sigma2 is {sigma2:.4g}, its estimate, and the other coefficients are those "
            f"that fit best given {label}",
        )
