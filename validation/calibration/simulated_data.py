"""Hold what a user's simulator returns against their PyMC model."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugate import InputError
from conjugate.arrays import Array, Shape
from mcmc_models.compiler.generative import Generative


def require_reachable(model: Generative, names: Iterable[str]) -> None:
    for name in names:
        if source := model.observations.blocked(name):
            raise InputError(
                f"the model makes {name} from {source} and reads {source} elsewhere too, where "
                f"simulated values of {name} cannot be put. Give a simulator that returns "
                f"{source}, and store {source} as floats unless it holds counts"
            )


@dataclass(frozen=True, eq=False)
class Inspector:
    model: Generative
    #: Of the free variables and the data.
    shapes: Mapping[str, Shape]
    #: Where values are missing, in each variable that PyMC has split in two.
    gaps: Mapping[str, Array]
    #: The arrays that may have any number of rows.
    varying: Collection[str]
    takes_parameters: bool

    def checked(self, made: object) -> dict[str, Array]:
        if not isinstance(made, Mapping):
            raise InputError(f"the simulator must return a dict of arrays, not {made!r:.60}")
        model, feeds = self.model, self.model.observations.feeds
        if self.takes_parameters and (both := [name for name in model.free if name in made]):
            raise InputError(
                f"the simulator takes parameters from the model's prior, so it cannot also return "
                f"{', '.join(both)}. Take only rng to draw them all yourself"
            )
        values = {name: self._array(name, value) for name, value in self._split(made).items()}
        observed = [name for name in model.observed if name in values]
        for name in observed:
            if sources := feeds[name] & {*values}:
                raise InputError(
                    f"the model makes {name} from {min(sources)}, so the simulator must return "
                    "only one of the two"
                )
        require_reachable(model, observed)
        reached = {*values} | model.observations.reread(observed)
        missing = [] if self.takes_parameters else [k for k in model.free if k not in values]
        missing += [k for k in model.observed if k not in values and not feeds[k] & reached]
        if missing or not values.keys() - model.free:
            raise InputError(f"the simulator must also return {', '.join(missing) or 'the data'}")
        return values

    def _split(self, made: Mapping[str, Any]) -> dict[str, Any]:
        """PyMC makes two variables of one with missing values, and imputes the second."""
        values = dict(made)
        for name, gaps in self.gaps.items():
            if name in values:
                whole = _numbers(name, values.pop(name), gaps.shape)
                values[f"{name}_observed"] = whole[~gaps]
                if f"{name}_unobserved" in self.shapes and not np.isnan(whole[gaps]).any():
                    values[f"{name}_unobserved"] = whole[gaps]
        return values

    def _array(self, name: str, value: Any) -> Array:
        if name not in self.shapes:
            known = ", ".join(name for name in self.shapes if not name.startswith("#"))
            raise InputError(f"the simulator returns {name!r}, but the model uses only {known}")
        shape = self.shapes[name]
        if name in self.varying:
            shape = (*np.shape(value)[:1], *shape[1:])
        given = _numbers(name, value, shape)
        variables = self.model.program.data if name in self.model.program.data else self.model.model
        array = given.astype(variables[name].dtype)
        if array.dtype.kind != "f" and not np.array_equal(array, given):
            raise InputError(f"the simulator's {name} must be whole numbers, as in the model")
        return array


def _numbers(name: str, value: Any, shape: Shape) -> Array:
    given = np.asarray(value)
    if given.shape != shape or given.dtype.kind not in "biuf":
        raise InputError(
            f"the simulator's {name} must be numbers of shape {shape}, as in the model; "
            f"it is {given.dtype} of shape {given.shape}"
        )
    return given
