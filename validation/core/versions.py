"""The versions that a result's numbers depend on."""

import platform
import sys
from importlib.metadata import version

_SAMPLING = ("pymc", "pytensor", "nutpie", "numba", "arviz-stats")


def versions(*, sampled: bool = False) -> dict[str, str]:
    """The sampling packages count if they are loaded, or if worker processes ``sampled``."""
    names = ["conjucheck", "numpy", "scipy"]
    names += [name for name in _SAMPLING if sampled or name.replace("-", "_") in sys.modules]
    return {"python": platform.python_version()} | {name: version(name) for name in names}
