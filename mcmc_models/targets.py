"""The target of a user's model, compiled once for as long as the model stays as it is."""

import operator
from collections import deque
from typing import Any

import numpy as np
import pymc as pm
from scipy import sparse

from mcmc_models.compiler.program import Program, Target
from mcmc_models.intake import as_pymc

#: The last few models, each with its parts at the time and its target.
_RECENT: deque[tuple[list[object], Target]] = deque(maxlen=4)


def target_of(model: Any) -> Target:
    """For a PyMC or a Bambi model with its present data. It has been shown to be evaluable."""
    source = model.backend.model if getattr(model, "built", False) else model
    parts = _parts(source) if isinstance(source, pm.Model) else [object()]
    for earlier, target in list(_RECENT):
        same = len(parts) == len(earlier) and all(map(operator.is_, parts, earlier))
        if same and _has_present_data(target):
            return target
    target = Program(as_pymc(model)).bind()
    target.require_evaluable()
    _RECENT.append((parts, target))
    return target


def _parts(model: pm.Model) -> list[object]:
    return [
        model,
        model.check_bounds,
        *model.named_vars.values(),
        *model.coords.values(),
        *model.rvs_to_values.values(),
        *model.rvs_to_transforms.values(),
        *model.rvs_to_initial_values.values(),
    ]


def _has_present_data(target: Target) -> bool:
    for name, variable in target.program.data.items():
        present = variable.get_value(borrow=True)
        if sparse.issparse(present) or not np.array_equal(present, target.data[name]):
            return False
    return True
