"""Copies of a model with some parts changed. The model itself is left alone."""

from collections.abc import Collection, Mapping

import pymc as pm
import pytensor
from pymc.distributions.shape_utils import change_dist_size
from pytensor.graph.basic import Constant, Variable
from pytensor.graph.traversal import toposort

from mcmc_models.errors import ModelError, first_line


def rebuilt(
    model: pm.Model,
    replace: Mapping[Variable, Variable] | None = None,
    *,
    values: Mapping[str, Variable] | None = None,
    drop: Collection[str] = (),
    dims: bool = True,
) -> pm.Model:
    """A copy with the same transforms and initial values, which shares whatever is unchanged.

    ``replace`` puts one variable in another's place. ``values`` gives random variables, by name,
    other observations or value variables. The names in ``drop`` are left out.
    """
    kept = [variable for name, variable in model.named_vars.items() if name not in drop]
    changed = _replaced(kept, replace or {})
    copy = pm.Model(model=None, check_bounds=model.check_bounds)
    if dims:
        for name, length in model.dim_lengths.items():
            copy.add_coord(name, model.coords[name], length=length)
    new_of = dict(zip(kept, changed, strict=True))
    for old, new in new_of.items():
        copy.named_vars[new.name] = new
        if dims and old.name in model.named_vars_to_dims:
            copy.named_vars_to_dims[new.name] = model.named_vars_to_dims[old.name]
        if old in model.rvs_to_values:
            value = (values or {}).get(old.name, model.rvs_to_values[old])
            copy.rvs_to_values[new] = value
            copy.values_to_rvs[value] = new
            copy.rvs_to_transforms[new] = model.rvs_to_transforms[old]
        if old in model.rvs_to_initial_values:
            copy.rvs_to_initial_values[new] = model.rvs_to_initial_values[old]
    for role in ("free_RVs", "observed_RVs", "deterministics", "potentials", "data_vars"):
        getattr(copy, role).extend(new_of[old] for old in getattr(model, role) if old in new_of)
    return copy


def _replaced(variables: list[Variable], replace: Mapping[Variable, Variable]) -> list[Variable]:
    """Unlike ``graph_replace``, this lets a replacement have a looser shape."""
    new_of = dict(replace)
    for node in toposort(variables, blockers=list(replace)):
        if any(variable in new_of for variable in node.inputs):
            inputs = [new_of.get(variable, variable) for variable in node.inputs]
            outputs = node.clone_with_new_inputs(inputs, strict=False).outputs
            for old, new in zip(node.outputs, outputs, strict=True):
                new.name = old.name
                new_of.setdefault(old, new)
    return [new_of.get(variable, variable) for variable in variables]


def with_open_lengths(model: pm.Model, names: Collection[str]) -> pm.Model:
    """A copy in which these observed variables take any number of rows.

    An observed array becomes data under its variable's name.
    """
    for name in names:
        rv = model[name]
        value = model.rvs_to_values[rv]
        if isinstance(value, Constant):
            value = pytensor.shared(value.data, name=name, shape=(None, *value.type.shape[1:]))
        try:
            resized = change_dist_size(rv, tuple(value.shape)[: rv.ndim - rv.owner.op.ndim_supp])
        except (AttributeError, NotImplementedError, TypeError, ValueError) as error:
            raise ModelError(f"{name} cannot change its length: {first_line(error)}") from error
        resized.name = name
        model = rebuilt(model, {rv: resized}, values={name: value})
    return model
