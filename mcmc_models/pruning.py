"""Leave out the random variables that have no bearing on the posterior of the rest."""

from collections.abc import Collection

import pymc as pm
from pytensor.graph.traversal import ancestors

from mcmc_models.copies import rebuilt
from mcmc_models.prior_parts import restricted


def pruned(model: pm.Model, keep: Collection[str] = ()) -> pm.Model:
    """The model without its predictive nodes, or the model itself if it has none.

    A predictive node is a free variable that no observation or Potential depends on, nor any
    variable named in ``keep``. It integrates to one, whatever its parents are.
    """
    evidence = [*model.observed_RVs, *model.potentials]
    if not evidence:
        return model
    # A transform that cuts off part of a distribution leaves a factor in its parents' density.
    cut = [rv for rv in restricted(model) if set(ancestors(rv.owner.inputs)) & {*model.free_RVs}]
    # Imputed values belong to their observations, whose density may be joint with theirs.
    imputed = [rv.name.removesuffix("observed") + "unobserved" for rv in model.observed_RVs]
    wanted = [model[name] for name in [*keep, *imputed] if name in model.named_vars]
    idle = set(model.free_RVs) - set(ancestors([*evidence, *cut, *wanted]))
    if not idle:
        return model
    named = model.named_vars.items()
    return rebuilt(model, drop={name for name, v in named if idle & set(ancestors([v]))})
