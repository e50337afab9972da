"""Rewrites that spare a density half its exponentials, as in a logistic regression."""

from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Constant
from pytensor.graph.rewriting.basic import node_rewriter, out2in
from pytensor.tensor.elemwise import Elemwise

from mcmc_models.compiler.graphs import Tensor


@node_rewriter([pt.switch])  # type: ignore[untyped-decorator]
def _choose_first(graph: Any, node: Any) -> list[Tensor] | None:
    """Both branches of a switch are computed, so a function common to them goes outside it."""
    condition, *branches = node.inputs
    # Branches that are broadcast against the condition cost less than it does.
    if all(each.type.broadcastable != node.out.type.broadcastable for each in branches):
        return None
    functions: list[Any] = []
    while all(len(graph.clients[each]) == 1 and each.owner for each in branches):
        first, second = (each.owner for each in branches)
        arguments = first.inputs + second.inputs
        is_shared = isinstance(first.op, Elemwise) and first.op == second.op and first.nout == 1
        if not is_shared or [each.dtype for each in arguments] != ["float64"] * 2:
            break
        functions.append(first.op)
        branches = arguments
    if not functions:
        return None
    result = pt.switch(condition, *branches)
    for function in reversed(functions):
        result = function(result)
    return [result]


@node_rewriter([pt.le])  # type: ignore[untyped-decorator]
def _sigmoid_is_a_probability(graph: Any, node: Any) -> list[Tensor] | None:
    value, limit = node.inputs
    is_one = isinstance(limit, Constant) and np.size(limit.data) == 1 and limit.data.item() == 1
    if is_one and value.owner and value.owner.op == pt.sigmoid:
        return [~pt.isnan(value.owner.inputs[0])]
    return None


SHORTCUTS = out2in(_choose_first, _sigmoid_is_a_probability)
