"""A joint distribution of named parameters, whether or not it can be updated."""

import operator
from abc import ABC, abstractmethod

import numpy as np

from conjugate import checks
from conjugate.arrays import Array, Floats, Seed, Shape, Values, draw_shape
from conjugate.distributions import Distribution
from conjugate.errors import InputError, UndefinedError
from conjugate.parameters import Parameter, split_label


class Joint(ABC):
    """All that a verdict asks of an exact posterior."""

    proper = True

    @property
    @abstractmethod
    def parameters(self) -> tuple[Parameter, ...]: ...

    @abstractmethod
    def log_density(self, values: Values) -> Floats: ...

    @abstractmethod
    def uniforms(self, values: Values) -> Floats:
        """Successive conditional CDFs, on a new last axis. Exact draws become independent."""

    @abstractmethod
    def centre(self) -> dict[str, Floats]:
        """A point well inside the bulk, which exists even where the mean does not."""

    @abstractmethod
    def _draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Array]: ...

    @abstractmethod
    def _marginal(self, name: str, index: Shape) -> Distribution: ...

    @property
    def batch_shape(self) -> Shape:
        return ()

    @property
    def coordinates(self) -> list[str]:
        """The label behind each of the ``uniforms``."""
        return self.labels

    def marginal(self, label: str) -> Distribution:
        """The distribution of one entry, with all others integrated out.

        Parameters
        ----------
        label : str
            One of ``labels``, such as ``"theta"``, ``"beta[2]"`` or ``"cov[0,1]"``.

        Examples
        --------
        >>> from conjugate import NormalInverseGamma
        >>> print(NormalInverseGamma(0, 1, nu=4, s2=3).marginal("sigma2").mean())
        6.0
        """
        self.require_proper("marginal distributions")
        parameter, index = self.locate(label)
        return self._marginal(parameter.name, index)

    def locate(self, label: str) -> tuple[Parameter, Shape]:
        """The parameter that a label names, and the index of the entry within it."""
        name, index = split_label(label)
        for parameter in self.parameters:
            fits = parameter.name == name and len(index) == len(parameter.shape)
            if fits and all(map(operator.lt, index, parameter.shape)):
                return parameter, index
        raise InputError(f"there is no parameter {label!r}; choose from {', '.join(self.labels)}")

    def sample(self, size: int | Shape = (), rng: Seed = None) -> dict[str, Floats]:
        """Independent, exact draws of all the parameters together.

        Parameters
        ----------
        size : int or tuple of int
            Such as ``(chains, draws)``.
        rng : int or Generator, optional
            The seed.

        Returns
        -------
        dict
            For each parameter, an array shaped ``(*size, *batch, *event)``.

        Examples
        --------
        >>> from conjugate import DirichletMultinomial
        >>> DirichletMultinomial([1, 2, 3]).sample((4, 100), rng=1)["theta"].shape
        (4, 100, 3)
        """
        self.require_proper("draws")
        shape = draw_shape(checks.whole("size", size), self.batch_shape)
        return self._draw(shape, np.random.default_rng(rng))

    @property
    def labels(self) -> list[str]:
        """The name of each distinct entry of each parameter."""
        return [label for parameter in self.parameters for label in parameter.entries]

    def by_label(self, values: Values) -> dict[str, Floats]:
        """Split arrays of parameter values into one array for each label."""
        values = {name: np.asarray(value) for name, value in values.items()}
        return {
            label: values[parameter.name][(..., *index)]
            for parameter in self.parameters
            if parameter.name in values
            for label, index in parameter.entries.items()
        }

    def require_proper(self, what: str) -> None:
        """Raise ``UndefinedError`` if this prior is improper, and so has no ``what``."""
        if not self.proper:
            raise UndefinedError(f"{self!r} is an improper prior, so it has no {what}")
