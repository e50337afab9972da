"""What a family needs to simulate data besides n: trials, exposures, covariates."""

from collections.abc import Mapping

import numpy as np

from conjugate import Family, InputError, checks
from conjugate.arrays import Array, Values
from conjugate.checks import call


def checked_design(prior: Family, values: Values, design: object) -> dict[str, Array]:
    """The design as arrays, once the family has simulated from it at ``values``."""
    if design is not None and not isinstance(design, Mapping):
        raise InputError(f"design must be a mapping such as {{'trials': 5}}, not {design!r:.60}")
    arrays = {name: checks.real(name, value) for name, value in (design or {}).items()}
    for name, value in arrays.items():
        if np.size(value) == 0:
            raise InputError(f"{name} is empty; the design needs at least one row")
    likelihood = prior.parts[0][1]
    try:
        call(likelihood.simulate, (values, 1, np.random.default_rng(0)), arrays)
    except InputError as error:
        raise InputError(f"design: {str(error).replace('values, n, rng', 'n')}") from None
    return arrays
