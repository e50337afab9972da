"""The half of a family that is about data, and does not depend on what the prior believes."""

import inspect
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from conjugate.arrays import Array, Values
from conjugate.errors import InputError
from conjugate.parameters import Parameter

#: A family's own named tuple of centred sufficient statistics. Its ``n`` counts ``Family.unit``.
type Statistics = Any


class Likelihood(ABC):
    #: The hyperparameters that are constants of the likelihood rather than beliefs.
    known: ClassVar[tuple[str, ...]] = ()
    #: What the statistics' ``n`` counts.
    unit = "observations"
    #: The number of axes of one observation.
    outcome_axes = 0

    @property
    @abstractmethod
    def parameters(self) -> tuple[Parameter, ...]: ...

    @abstractmethod
    def observe(self, *args: Any, **kwargs: Any) -> dict[str, Array]:
        """Check the arguments of ``update``, and return them as arrays by name."""

    @abstractmethod
    def statistics(self, data: Values) -> Statistics: ...

    def summary_statistics(self, *args: Any, **kwargs: Any) -> Statistics:
        """Check the arguments of ``update_summary``."""
        raise InputError(f"{type(self).__name__} needs the observations; it takes no summary")

    @abstractmethod
    def log_kernel(self, values: Values, statistics: Statistics) -> Array:
        """The log likelihood up to a term that does not depend on the parameters."""

    @abstractmethod
    def log_likelihood_terms(self, values: Values, data: Values) -> Array:
        """The log probability of each observation, on the last axis."""

    @abstractmethod
    def simulate(
        self, values: Values, n: int, rng: np.random.Generator, *args: Any, **design: Any
    ) -> dict[str, Array]:
        """``n`` observations for each set of parameter values, as arguments for ``update``."""

    def simulate_statistics(
        self, values: Values, n: int, rng: np.random.Generator, *args: Any, **design: Any
    ) -> Statistics:
        """The statistics of such data. Families override this to skip the observations."""
        return self.statistics(self.observe(**self.simulate(values, n, rng, *args, **design)))

    @abstractmethod
    def estimate(self, statistics: Statistics) -> dict[str, Array]:
        """The usual frequentist estimates; nan or inf where the data give none."""

    def one_more(self, data: Values) -> tuple[dict[str, Array], dict[str, Array]]:
        """A data set of one observation like the first, and its design for ``predictive``."""
        row = {name: value[:1] for name, value in data.items()}
        return row, {name: value[0] for name, value in row.items() if name != "y"}

    def pool(self, rows: Array) -> Array:
        """The rows of a table as the first argument of ``update``."""
        return rows

    def data_size(self, statistics: Statistics) -> Array:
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
