"""Our model of a prior, ready for threads to share."""

from conjugate import Family
from conjugate.arrays import Values
from mcmc_models.compiler.graphs import COMPILING
from mcmc_models.compiler.program import Target
from validation.fitters.bridge import target_for


def ready_target(prior: Family, data: Values) -> Target:
    """Our model of the prior, compiled."""
    with COMPILING:
        target = target_for(prior, data)
        target.program.constrainer(tuple(parameter.name for parameter in prior.parameters))
        _ = target.program.compiled
    return target
