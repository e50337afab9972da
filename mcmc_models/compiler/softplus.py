"""log(1 + exp(x)) without the C library's slow ``log1p``, which is half of a logistic density."""

from typing import Any

import numpy as np
from pytensor.graph.rewriting.basic import in2out, node_rewriter
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_and_cache_key
from pytensor.scalar import Softplus, upgrade_to_float
from pytensor.tensor import softplus
from pytensor.tensor.elemwise import Elemwise

from mcmc_models.compiler.graphs import Tensor


class _QuickSoftplus(Softplus):  # type: ignore[misc]
    output_types_preference = staticmethod(upgrade_to_float)


def _softplus(x: float) -> Any:
    small = np.exp(-np.abs(x))
    rounded = 1 + small
    # The last term puts back what the rounding lost. Fast-math would cancel it.
    return np.maximum(x, 0) + (np.log(rounded) + (small - (rounded - 1)) / rounded)


@register_funcify_and_cache_key(_QuickSoftplus)  # type: ignore[untyped-decorator]
def _for_numba(op: _QuickSoftplus, **_: Any) -> tuple[Any, str]:
    return numba_njit(_softplus, fastmath=False, error_model="numpy"), "quick softplus"


@node_rewriter([softplus])  # type: ignore[untyped-decorator]
def _use_quick_softplus(graph: Any, node: Any) -> list[Tensor] | None:
    (x,) = node.inputs
    if x.dtype != "float64" or type(node.op.scalar_op) is not Softplus:
        return None
    return [Elemwise(_QuickSoftplus())(x)]


QUICK_SOFTPLUS = in2out(_use_quick_softplus)
