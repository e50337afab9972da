"""What replicates that run PyMC share."""

import threading

from conjugate import Family
from conjugate.arrays import Values
from mcmc_models.compiler.program import Target
from validation.fitters.bridge import target_for

#: PyTensor cannot compile in two threads at once.
COMPILING = threading.Lock()


def ready_target(prior: Family, data: Values) -> Target:
    """Our model of the prior, compiled."""
    with COMPILING:
        target = target_for(prior, data)
        target.program.constrainer(tuple(parameter.name for parameter in prior.parameters))
        _ = target.program.compiled
    return target


def error_text(error: Exception) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line:.200}"
