"""Optimise a density once, whole, and with its own copy of everything that it calls.

Numba turns each of a density's hundreds of callees into machine code, and optimises it again in
every caller. Here they stay as the IR that Numba wrote until the density itself is built.

Numba also shares callees by name across a process. A function compiled just now would call their
first copies, and the same function read from the cache its own. With fast-math the two round
differently, and one seed would give two chains.
"""

import re
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm  # type: ignore[import-untyped]
from llvmlite import ir
from numba import int64
from numba.core import cgutils
from numba.core.caching import Cache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.environment import lookup_environment
from numba.extending import intrinsic, register_jitable
from numba.np import arrayobj

from mcmc_models.compiler.code_cache import operations_folder, replaced

#: Numba names so each address that it writes into code. Nearly all are optimised away.
_ADDRESS, _STALE = "numba.dynamic.globals", "stale.address"
_ENVIRONMENT = re.compile(r"_ZN08NumbaEnv\w+")
_SHARES_WITH_PYTHON = re.compile(r"NRT_(adapt_|meminfo_\w*pyobject)")
_UNBUILT = "unbuilt"


class SelfContained(Compiler):  # type: ignore[misc]
    """For Numba's ``pipeline_class``."""

    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        library = _Whole(target.codegen(), "density")
        library.enable_object_caching()
        super().__init__(typing, target, library, *rest)

    def compile_extra(self, function: Any) -> Any:
        """Numba holds its lock throughout, so no other thread compiles with these settings."""
        codegen = self.state.targetctx.codegen()
        # Cached code is filed under this, so no other caller is handed an unbuilt library.
        machine = (*codegen.magic_tuple(), _UNBUILT)
        with (
            replaced(codegen, "_library_class", _Unbuilt),
            replaced(codegen, "magic_tuple", lambda: machine),
            replaced(arrayobj, "raise_with_shape_context", _raise_mismatch),
            replaced(Cache, "_load_overload", _if_ours(Cache._load_overload)),
            replaced(Cache, "_save_overload", _if_ours(Cache._save_overload)),
        ):
            return super().compile_extra(function)


def _if_ours(method: Any) -> Any:
    """Others may call a function that is cached elsewhere, and IR from a file cannot be built."""
    folder = operations_folder()
    return lambda cache, *rest: method(cache, *rest) if cache.cache_path == folder else None


@register_jitable  # type: ignore[untyped-decorator]
def _raise_mismatch(given: Any, wanted: Any) -> None:
    """Numba's own message shows the shapes, and the code that words it takes seconds to compile."""
    raise ValueError("cannot assign slice from input of different size")


class _Whole(JITCodeLibrary):  # type: ignore[misc]
    """Machine code for one function, which publishes no name but its own."""

    def finalize(self) -> None:
        module = self._final_module
        own = {function.name for function in _defined(module)}
        for source in _sources(self._linking_libraries):
            callee = llvm.parse_assembly(source)
            for function in _defined(callee):
                if function.linkage.name in ("external", "linkonce_odr"):
                    # Kept once, whether or not its caller has been linked yet.
                    function.linkage = "weak_odr"
            module.link_in(callee)
        for function in _defined(module):
            if function.name not in own:
                # Not "internal": the JIT would still publish the name, and other code would call
                # a copy whose arguments the optimiser has changed.
                function.linkage = "private"
        self._reload_init.update(*(callee._reload_init for callee in self._linking_libraries))
        self._linking_libraries: list[Any] = []
        super().finalize()
        if any(variable.name.startswith(_STALE) for variable in module.global_variables):
            raise RuntimeError("a cached operation reads an address in the process that built it")
        _store_environments(self)

    def _optimize_final_module(self) -> None:
        """Take references without locks, which can cost over a third of a ``scan``'s time.

        A call's arrays stay in its own thread, unless it shares them with Python.
        """
        super()._optimize_final_module()
        module = self._final_module
        if not any(_SHARES_WITH_PYTHON.match(function.name) for function in module.functions):
            _, builder = self._codegen._module_pass_manager()
            passes = llvm.create_new_module_pass_manager()
            passes.add_lower_atomic_pass()
            passes.run(module, builder)


