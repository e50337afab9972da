"""What a conjugate family declares, and everything that follows from it."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from conjugate import checks, export
from conjugate.arrays import (
    Array,
    Floats,
    Numbers,
    Values,
    last_axis,
    stack_last,
)
from conjugate.checks import call
from conjugate.distributions import Distribution, subtract
from conjugate.errors import InputError, UndefinedError
from conjugate.frozen import Frozen
from conjugate.joint import Joint
from conjugate.likelihood import Likelihood
from conjugate.likelihood import Statistics as Statistics
from conjugate.risk import Risk

#: Every family by class name, in the order defined.
FAMILIES: dict[str, type["Family"]] = {}


class Conditional(NamedTuple):
    """One coordinate of the parameters, and its distribution given the coordinates before it."""

    label: str
    value: Array
    distribution: Distribution


@runtime_checkable
class Covering(Protocol):
    """A family that can make a vague prior, for ``vague`` and ``robust``."""

    def covering(self, stated: "Family", centre: Values, statistics: Statistics) -> "Family":
        """The prior at ``centre`` that is worth one observation in every parameter.

        It is weaker still where that is needed to be twice as wide as each member of ``stated``.
        """


class Family(Frozen, Likelihood, Joint):
    """A prior or a posterior: a frozen value whose hyperparameters may be arrays.

    A posterior has the type of its prior, and prints as its constructor call. Arrays are shaped
    ``(*draws, *batch, *event)``, so one call updates many priors or many data sets. A label names
    one entry of a parameter, such as ``"theta"``, ``"beta[2]"`` or ``"cov[0,1]"``.

    A new family declares the abstract members here and in ``Likelihood``. What prior checks and
    studies need besides is optional, and stands in ``conjugate.appraisal``.

    Examples
    --------
    >>> from conjugate import BetaBinomial
    >>> posterior = BetaBinomial(a=[1, 10], b=[1, 10]).update([1, 1, 1, 0])
    >>> print(posterior.marginal("theta").mean().round(3))
    [0.667 0.542]
    """

    # What a family declares

    @abstractmethod
    def absorb(self, statistics: Statistics, power: Numbers = 1.0) -> Self:
        """The posterior, with the likelihood raised to ``power``."""

    @abstractmethod
    def conditionals(self, values: Values) -> list[Conditional]:
        """The distribution as a product of one-dimensional conditionals."""

    def log_coordinate_jacobian(self, values: Values) -> Floats:
        """log |∂ coordinates of the conditionals / ∂ parameters|, where the two differ."""
        return 0.0

    @abstractmethod
    def _predictive(self, *args: Any, **design: Any) -> Distribution: ...

    def risk(self, truth: Values, n: Numbers, *args: Any, **design: Any) -> Risk:
        """How the posterior mean does over repeated data, where it shrinks by one weight.

        Parameters
        ----------
        truth : mapping
            The true value of each parameter.
        n : array_like
            The observations in each data set.
        *args, **design
            As for ``update``, such as ``trials`` or ``exposure``.

        Returns
        -------
        Risk
            Its bias, variance and MSE, beside the MSE of the usual unbiased estimator.

        Raises
        ------
        UndefinedError
            If the family has no such closed form.

        Examples
        --------
        >>> from conjugate import NormalKnownVariance
        >>> risk = NormalKnownVariance(0, sd=1, data_sd=2).risk({"theta": 1}, n=4)
        >>> print(risk.bias, risk.mse, risk.estimator_mse)
        -0.5 0.5 1.0
        """
        raise UndefinedError(f"the risk of {type(self).__name__} has no closed form")

    def laws(self) -> list[export.Law]:
        """Each parameter's distribution given those before it, for ``to_code``."""
        raise UndefinedError(f"{type(self).__name__} declares no way to be written as code")

    # What follows

    @property
    def likelihood(self) -> Likelihood:
        """What reads and simulates the data: the family itself, or a mixture's first component."""
        return self

    @property
    def parts(self) -> list[tuple[Array, "Family"]]:
        """The log weight and the prior of each component. Only a mixture has several."""
        return [(0.0, self)]

    @property
    def members(self) -> list[Any]:
        """The same components without their weights."""
        return [part for _, part in self.parts]

    def vague(self, statistics: Statistics = None, **centres: Array) -> "Family":
        """A prior worth one observation in every parameter, and at least twice as wide as this.

        Parameters
        ----------
        statistics : optional
            Of the data. A regression needs them to say what one observation is worth.
        **centres
            New centres, by label. The other labels keep theirs.

        Examples
        --------
        >>> from conjugate import NormalKnownVariance
        >>> NormalKnownVariance(3, sd=1, data_sd=8).vague()
        NormalKnownVariance(mean=3.0, sd=8.0, data_sd=8.0)
        """
        self.require_proper("centre to keep")
        centre: dict[str, Array] = {}
        for parameter in self.parameters:
            axes = len(parameter.shape)
            terms = (last_axis(np.exp(w), axes) * p.centre()[parameter.name] for w, p in self.parts)
            centre[parameter.name] = np.array(sum(terms))
        for label, value in centres.items():
            parameter, index = self.locate(label)
            centre[parameter.name][(..., *index)] = value
        if not isinstance(first := self.likelihood, Covering):
            raise UndefinedError(f"{type(first).__name__} declares no vague prior")
        return first.covering(self, {k: v[()] for k, v in centre.items()}, statistics)

    def robust(self, weight: ArrayLike = 0.2, vague: "Family | None" = None) -> "Family":
        """The mixture of this prior and a vague one, which gives way when the data conflict.

        Parameters
        ----------
        weight : array_like
            The vague component's share, between 0 and 1.
        vague : Family, optional
            That component; ``self.vague()`` by default.

        References
        ----------
        Schmidli et al. (2014), Robust meta-analytic-predictive priors in clinical trials with
        historical control information.

        Examples
        --------
        >>> from conjugate import BetaBinomial
        >>> prior = BetaBinomial(15, 50).robust(0.2)
        >>> print(prior.weights, prior.components[1])
        [0.8 0.2] BetaBinomial(a=1.0, b=1.0)
        """
        weight = checks.real("weight", weight)
        checks.require((weight > 0) & (weight < 1), "weight", weight, "must lie between 0 and 1")
        mixture: Callable[..., Family] = FAMILIES["Mixture"]
        return mixture(stack_last([1 - weight, weight]), [self, vague or self.vague()])

    def update(self, *args: Any, power: ArrayLike = 1.0, **kwargs: Any) -> Self:
        """The posterior after some observations.

        Parameters
        ----------
        *args, **kwargs
            The outcome and then the design, as the family's own docstring names them. Their
            last axis is the rows of one data set, and any axes before it are a batch.
        power : array_like
            The likelihood is raised to this; 0.5 counts each observation as half.

        Examples
        --------
        >>> from conjugate import GammaPoisson
        >>> GammaPoisson(2, 1).update([3, 0], exposure=[1.5, 0.5])
        GammaPoisson(shape=5.0, rate=3.0)
        """
        return self._posterior(self.statistics(call(self.observe, args, kwargs)), power)

    def update_summary(self, *args: Any, power: ArrayLike = 1.0, **kwargs: Any) -> Self:
        """The posterior after data of which only a summary is known.

        Parameters
        ----------
        *args, **kwargs
            The summary, as the family's own docstring names it. Not every family takes one.
        power : array_like
            As for ``update``.

        Examples
        --------
        >>> from conjugate import BetaBinomial
        >>> BetaBinomial(1, 1).update_summary(successes=6, trials=20, power=0.5)
        BetaBinomial(a=4.0, b=8.0)
        """
        return self._posterior(call(self.summary_statistics, args, kwargs), power)

    def _posterior(self, statistics: Statistics, power: Array) -> Self:
        try:
            return self.absorb(statistics, checks.non_negative("power", power))
        except ValueError as error:
            if "broadcast" not in str(error):
                raise
            raise InputError(
                f"a batch of priors of shape {self.batch_shape} does not line up with the batch "
                f"of data sets: {error}"
            ) from None

    def predictive(self, *args: Any, **design: Any) -> Distribution:
        """The distribution of one new observation; of each of its entries, if it is a vector.

        Parameters
        ----------
        *args, **design
            That observation's design, such as ``trials``, ``exposure`` or a row ``X``.

        Examples
        --------
        >>> from conjugate import BetaBinomial
        >>> print(f"{BetaBinomial(1, 1).predictive(trials=4).pmf(2):.3f}")
        0.200
        """
        self.require_proper("predictive distribution")
        return call(self._predictive, args, design)

    @property
    def coordinates(self) -> list[str]:
        return [part.label for part in self.conditionals(self.centre())]

    def log_density(self, values: Values) -> Floats:
        """The joint log density, with its constant, at ``values`` given by parameter.

        Examples
        --------
        >>> from conjugate import GammaPoisson
        >>> print(f"{GammaPoisson(1, 1).log_density({'theta': 2.0}):.3f}")
        -2.000
        """
        terms = (part.distribution.logpdf(part.value) for part in self.conditionals(values))
        return sum(terms, self.log_coordinate_jacobian(values))

    def uniforms(self, values: Values) -> Floats:
        """Successive conditional CDFs at ``values``, on a new last axis.

        Exact draws become independent uniforms, which is how other draws are judged.

        Examples
        --------
        >>> from conjugate import NormalKnownVariance
        >>> print(NormalKnownVariance(3, sd=1, data_sd=1).uniforms({"theta": 3.0}))
        [0.5]
        """
        return stack_last([part.distribution.cdf(part.value) for part in self.conditionals(values)])

    def log_likelihood(self, values: Values, *args: Any, **kwargs: Any) -> Floats:
        """The log probability of the data, with its constant.

        Parameters
        ----------
        values : mapping
            The value of each parameter.
        *args, **kwargs
            The data, as for ``update``.

        Examples
        --------
        >>> from conjugate import BetaBinomial
        >>> print(np.exp(BetaBinomial(1, 1).log_likelihood({"theta": 0.5}, [1, 0, 1])).round(3))
        0.125
        """
        return self.log_likelihood_terms(values, call(self.observe, args, kwargs)).sum(-1)

    def log_evidence(self, *args: Any, **kwargs: Any) -> Floats:
        """The log probability of the data, given as for ``update``, averaged over this prior.

        The difference between two priors' is the log of their Bayes factor.

        Examples
        --------
        >>> from conjugate import BetaBinomial
        >>> print(np.exp(BetaBinomial(1, 1).log_evidence([3], trials=9)).round(3))
        0.1
        """
        self.require_proper("evidence")
        return self.log_normaliser(call(self.observe, args, kwargs))

    def log_normaliser(self, data: Values) -> Floats:
        """log ∫ prior × likelihood, which an improper prior has too."""
        point, ratio = self.prior_over_posterior(self.absorb(self.statistics(data)))
        return ratio + self.log_likelihood_terms(point, data).sum(-1)

    def prior_over_posterior(self, posterior: Self) -> tuple[dict[str, Floats], Floats]:
        """A point in the posterior's bulk, and the log of that ratio there.

        Evidence is prior × likelihood / posterior at any point. In the bulk every term is small,
        so it keeps digits that a difference of normalising constants would lose.
        """
        point = posterior.centre()
        return point, self.log_density(point) - posterior.log_density(point)

    def minus(self, other: "Family", label: str | None = None) -> Distribution:
        """The distribution of this group's parameter minus an independent group's.

        Parameters
        ----------
        other : Family
            The other group's prior or posterior.
        label : str, optional
            The entry to compare; the first by default.

        Examples
        --------
        >>> from conjugate import BetaBinomial
        >>> difference = BetaBinomial(15, 7).minus(BetaBinomial(8, 14))
        >>> print("{:.2f} to {:.2f}".format(*difference.interval()))
        0.03 to 0.58
        """
        label = label or self.labels[0]
        return subtract(self.marginal(label), other.marginal(label))

    def probability_greater(self, other: "Family", label: str | None = None) -> Floats:
        """The probability that this group's parameter exceeds an independent group's.

        Parameters
        ----------
        other, label
            As for ``minus``.

        Examples
        --------
        >>> from conjugate import GammaPoisson
        >>> print(f"{GammaPoisson(219, 112).probability_greater(GammaPoisson(68, 45)):.2f}")
        0.97
        """
        return self.minus(other, label).sf(0.0)

    def to_code(self, language: str, **names: str) -> str:
        """This distribution as a model to build on.

        Parameters
        ----------
        language : {"pymc", "stan"}
        **names
            New names for its parameters.

        Examples
        --------
        >>> from conjugate import BetaBinomial
        >>> print(BetaBinomial(11, 32).to_code("pymc", theta="placebo"), end="")
        import pymc as pm
        <BLANKLINE>
        with pm.Model() as model:
            placebo = pm.Beta("placebo", alpha=11.0, beta=32.0)
        """
        self.require_proper("distribution to write as code")
        if self.batch_shape:
            raise InputError(f"a batch of shape {self.batch_shape} cannot be written as one model")
        parts = [(float(np.exp(weight)), part.laws()) for weight, part in self.parts]
        return export.code(language, parts, names)

    def __init_subclass__(cls) -> None:
        if "hyperparameter_axes" in vars(cls):
            FAMILIES[cls.__name__] = cls
