"""A Bambi model as a PyMC model whose variables mean what they do in Bambi's ``fit``."""

import copy
from typing import Any

import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.traversal import ancestors

from mcmc_models.compiler.graphs import Tensor
from mcmc_models.copies import rebuilt
from mcmc_models.errors import ModelError, first_line


def from_bambi(source: Any) -> pm.Model:
    if not source.built:
        source = copy.copy(source)
        try:
            source.build()
        except Exception as error:
            raise ModelError(f"Bambi cannot build the model: {first_line(error)}") from error
    model = _with_own_variables(source.backend.model)
    hidden = set(source.family.likelihood.params)
    # Up to 0.21, Bambi shifts and transposes its draws after sampling. Later, its model does both.
    if components := getattr(source.backend, "distributional_components", None):
        for component in components.values():
            if component.design_matrix_without_intercept is not None:
                model = _with_reported_intercept(model, component)
        for variable in [*model.free_RVs, *model.deterministics]:
            variable.tag.reported_dims = _in_reported_order(model, variable.name)
    else:
        hidden |= {parameter.label for parameter in source.parameters.values()}

    for variable in model.deterministics:
        variable.tag.reported = variable.name not in hidden
        # A column of the data may end like this too, but has no deterministic beside it.
        for name in {f"{variable.name}_centered", f"{variable.name}_offset"} & {*model.named_vars}:
            model[name].tag.reported = False
    return model


def _with_own_variables(model: pm.Model) -> pm.Model:
    """So that tags can be set without touching the user's."""
    tagged = {*model.free_RVs, *model.deterministics}
    roots = [variable for variable in tagged if tagged.isdisjoint(ancestors(variable.owner.inputs))]
    return rebuilt(model, {variable: _renamed(variable, variable.name) for variable in roots})


def _with_reported_intercept(model: pm.Model, component: Any) -> pm.Model:
    """Bambi samples the intercept at the predictors' means, and reports it at zero."""
    terms = component.component
    name = terms.intercept_term.alias or terms.intercept_term.name
    sampled = _renamed(model[name], f"{name}_centered")
    value = model.rvs_to_values[model[name]].clone()
    value.name = value.name.replace(name, sampled.name, 1)
    model = rebuilt(model, {model[name]: sampled}, values={name: value})

    # A categorical response gives the intercept, and each slope, a last axis of its levels.
    slopes = [model[term.alias or term.name] for term in terms.common_terms.values()]
    rows = [slope if slope.ndim > sampled.ndim else slope[None] for slope in slopes]
    shift = pt.dot(component.design_matrix_without_intercept.mean(0), pt.concatenate(rows))
    pm.Deterministic(name, sampled - shift, model, model.named_vars_to_dims.get(sampled.name))
    return model


def _renamed(rv: Tensor, name: str) -> Tensor:
    new = rv.owner.clone().outputs[rv.index]
    new.name = name
    return new


def _in_reported_order(model: pm.Model, name: str) -> list[str]:
    """Bambi reports dimensions in the model's order, with those of groups last."""
    dims = [dim for dim in model.coords if dim in model.named_vars_to_dims.get(name, ())]
    return sorted(dims, key=lambda dim: dim.endswith("__factor_dim"))
