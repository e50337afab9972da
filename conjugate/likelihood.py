"""The half of a family that is about data, and does not depend on what the prior believes."""

import inspect
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from conjugate.arrays import Floats, Numbers, Values
from conjugate.errors import InputError
from conjugate.parameters import Parameter

#: A family's own named tuple of centred sufficient statistics. Its ``n`` counts ``Family.unit``.
type Statistics = Any


class Likelihood(ABC):
    """How a family reads, summarises and simulates data.

    Data pass through three forms: the arguments of ``update``, the checked arrays that ``observe``
    makes of them, and the sufficient ``statistics``, which are all that a posterior depends on.

    Examples
    --------
    >>> from conjugate import BetaBinomial
    >>> likelihood = BetaBinomial(4, 6).robust().likelihood
    >>> statistics = likelihood.statistics(likelihood.observe([2, 1], trials=6))
    >>> print(*statistics, likelihood.estimate(statistics)["theta"])
    3.0 9.0 0.25
    """

    #: The hyperparameters that are constants of the likelihood rather than beliefs.
    known: ClassVar[tuple[str, ...]] = ()
    #: What the statistics' ``n`` counts.
    unit = "observations"
    #: The number of axes of one observation.
    outcome_axes = 0

    @property
    @abstractmethod
    def parameters(self) -> tuple[Parameter, ...]:
        """Each parameter's name, support and shape."""

    @abstractmethod
    def observe(self, *args: Any, **kwargs: Any) -> dict[str, Floats]:
        """Check the arguments of ``update``, and return them as arrays by name."""

    @abstractmethod
    def statistics(self, data: Values) -> Statistics:
        """The sufficient statistics of what ``observe`` returned."""

    def summary_statistics(self, *args: Any, **kwargs: Any) -> Statistics:
        """Check the arguments of ``update_summary``."""
        raise InputError(f"{type(self).__name__} needs the observations; it takes no summary")

    @abstractmethod
    def log_kernel(self, values: Values, statistics: Statistics) -> Floats:
        """The log likelihood up to a term that does not depend on the parameters."""

    @abstractmethod
    def log_likelihood_terms(self, values: Values, data: Values) -> Floats:
        """The log probability of each observation, on the last axis."""

    @abstractmethod
    def simulate(
        self, values: Values, n: int, rng: np.random.Generator, *args: Any, **design: Any
    ) -> dict[str, Floats]:
        """``n`` observations for each set of parameter values, as arguments for ``update``."""

    def simulate_statistics(
        self, values: Values, n: int, rng: np.random.Generator, *args: Any, **design: Any
    ) -> Statistics:
        """The statistics of such data. Families override this to skip the observations."""
        return self.statistics(self.observe(**self.simulate(values, n, rng, *args, **design)))

    @abstractmethod
    def estimate(self, statistics: Statistics) -> dict[str, Floats]:
        """The usual frequentist estimates; nan or inf where the data give none."""

    def one_more(self, data: Values) -> tuple[dict[str, Floats], dict[str, Floats]]:
        """A data set of one observation like the first, and its design for ``predictive``."""
        row = {name: value[:1] for name, value in data.items()}
        return row, {name: value[0] for name, value in row.items() if name != "y"}

    def pool(self, rows: Numbers) -> Floats:
        """The rows of a table as the first argument of ``update``."""
        return rows

    def data_size(self, statistics: Statistics) -> Floats:
        """What the data are worth, counted as ``worth`` counts the prior."""
        return statistics.n

    @property
    def data_arguments(self) -> list[str]:
        """The names that ``update`` takes: the outcome, then the design."""
        return list(inspect.signature(self.observe).parameters)


def _shared(name: str) -> property:
    return property(lambda prior: getattr(prior.likelihood, name))


#: A base class whose every member of ``Likelihood`` is that of ``self.likelihood``.
SharedLikelihood: Any = type(
    "SharedLikelihood",
    (),
    {name: _shared(name) for name in vars(Likelihood) if not name.startswith("_")},
)
