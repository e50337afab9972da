"""Make a compiled function use its own copy of everything that it calls.

Numba shares callees by name across a process. A function compiled just now would call their first
copies, and the same function read from the cache its own, optimised once more. With fast-math the
two round differently, and one seed would give two chains.
"""

from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import int64
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import intrinsic


class _PrivateCallees(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                # Not "internal": the JIT would still publish the name, and other code would call
                # a copy whose arguments the optimiser has changed.
                function.linkage = "private"
        super()._optimize_final_module()


class SelfContained(Compiler):  # type: ignore[misc]
    """For Numba's ``pipeline_class``."""

    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        library = _PrivateCallees(target.codegen(), "density")
        library.enable_object_caching()
        super().__init__(typing, target, library, *rest)


@intrinsic  # type: ignore[untyped-decorator]
def call_at(
    typing: Any, address: Any, size: Any, point: Any, gradient: Any, value: Any, table: Any
) -> Any:
    """In Numba, call the density at this address, so that one loop serves every model."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(64), [ir.IntType(64)] * 5)
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])

    return int64(*[int64] * 6), generate
