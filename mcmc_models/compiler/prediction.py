"""Posterior predictive draws from a model's own likelihood."""

from collections.abc import Mapping
from functools import cache

import numpy as np
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import graph_inputs
from pytensor.tensor.random.op import RandomVariable
from pytensor.tensor.random.type import RandomType

from mcmc_models.compiler.graphs import Array, NumpyFunction, over_rows
from mcmc_models.compiler.program import Program, Target


@cache
def _predictor(program: Program, names: tuple[str, ...]) -> NumpyFunction:
    model = program.model
    values = [model[name].type() for name in names]
    given = {model[name]: value for name, value in zip(names, values, strict=True)}
    (new,) = graph_replace(model.observed_RVs, given, strict=False)
    if isinstance(new.owner.op, RandomVariable):
        # PyTensor extends a size only when the first parameter is batched; the rest imply it.
        generator, _, *parameters = new.owner.inputs
        new = new.owner.op.make_node(generator, None, *parameters).default_output()
    (generator,) = (v for v in graph_inputs([new]) if isinstance(v.type, RandomType))
    return over_rows(values, {**program.data, "generator": generator}, [new])


def predict(target: Target, draws: Mapping[str, Array], rng: np.random.Generator) -> Array:
    """For a target with one observation, a new one for each draw, shaped (chain, draw, entries)."""
    chains, length = next(iter(draws.values())).shape[:2]
    rows = [values.reshape(chains * length, *values.shape[2:]) for values in draws.values()]
    data = {**target.data, "generator": rng.spawn(1)[0]}
    (new,) = _predictor(target.program, tuple(draws))(data, *rows)
    return new.reshape(chains, length, -1).astype(float)
