"""Parameters of which only the marginals are known."""

from collections.abc import Mapping

import numpy as np

from conjugate.arrays import Array, Floats, Shape, Values, stack_last
from conjugate.distributions import Distribution
from conjugate.joint import Joint
from conjugate.parameters import Parameter


class Margins(Joint):
    """The product of the marginals. Nothing about dependence may be held against it."""

    def __init__(self, marginals: Mapping[Parameter, Distribution]) -> None:
        self._parameters = tuple(marginals)
        self._by_name = {parameter.name: each for parameter, each in marginals.items()}

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self._parameters

    def log_density(self, values: Values) -> Floats:
        return sum(each.logpdf(values[name]) for name, each in self._by_name.items())

    def uniforms(self, values: Values) -> Floats:
        return stack_last([each.cdf(values[name]) for name, each in self._by_name.items()])

    def centre(self) -> dict[str, Floats]:
        return {name: each.median() for name, each in self._by_name.items()}

    def _draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Array]:
        return {name: each.draw(shape, rng) for name, each in self._by_name.items()}

    def _marginal(self, name: str, index: Shape) -> Distribution:
        return self._by_name[name]
