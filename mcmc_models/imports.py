"""Import a library, and keep what it does on the way out of the user's process."""

import os
import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any


def import_quietly(name: str) -> Any:
    """joblib sets an environment variable, and ArviZ leaves JAX to load at the first touch.

    SciPy, pickle and inspect all touch what they find in ``sys.modules``, and loading JAX moves
    NumPy's global generator. So ArviZ keeps its stand-in, but nobody else will come across it.
    """
    variables = set(os.environ)
    module = import_module(name)
    for variable in set(os.environ) - variables:
        del os.environ[variable]
    for lazy in ("jax", "numpyro"):
        if type(sys.modules.get(lazy)).__name__ == "_LazyModule":
            stand_in = sys.modules.pop(lazy)
            stand_in.__class__ = ModuleType
            vars(stand_in)["__getattr__"] = partial(_attribute, lazy)
    return module


def _attribute(module: str, name: str) -> Any:
    return getattr(import_module(module), name)
