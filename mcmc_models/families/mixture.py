"""A mixture of any family's priors."""

from collections.abc import Callable, Sequence

import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.replace import graph_replace

from mcmc_models.compiler.graphs import Tensor, initial_point


def mixture_prior(weights: Tensor, components: Sequence[Callable[[], None]]) -> None:
    """Add Σ wₖ pₖ(θ) to the current model, where each callable states one pₖ.

    ``pm.Mixture`` mixes one variable, and a family's prior can have several. So each component is
    built as a model of its own, and all are evaluated at the same unconstrained point.
    """
    parts = []
    for component in components:
        with pm.Model(model=None) as part:
            component()
        parts.append(part)
    starts = [initial_point(part) for part in parts]
    first, free = parts[0], []
    for index, rv in enumerate(first.free_RVs):
        start = pt.add(*(weights[k] * each[index] for k, each in enumerate(starts)))
        free.append(pm.Flat(f"{rv.name}_unconstrained", shape=start.shape, initval=start))

    def at_free(part: pm.Model, outputs: list[Tensor]) -> list[Tensor]:
        pairs = zip(part.value_vars, free, strict=True)
        return list(
            graph_replace(outputs, {value: value.type.filter_variable(x) for value, x in pairs})
        )

    log_densities = pt.stack([at_free(part, [part.logp()])[0] for part in parts])
    pm.Potential("prior", pt.logsumexp(pt.log(weights) + log_densities))
    for rv, value in zip(
        first.free_RVs, at_free(first, first.replace_rvs_by_values(first.free_RVs)), strict=True
    ):
        pm.Deterministic(rv.name, value)
