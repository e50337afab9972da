"""The points of a study: every combination of prior, true value and sample size."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from conjugate import Family, InputError, checks
from conjugate.arrays import Array
from conjugate.parameters import Parameter
from validation.core.settings import count
from validation.exact.marginals import require_single


@dataclass(frozen=True, eq=False)
class Point:
    name: str
    prior: Family
    truth: dict[str, Array]
    n: int
    #: The same for every prior, so that priors are compared on the same data.
    stream: tuple[int, int]


def named_priors(priors: Any) -> dict[str, Family]:
    if isinstance(priors, Mapping):
        named = {str(name): prior for name, prior in priors.items()}
    else:
        listed = priors if isinstance(priors, list | tuple) else [priors]
        named = {repr(require_single("prior", prior)): prior for prior in listed}
    if not named:
        raise InputError("priors is empty; give at least one")
    first = next(iter(named.values()))
    for name, prior in named.items():
        if require_single(name, prior).parameters != first.parameters:
            raise InputError(f"{name} has other parameters than the first prior; study it apart")
    return named


def parameter_values(parameter: Parameter, given: object) -> Array:
    """One value or a list of them, with the list on the first axis."""
    name, shape = parameter.name, parameter.shape
    values = np.asarray(checks.real(name, given))
    values = values[None] if values.shape == shape else values
    if values.shape[1:] != shape or not values.size:
        one = f"an array of shape {shape}" if shape else "a number"
        raise InputError(f"{name} must be {one} or a list of them; its shape is {values.shape}")
    for value in values:
        support = parameter.support
        if not np.all(support.contains(value) & (support.interior(value) == value)):
            raise InputError(
                f"{name} is {value.tolist()}, but must be {support.description}, and off the edge"
            )
    return values


def points(priors: Mapping[str, Family], truth: object, n: Any) -> list[Point]:
    parameters = next(iter(priors.values())).parameters
    names = [parameter.name for parameter in parameters]
    if not isinstance(truth, Mapping) or set(truth) != set(names):
        raise InputError(f"truth needs a value for {' and '.join(names)}; got {truth!r:.80}")
    choices = [parameter_values(parameter, truth[parameter.name]) for parameter in parameters]
    sizes = dict.fromkeys(count("n", size) for size in np.ravel(np.array(n, object)))
    if not sizes:
        raise InputError("n is empty; give at least one sample size")
    return [
        Point(name, prior, dict(zip(names, values, strict=True)), size, (index, size))
        for name, prior in priors.items()
        for index, values in enumerate(product(*choices))
        for size in sizes
    ]
