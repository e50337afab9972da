"""Find which part of a model cannot be evaluated, and say why."""

from collections.abc import Mapping, Sequence

import numpy as np
import pymc as pm
from pytensor.graph.traversal import ancestors
from pytensor.tensor.elemwise import DimShuffle

from mcmc_models.compiler.graphs import Array, NumpyFunction, Tensor, initial_point
from mcmc_models.errors import ModelError, first_line


def culprit(model: pm.Model, error: Exception) -> ModelError:
    """Explain ``error`` by the first variable that fails on its own, at PyMC's start."""
    named = [*model.basic_RVs, *model.deterministics, *model.potentials]
    for variable in sorted(named, key=lambda each: len(list(ancestors([each])))):
        try:
            if variable in model.basic_RVs:
                _require_fitting_shapes(model, variable)
                value = (
                    model.rvs_to_values[variable] if variable in model.observed_RVs else variable
                )
                _at_start(model, [pm.logp(variable, value, warn_rvs=False)])
            else:
                _at_start(model, [variable])
        except ModelError as clash:
            return clash
        except Exception as own_error:
            return ModelError(f"PyMC cannot evaluate {variable.name}: {first_line(own_error)}")
    return ModelError(f"PyMC cannot evaluate the model: {first_line(error)}")


def _at_start(model: pm.Model, outputs: Sequence[Tensor]) -> list[Array]:
    """Only the variables that the outputs need are started, since another may be at fault."""
    outputs = model.replace_rvs_by_values(list(outputs))
    inputs = set(ancestors(outputs))
    used = [rv for rv in model.free_RVs if model.rvs_to_values[rv] in inputs]
    needed = [rv for rv in model.free_RVs if rv in set(ancestors(used))]
    starts = NumpyFunction([], {}, initial_point(model, needed))({}) if needed else []
    return NumpyFunction([model.rvs_to_values[rv] for rv in needed], {}, outputs)({}, *starts)


def _require_fitting_shapes(model: pm.Model, rv: Tensor) -> None:
    op = rv.owner.op
    if getattr(op, "ndims_params", None) is None or not hasattr(op, "dist_params"):
        return
    parameters = [_as_written(parameter) for parameter in op.dist_params(rv.owner)]
    observed = rv in model.observed_RVs
    wanted = model.rvs_to_values[rv].shape if observed else op.size_param(rv.owner)
    if not hasattr(wanted, "shape"):
        return
    lengths, *values = _at_start(model, [wanted, *parameters])
    shape = tuple(lengths.tolist())
    batch = shape[: len(shape) - op.ndim_supp] if observed else shape
    for value, core in zip(values, op.ndims_params, strict=True):
        if not _broadcasts_to(value.shape[: value.ndim - core], batch):
            has = "is observed with" if observed else "is given"
            raise ModelError(
                f"{rv.name} {has} shape {shape}, but one of its parameters has shape "
                f"{value.shape}. Make the two agree; a column (n, 1) is not a vector (n,)"
            )


def _as_written(parameter: Tensor) -> Tensor:
    """Without the axes that PyTensor puts in front."""
    owner = parameter.owner
    if owner and isinstance(owner.op, DimShuffle) and owner.op.is_left_expand_dims:
        return owner.inputs[0]
    return parameter


def _broadcasts_to(shape: tuple[int, ...], wanted: tuple[int, ...]) -> bool:
    try:
        return np.broadcast_shapes(shape, wanted) == wanted
    except ValueError:
        return False


def impossible_term(model: pm.Model, terms: Mapping[str, Array]) -> ModelError:
    """``terms`` holds each variable's log densities, with a row for each of several starts."""
    never = {name: ~np.isfinite(values).any(0) for name, values in terms.items()}
    name = next((name for name in never if never[name].any()), None)
    if name is None:
        return ModelError(
            "the model's density or its gradient is not finite at any start that was tried. "
            "Give its variables an initval where both are"
        )
    index = np.argwhere(np.atleast_1d(never[name]))[0]
    label = f"{name}[{', '.join(map(str, index))}]" if never[name].ndim else name
    if np.isnan(terms[name]).any():
        cause = "is not a number at every start. Look for missing values in its data"
    elif model[name] in model.observed_RVs:
        cause = (
            "is not finite at any start. Its observation is outside the distribution's support, "
            "or a parameter is out of range"
        )
    else:
        cause = "is not finite at any start. A parameter is out of range, or it needs an initval"
    return ModelError(f"the log density of {label} {cause}")
