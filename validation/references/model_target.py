"""A user's model as a density over continuous parameters, or an error that says why not."""

from typing import Any

import numpy as np

from conjugate import InputError
from mcmc_models.compiler.generative import discrete
from mcmc_models.compiler.program import Target
from mcmc_models.pruning import pruned
from mcmc_models.targets import target_of
from validation.fitters.model_errors import model_errors


def continuous_target(model: Any) -> Target:
    """A discrete variable that only predicts is left out. Any other is refused."""
    with model_errors():
        target = target_of(model)
        if discrete(target.program.model):
            target = target_of(pruned(target.program.model))
        if names := discrete(target.program.model):
            raise InputError(
                f"{', '.join(names)} is discrete, and only a posterior over continuous parameters "
                "can be integrated or scored. Sum it out, as pm.Mixture does"
            )
        if not np.isfinite(target.log_density(target.start[None])[0]):
            target.require_finite()
    return target
