"""Hand a prior to the PyMC side as plain numbers. Nothing derived from the data crosses."""

from conjugate import Family, Mixture
from conjugate.arrays import Values
from mcmc_models.compiler.program import Target
from mcmc_models.families import assembly


def as_numbers(prior: Family) -> assembly.Prior:
    parts, weights = (
        (prior.components, prior.weights) if isinstance(prior, Mixture) else ((prior,), None)
    )
    family = type(parts[0]).__module__.rpartition(".")[2]
    return assembly.Prior(
        family, tuple(part.hyperparameters for part in parts), weights, prior.proper
    )


def target_for(prior: Family, data: Values) -> Target:
    """Our PyMC model of this prior, with data from ``prior.observe``."""
    return assembly.target(as_numbers(prior), data)
