"""What a conjugate family declares, and everything that follows from it."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from conjugate import checks
from conjugate.arrays import Array, Seed, Shape, Values, draw_shape, last_axis, stack_last
from conjugate.checks import call
from conjugate.distributions import Distribution, subtract
from conjugate.errors import InputError, UndefinedError
from conjugate.frozen import Frozen
from conjugate.likelihood import Likelihood
from conjugate.likelihood import Statistics as Statistics
from conjugate.parameters import Parameter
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


class Family(Frozen, Likelihood):
    """A prior or a posterior: a frozen value whose hyperparameters may be arrays."""

    proper = True

    # What a family declares

    @abstractmethod
    def absorb(self, statistics: Statistics, power: Array = 1.0) -> Self:
        """The posterior, with the likelihood raised to ``power``."""

    @abstractmethod
    def conditionals(self, values: Values) -> list[Conditional]:
        """The distribution as a product of one-dimensional conditionals."""

    def log_coordinate_jacobian(self, values: Values) -> Array:
        """log |∂ coordinates of the conditionals / ∂ parameters|, where the two differ."""
        return 0.0

    @abstractmethod
    def centre(self) -> dict[str, Array]:
        """A point well inside the bulk, which exists even where the mean does not."""

    @abstractmethod
    def _draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Array]: ...

    @abstractmethod
    def _marginal(self, name: str, index: Shape) -> Distribution: ...

    @abstractmethod
    def _predictive(self, *args: Any, **design: Any) -> Distribution: ...

    def risk(self, truth: Values, n: Array, *args: Any, **design: Any) -> Risk:
        """The posterior mean's sampling properties, where it shrinks by one weight."""
        raise UndefinedError(f"the risk of {type(self).__name__} has no closed form")

    # What a family declares to have its priors checked. Without one, that question goes unanswered.

    def adjusted(self, label: str, shift: Array = 0.0, strength: Array = 1.0) -> Self:
        """With one centre shifted on its unconstrained scale, and its worth multiplied."""
        raise self._undeclared("way to move or weaken it")

    def tempered(self, power: float) -> Self:
        """With its density raised to ``power``. It may be fit only to ``absorb`` data."""
        raise self._undeclared("closed form for its powers")

    def worth(self, label: str, statistics: Statistics = None) -> Any:
        raise self._undeclared("effective sample size")

    def weakened(self, strength: Array) -> Self:
        """With its worth multiplied in every parameter."""
        prior = self
        for label in self.labels:
            prior = prior.adjusted(label, strength=strength)
        return prior

    def pull(self, statistics: Statistics) -> Array:
        """The most that the prior adds to any sum of the update, over what the data add."""
        raise self._undeclared("measure of its pull on the posterior")

    def reference_for(self, statistics: Statistics) -> "Family":
        """The reference prior, or a proper one that gives the same posterior to 12 digits."""
        raise self._undeclared("reference prior")

    def unit_variance(self, label: str, values: Values, statistics: Statistics) -> Array:
        """One over the Fisher information in one ``unit`` of data."""
        raise self._undeclared("Fisher information")

    def predicted(self, statistics: Statistics) -> Any:
        raise self._undeclared("predictive distribution for its sufficient statistics")

    def replication(self, label: str, statistics: Statistics, fine: bool) -> Any:
        """Studies like the one observed. ``fine`` asks for nodes that can resolve a decision."""
        raise self._undeclared("sampling distribution")

    def _undeclared(self, what: str) -> UndefinedError:
        return UndefinedError(f"{type(self).__name__} declares no {what}")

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

    def centred_at(self, label: str, value: Array) -> Self:
        free = self.locate(label)[0].support.unconstrain
        return self.adjusted(label, free(value) - free(self.by_label(self.centre())[label]))

    def vague(self, statistics: Statistics = None, **centres: Array) -> "Family":
        """A prior worth one observation in every parameter, and at least twice as wide as this.

        It has the same centre, but for the labels in ``centres``.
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

    def robust(self, weight: Array = 0.2, vague: "Family | None" = None) -> "Family":
        """The mixture that gives ``weight`` to a vague component (Schmidli et al. 2014)."""
        weight = checks.real("weight", weight)
        checks.require((weight > 0) & (weight < 1), "weight", weight, "must lie between 0 and 1")
        mixture: Callable[..., Family] = FAMILIES["Mixture"]
        return mixture(stack_last([1 - weight, weight]), [self, vague or self.vague()])

    def update(self, *args: Any, power: Array = 1.0, **kwargs: Any) -> Self:
        """The posterior after the observations. Their last axis is the rows of one data set."""
        return self._posterior(self.statistics(call(self.observe, args, kwargs)), power)

    def update_summary(self, *args: Any, power: Array = 1.0, **kwargs: Any) -> Self:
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

    def marginal(self, label: str) -> Distribution:
        """The distribution of one entry, such as ``"theta"``, ``"beta[2]"`` or ``"cov[0,1]"``."""
        self.require_proper("marginal distributions")
        parameter, index = self.locate(label)
        return self._marginal(parameter.name, index)

    def locate(self, label: str) -> tuple[Parameter, Shape]:
        name, _, position = label.replace(" ", "").removesuffix("]").partition("[")
        parts = position.split(",") if position else []
        for parameter in self.parameters:
            fits = len(parts) == len(parameter.shape) and all(
                part.isdecimal() and int(part) < length
                for part, length in zip(parts, parameter.shape, strict=True)
            )
            if parameter.name == name and fits:
                return parameter, tuple(map(int, parts))
        raise InputError(f"there is no parameter {label!r}; choose from {', '.join(self.labels)}")

    def predictive(self, *args: Any, **design: Any) -> Distribution:
        """The distribution of one new observation; of each of its entries, if it is a vector."""
        self.require_proper("predictive distribution")
        return call(self._predictive, args, design)

    def sample(self, size: int | Shape = (), rng: Seed = None) -> dict[str, Array]:
        """Independent joint draws, shaped ``(*size, *batch, *event)``."""
        self.require_proper("draws")
        shape = draw_shape(checks.whole("size", size), self.batch_shape)
        return self._draw(shape, np.random.default_rng(rng))

    def log_density(self, values: Values) -> Array:
        terms = (part.distribution.logpdf(part.value) for part in self.conditionals(values))
        return sum(terms, self.log_coordinate_jacobian(values))

    def uniforms(self, values: Values) -> Array:
        """Successive conditional CDFs, on a new last axis. Exact draws become independent."""
        return stack_last([part.distribution.cdf(part.value) for part in self.conditionals(values)])

    def log_likelihood(self, values: Values, *args: Any, **kwargs: Any) -> Array:
        """Of the data, which are given as for ``update``."""
        return self.log_likelihood_terms(values, call(self.observe, args, kwargs)).sum(-1)

    def log_evidence(self, *args: Any, **kwargs: Any) -> Array:
        """The log probability of the data, given as for ``update``, averaged over this prior."""
        self.require_proper("evidence")
        return self.log_normaliser(call(self.observe, args, kwargs))

    def log_normaliser(self, data: Values) -> Array:
        """log ∫ prior × likelihood, which an improper prior has too."""
        point, ratio = self.prior_over_posterior(self.absorb(self.statistics(data)))
        return ratio + self.log_likelihood_terms(point, data).sum(-1)

    def prior_over_posterior(self, posterior: Self) -> tuple[dict[str, Array], Array]:
        """A point in the posterior's bulk, and the log of that ratio there.

        Evidence is prior × likelihood / posterior at any point. In the bulk every term is small,
        so it keeps digits that a difference of normalising constants would lose.
        """
        point = posterior.centre()
        return point, self.log_density(point) - posterior.log_density(point)

    def minus(self, other: "Family", label: str | None = None) -> Distribution:
        """The distribution of this group's parameter minus an independent group's."""
        label = label or self.labels[0]
        return subtract(self.marginal(label), other.marginal(label))

    def probability_greater(self, other: "Family", label: str | None = None) -> Array:
        """The probability that this group's parameter exceeds an independent group's."""
        return self.minus(other, label).sf(0.0)

    @property
    def labels(self) -> list[str]:
        return [label for parameter in self.parameters for label in parameter.entries]

    def by_label(self, values: Values) -> dict[str, Array]:
        """Split arrays of parameter values into one array for each label."""
        values = {name: np.asarray(value) for name, value in values.items()}
        return {
            label: values[parameter.name][(..., *index)]
            for parameter in self.parameters
            if parameter.name in values
            for label, index in parameter.entries.items()
        }

    def require_proper(self, what: str) -> None:
        if not self.proper:
            raise UndefinedError(f"{self!r} is an improper prior, so it has no {what}")

    def __init_subclass__(cls) -> None:
        if "hyperparameter_axes" in vars(cls):
            FAMILIES[cls.__name__] = cls
