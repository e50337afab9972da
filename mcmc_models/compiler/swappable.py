"""Find the data of a model that can be swapped without compiling again."""

from collections.abc import Mapping

import numpy as np
import pymc as pm
import pytensor
from pytensor.compile import SharedVariable
from pytensor.graph.traversal import graph_inputs
from pytensor.tensor.random.type import RandomType

from mcmc_models.compiler.graphs import NumpyFunction, Tensor, as_plain


def observed_stand_ins(model: pm.Model) -> dict[str, Tensor]:
    """Data that can take the place of each observed variable's observations."""
    values = {rv.name: as_plain(model.rvs_to_values[rv]) for rv in model.observed_RVs}
    # Observations that are data under their variable's own name need no stand-in.
    values = {
        k: v for k, v in values.items() if not (isinstance(v, SharedVariable) and v.name == k)
    }
    arrays = NumpyFunction([], {}, list(values.values()))({})
    return {
        name: pytensor.shared(np.array(array), name=name, shape=value.type.shape)
        for (name, value), array in zip(values.items(), arrays, strict=True)
    }


def shared_data(model: pm.Model, stand_ins: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """By name, or by position where a variable has no name of its own."""
    named = [*model.data_vars, *model.basic_RVs, *model.potentials, *model.deterministics]
    found = dict(stand_ins)
    for index, variable in enumerate(graph_inputs([*named, *model.rvs_to_values.values()])):
        if isinstance(variable, SharedVariable) and not isinstance(variable.type, RandomType):
            unique = variable.name and variable.name not in found
            found[variable.name if unique else f"#{index}"] = variable
    return found
