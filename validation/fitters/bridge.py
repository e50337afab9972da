"""Hand a prior to the PyMC side as plain numbers. Nothing derived from the data crosses."""

from conjugate import Family, Mixture
from conjugate.arrays import Values
from mcmc_models.compiler.program import Target
from mcmc_models.families import assembly
from validation.core.family_files import FILES


def as_numbers(prior: Family) -> assembly.Prior:
    if not isinstance(prior, Mixture):
        return assembly.Prior(FILES[type(prior)], (prior.hyperparameters,), None, prior.proper)
    parts = tuple(part.hyperparameters for part in prior.components)
    return assembly.Prior(FILES[type(prior.components[0])], parts, prior.weights, prior.proper)


def target_for(prior: Family, data: Values) -> Target:
    """Our PyMC model of this prior, with data from ``prior.observe``."""
    return assembly.target(as_numbers(prior), data)
