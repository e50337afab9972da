"""Tell a model's priors from the distributions of its groups.

In a hierarchy the prior under test is the top level's. The groups' distribution is part of the
model, whether it is written centred, ``a ~ Normal(mu, tau)``, or not, ``a = mu + tau * z``.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from pytensor.graph.traversal import ancestors, toposort
from pytensor.scalar import Mul
from pytensor.tensor.elemwise import Elemwise
from pytensor.tensor.shape import Shape, Shape_i

from mcmc_models.compiler.graphs import Tensor

# Operations that only rearrange or add up entries, and those that multiply two arrays.
_REARRANGING = (
    "DimShuffle",
    "Reshape",
    "Subtensor",
    "SpecifyShape",
    "CumOp",
    "ViewOp",
    "Transpose",
)
_PRODUCTS = ("Dot", "Einsum", "matmul")


def parents(model: Any, outputs: Iterable[Tensor]) -> list[Tensor]:
    """The free variables that these graphs use directly, in the model's order."""
    reached = set(ancestors(list(outputs), blockers=model.free_RVs))
    return [rv for rv in model.free_RVs if rv in reached]


def group_level(model: Any, likelihood: Iterable[Tensor], standard: Iterable[str]) -> set[str]:
    """The names of the free variables that are drawn from a distribution that is itself learnt.

    ``standard`` names the vectors whose prior has centre 0 and scale 1.
    """
    seen_by_data = set(parents(model, likelihood))
    # A prior scaled by the data's own sd, as a conjugate one is, is still a prior.
    centred = {
        rv.name for rv in model.free_RVs if set(parents(model, rv.owner.inputs)) - seen_by_data
    }
    uses = defaultdict(list)
    for node in toposort([*model.basic_RVs, *model.potentials]):
        for variable in node.inputs:
            uses[variable].append(node)

    def always_scaled(variable: Tensor) -> bool:
        nodes = [node for node in uses[variable] if not is_shape(node.op)]
        return bool(nodes) and all(scales(node, variable) for node in nodes)

    def scales(node: Any, variable: Tensor) -> bool:
        if _is_product(node.op):
            return bool(parents(model, (v for v in node.inputs if v is not variable)))
        rearranges = any(name in type(node.op).__name__ for name in _REARRANGING)
        return rearranges and always_scaled(node.outputs[0])

    return centred | {name for name in standard if always_scaled(model[name])}


def is_shape(op: Any) -> bool:
    return isinstance(op, Shape | Shape_i)


def _is_product(op: Any) -> bool:
    if isinstance(op, Elemwise):
        return isinstance(op.scalar_op, Mul)
    return any(name in type(getattr(op, "core_op", op)).__name__ for name in _PRODUCTS)
