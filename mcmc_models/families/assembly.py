"""Put a family's prior and likelihood together as a model, and compile each structure once."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
import pymc as pm

from mcmc_models.compiler.graphs import Array, Tensor
from mcmc_models.compiler.program import Program, Target
from mcmc_models.families.mixture import mixture_prior

_PROGRAMS: dict[object, Program] = {}


@dataclass(frozen=True, eq=False)
class Prior:
    """A prior as plain numbers."""

    #: The name of its module in ``mcmc_models.families``.
    family: str
    #: The hyperparameters of each component; a prior that is no mixture has one.
    components: tuple[Mapping[str, Array], ...]
    weights: Any = None
    proper: bool = True

    def constants(self) -> dict[str, Array]:
        first, *others = self.components
        named = {
            f"{name}_{i}": value
            for i, other in enumerate(others, 1)
            for name, value in other.items()
        }
        return {**first, **named} | ({"weights": self.weights} if others else {})


def build_model(prior: Prior, data: Mapping[str, Array]) -> Any:
    """The PyMC model, with every hyperparameter and observation as ``pm.Data``."""
    family = import_module(f"mcmc_models.families.{prior.family}")
    # The numbers have been checked, and transforms keep the variables in range.
    with pm.Model(model=None, check_bounds=False) as model:
        for name, value in (prior.constants() | dict(data)).items():
            # Leaving the number of rows open lets one compile serve every n.
            shape = (None, *np.shape(value)[1:]) if name in data else np.shape(value)
            pm.Data(name, np.asarray(value, float), shape=shape)
        state = family.prior if prior.proper else family.reference_prior
        if len(prior.components) == 1:
            _call(state, model)
        else:
            suffixes = ["", *(f"_{i}" for i in range(1, len(prior.components)))]
            mixture_prior(
                model["weights"], [lambda s=suffix: _call(state, model, s) for suffix in suffixes]
            )
        _call(family.likelihood, model)
    return model


def _call(part: Callable[..., None], model: Any, suffix: str = "") -> None:
    """A part of a model names the variables that it needs as its arguments."""
    arguments: list[Tensor] = [model[name + suffix] for name in inspect.signature(part).parameters]
    part(*arguments)


def structure(prior: Prior, data: Mapping[str, Array]) -> object:
    """Equal for problems that one compiled model serves."""
    constants = tuple((name, np.shape(value)) for name, value in prior.constants().items())
    return (
        prior.family,
        prior.proper,
        constants,
        tuple((k, np.shape(v)[1:]) for k, v in data.items()),
    )


def target(prior: Prior, data: Mapping[str, Array]) -> Target:
    key = structure(prior, data)
    if key not in _PROGRAMS:
        _PROGRAMS[key] = Program(build_model(prior, data))
    return _PROGRAMS[key].bind(prior.constants() | dict(data))
