"""Recognise hyperparameters that were computed from the data."""

import math
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
from pytensor.graph.traversal import ancestors

from mcmc_models.compiler.graphs import Array
from mcmc_models.priors.prior import Prior
from mcmc_models.priors.roles import is_shape


def sources(
    model: Any, prior: Prior, observations: Mapping[str, Array], typed: Collection[float] | None
) -> Iterator[str]:
    """``typed`` holds the user's own numbers, if Bambi has fitted all others to the data."""
    inputs = model[prior.name].owner.inputs
    sizes = [v for v in ancestors(inputs) if v.owner and is_shape(v.owner.op)]
    used = set(ancestors(inputs, blockers=[*model.free_RVs, *sizes])) & set(model.data_vars)
    for observed in model.observed_RVs:
        if used & set(ancestors([model.rvs_to_values[observed]])):
            yield observed.name
    # What NumPy computed reaches the graph as a constant, but its digits give it away.
    values = [v for leaf in prior.leaves for k, v in leaf.stated.items() if k not in leaf.random]
    for value in (float(each.flat[0]) for each in values if each.size):
        if not _is_among(value, _short(value)):
            found = list(_statistics_equal_to(value, observations))
            is_fitted = typed is not None and not _is_among(value, typed)
            yield from found or ["the data"] * is_fitted


def typed_numbers(source: Any) -> list[float] | None:
    """Those in the priors that a Bambi model's user wrote; None unless Bambi scales the others."""
    if not getattr(source, "auto_scale", False):
        return None
    parts = (getattr(source, "parameters", None) or source.components).values()
    priors = [term.prior for part in parts for term in getattr(part, "terms", {"": part}).values()]
    written = [prior for prior in priors if not getattr(prior, "auto_scale", True)]
    numbers = []
    while written:
        for value in written.pop().args.values():
            if hasattr(value, "args"):
                written.append(value)
            elif np.issubdtype(np.asarray(value).dtype, np.number):
                numbers += np.ravel(value).tolist()
    return numbers


def _short(value: float) -> list[float]:
    """With so few digits that a person may have typed it, or its reciprocal."""
    return [float(f"{x:.3g}") for x in (value, 1 / (value or 1))]


def _is_among(value: float, numbers: Collection[float]) -> bool:
    either = (value, 1 / (value or 1))
    return any(math.isclose(x, number, rel_tol=1e-6) for x in either for number in numbers)


def _statistics_equal_to(value: float, observations: Mapping[str, Array]) -> Iterator[str]:
    """The observed variables with a mean or sd of which ``value`` is a round multiple."""
    if len(observations) > 1:
        pooled = np.concatenate([y.ravel() for y in observations.values()])
        observations = {**observations, "the data": pooled}
    for name, y in observations.items():
        if y.size < 2:
            continue
        statistics = [y.mean(), y.std(), y.std(ddof=1), y.var()]
        multiples = [value / s for s in statistics if s] + [value * s for s in statistics if s]
        if any(math.isclose(m, float(f"{m:.2g}"), rel_tol=1e-9) for m in multiples):
            yield name