class _Unbuilt(JITCodeLibrary):  # type: ignore[misc]
    """A callee. It turns into an ordinary library if Python calls it, or other code links to it."""

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self._modules: list[ir.Module] = []

    def add_ir_module(self, module: ir.Module) -> None:
        self._modules.append(module)

    def finalize(self) -> None:
        self._finalized = True
        own = [cgutils.normalize_ir_text(str(module)) for module in self._modules]
        self.sources = dict.fromkeys(own) | _sources(self._linking_libraries)
        self._reload_init.update(*(callee._reload_init for callee in self._linking_libraries))

    def _built(self) -> Any:
        self._ensure_finalized()
        self.__class__, self._finalized = JITCodeLibrary, False
        for module in self._modules:
            self.add_ir_module(module)
        self.finalize()
        _store_environments(self)
        return self

    def get_pointer_to_function(self, name: str) -> Any:
        defined = any(name in module.globals for module in self._modules)
        return self._built().get_pointer_to_function(name) if defined else 0

    def _get_module_for_linking(self) -> Any:
        return self._built()._get_module_for_linking()

    @property
    def codegen(self) -> Any:
        """Numba asks for it only to store an environment, which has no address yet."""
        return SimpleNamespace(set_env=lambda name, environment: None)

    def serialize_using_object_code(self) -> tuple[str, str, Any]:
        self._ensure_finalized()
        sources = [source.replace(_ADDRESS, _STALE) for source in self.sources]
        # Code that calls back into Python needs these, and unpickling makes them known again.
        found = map(lookup_environment, set(_ENVIRONMENT.findall("".join(sources))))
        return self.name, _UNBUILT, (sources, [each for each in found if each and each.can_cache()])

    @classmethod
    def _unserialize(cls, codegen: Any, state: tuple[str, str, Any]) -> Any:
        name, kind, contents = state
        if kind != _UNBUILT:
            with replaced(codegen, "_library_class", JITCodeLibrary):
                return codegen.unserialize_library(state)
        library = cls(codegen, name)
        sources, library._environments = contents
        library.sources, library._finalized = dict.fromkeys(sources), True
        return library


def _defined(module: Any) -> list[Any]:
    return [function for function in module.functions if not function.is_declaration]


def _sources(libraries: list[Any]) -> dict[str, None]:
    """The IR of these libraries and of all that they call, each once and in a fixed order."""
    found: dict[str, None] = {}
    for library in libraries:
        if not hasattr(library, "sources"):
            library.sources = {str(library._get_module_for_linking()): None}
        found |= library.sources
    return found


def _store_environments(library: Any) -> None:
    for variable in library._final_module.global_variables:
        if (environment := lookup_environment(variable.name)) is not None:
            library.codegen.set_env(variable.name, environment)


@intrinsic  # type: ignore[untyped-decorator]
def call_or_fail(typing: Any, function: Any, arguments: Any) -> Any:
    """In Numba, ``function(*arguments)``. If that raises, the caller returns 1, or -1 for Ctrl-C.

    Numba's ``try`` misses an error from Python, as of an Op's ``perform``, and carries on.
    """
    called = function.get_call_type(typing, tuple(arguments), {})

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callee = function.dispatcher.overloads[called.args]
        context.add_linking_libs([callee.library])
        status, result = context.call_internal_no_propagate(
            builder, callee.fndesc, called, cgutils.unpack_tuple(builder, values[1])
        )
        with builder.if_then(status.is_python_exc, likely=False):
            python = context.get_python_api(builder)
            lock = python.gil_ensure()
            interrupt = python.get_c_object("PyExc_KeyboardInterrupt")
            interrupted = builder.icmp_unsigned("==", python.err_occurred(), interrupt)
            python.err_clear()
            python.gil_release(lock)
            with builder.if_then(interrupted):
                context.call_conv.return_value(builder, context.get_constant(int64, -1))
        with builder.if_then(status.is_error, likely=False):
            context.call_conv.return_value(builder, context.get_constant(int64, 1))
        return result

    return called.return_type(function, arguments), generate


@intrinsic  # type: ignore[untyped-decorator]
def call_at(
    typing: Any, address: Any, size: Any, point: Any, gradient: Any, value: Any, table: Any
) -> Any:
    """In Numba, call the density at this address, so that one loop serves every model."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(64), [ir.IntType(64)] * 5)
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])

    return int64(*[int64] * 6), generate


@intrinsic  # type: ignore[untyped-decorator]
def number_at(typing: Any, address: Any, kind: Any) -> Any:
    """In Numba, the number of this NumPy type at this address."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.bitcast(arguments[0], context.get_data_type(kind.dtype).as_pointer())
        return context.unpack_value(builder, kind.dtype, pointer)

    return kind.dtype(address, kind), generate
