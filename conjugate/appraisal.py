"""What a family may declare to have its priors checked, and its errors studied.

Each protocol is optional. Without one, the questions that need it go unanswered and say why.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, cast, runtime_checkable

from conjugate.arrays import Array, Floats, Numbers, Values
from conjugate.distributions import Distribution
from conjugate.errors import UndefinedError
from conjugate.family import Family
from conjugate.likelihood import Statistics
from conjugate.risk import Errors


class Worth(NamedTuple):
    """What a prior is worth for one parameter, in ``Family.unit``."""

    #: The data that the conjugate update treats the prior as.
    size: Array
    #: The prior mean of −(log p)″ over one unit's Fisher information (Neuenschwander et al. 2020).
    #: For a proportion or a Poisson rate it is on the logit or log scale, where any shape has one.
    elir: Array
    #: The observations in one ``unit``: for a rate, the events that the prior expects there.
    per_unit: Array = 1.0
    #: The prior with shapes below 1 raised to 1, where a pole would make a mixture's ELIR diverge.
    without_pole: Family | None = None


class Predicted(NamedTuple):
    """One sufficient statistic, and its prior predictive distribution given those before it."""

    label: str
    value: Array
    distribution: Distribution
    #: Why the distribution is only approximate, if it is.
    caveat: str = ""


class Replication(NamedTuple):
    """Repeats of a study, as one statistic that carries the parameter and nodes for the others."""

    #: That statistic's distribution, given the parameter's true value.
    statistic: Callable[[Array], Distribution]
    #: The family's statistics from its values. Their last axis lines up with ``weights``.
    rebuild: Callable[[Array], Any]
    weights: Array = (1.0,)
    #: Whether the nodes are seeded draws rather than a quadrature rule.
    simulated: bool = False
    #: What is held fixed besides the size of the study.
    given: str = ""


@runtime_checkable
class Adjustable(Protocol):
    def adjusted(self, label: str, shift: Numbers = 0.0, strength: Numbers = 1.0) -> Family:
        """With one centre shifted on its unconstrained scale, and its worth multiplied."""


@runtime_checkable
class Weakenable(Protocol):
    def weakened(self, strength: Numbers) -> Family:
        """With its worth multiplied in every parameter, where one at a time would not do."""


@runtime_checkable
class Temperable(Protocol):
    def tempered(self, power: float) -> Family:
        """With its density raised to ``power``. It may be fit only to ``absorb`` data."""


@runtime_checkable
class Weighable(Protocol):
    def worth(self, label: str, statistics: Statistics = None) -> Worth:
        """What the prior is worth for one parameter, in data like these."""


@runtime_checkable
class Pulling(Protocol):
    def pull(self, statistics: Statistics) -> Floats:
        """The most that the prior adds to any sum of the update, over what the data add."""


@runtime_checkable
class Predicting(Protocol):
    def predicted(self, statistics: Statistics) -> list[Predicted]:
        """Each sufficient statistic with its prior predictive distribution."""


@runtime_checkable
class HasReference(Protocol):
    def reference_for(self, statistics: Statistics) -> Family:
        """The reference prior, or a proper one that gives the same posterior to 12 digits."""


@runtime_checkable
class HasInformation(Protocol):
    def unit_variance(self, label: str, values: Values, statistics: Statistics) -> Floats:
        """One over the Fisher information in one ``unit`` of data."""


@runtime_checkable
class Replicable(Protocol):
    def replication(self, label: str, statistics: Statistics, fine: bool) -> Replication:
        """Studies like the one observed. ``fine`` asks for nodes that can resolve a decision."""


@runtime_checkable
class Plannable(Protocol):
    def planned(self, size: float) -> Statistics:
        """The statistics of a trial's arm of this size, with its one outcome left at 0."""


@runtime_checkable
class HasErrors(Protocol):
    def errors(self, truth: Values, n: int, *args: Any, **design: Any) -> list[Errors]:
        """For one prior and one truth: of every parameter that has them in closed form."""


_OF_THE_LIKELIHOOD: dict[object, str] = {
    HasReference: "reference prior",
    HasInformation: "Fisher information",
    Replicable: "sampling distribution",
    Plannable: "way to plan a trial, as BetaBinomial, GammaPoisson and NormalKnownVariance do",
}
_GIVES = _OF_THE_LIKELIHOOD | {
    Adjustable: "way to move or weaken it",
    Temperable: "closed form for its powers",
    Weighable: "effective sample size",
    Pulling: "measure of its pull on the posterior",
    Predicting: "predictive distribution for its sufficient statistics",
}


def declared[Ability](prior: Family, protocol: Callable[..., Ability]) -> Ability:
    """The prior as one that follows an optional protocol.

    Parameters
    ----------
    prior : Family
    protocol : type
        One of this module's protocols. Those about the likelihood are a mixture's components'.

    Raises
    ------
    UndefinedError
        If the family does not follow it. The message says what is missing.

    Examples
    --------
    >>> from conjugate import BetaBinomial
    >>> print(declared(BetaBinomial(4, 6), Weighable).worth("theta").size)
    10.0
    """
    subject = prior.likelihood if protocol in _OF_THE_LIKELIHOOD else prior
    if not isinstance(subject, cast(type, protocol)):
        what = _GIVES.get(protocol, "such method")
        raise UndefinedError(f"{type(subject).__name__} declares no {what}")
    return cast(Ability, subject)


def weakened(prior: Family, strength: Array) -> Family:
    """The prior with its worth multiplied by ``strength`` in every parameter.

    Examples
    --------
    >>> from conjugate import GammaPoisson
    >>> weakened(GammaPoisson(4, 6), 0.5)
    GammaPoisson(shape=2.0, rate=3.0)
    """
    if isinstance(prior, Weakenable):
        return prior.weakened(strength)
    for label in prior.labels:
        prior = declared(prior, Adjustable).adjusted(label, strength=strength)
    return prior


def centred_at(prior: Family, label: str, value: Array) -> Family:
    """The prior with the centre of one label moved to ``value``, and its worth kept.

    Examples
    --------
    >>> from conjugate import NormalInverseGamma
    >>> centred_at(NormalInverseGamma(2, 1, 4, 9), "theta", 0.0)
    NormalInverseGamma(mean=0.0, kappa=1.0, nu=4.0, s2=9.0)
    """
    free = prior.locate(label)[0].support.unconstrain
    shift = free(value) - free(prior.by_label(prior.centre())[label])
    return declared(prior, Adjustable).adjusted(label, shift)


def sampling_errors(prior: Family, truth: Values, n: int, **design: Any) -> list[Errors]:
    """The posterior mean's errors over repeated data, for each parameter with a closed form.

    Parameters
    ----------
    prior : Family
    truth : mapping
        The true value of each parameter.
    n : int
        The observations in each data set.
    **design
        As for ``update``.

    Examples
    --------
    >>> from conjugate import NormalInverseGamma
    >>> errors = sampling_errors(NormalInverseGamma(0, 1, 4, 1), {"theta": 1, "sigma2": 1}, 9)
    >>> print([each.parameter for each in errors], errors[0].bias)
    ['theta', 'sigma2'] -0.1
    """
    if isinstance(prior, HasErrors):
        return prior.errors(truth, n, **design)
    return [prior.risk(truth, n, **design)]
