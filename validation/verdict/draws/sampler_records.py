"""What a sampler stores beside its draws: divergences, and the weights of importance sampling."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np

from conjugate import InputError
from conjugate.arrays import Array

#: As Stan, PyMC, NumPyro, BlackJAX, TensorFlow Probability and Turing name them.
_DIVERGENCES = r"(n_|is_)?divergent|diverging|has_divergence|numerical_error"
_WEIGHTS = r"\.?(log[_. ]?(importance_)?(weights?|wt)|(importance|sample)[_. ]weights?)|\.weight"
#: A model's own variable may have this name, but its draws would not add up to 1.
_PERHAPS_WEIGHTS = r"weights?|w"


def count_divergences(draws: Any) -> int | None:
    """None if the draws hold no readable record of them."""
    for _, flags in _records(draws, _DIVERGENCES):
        if np.isin(flags, (0, 1)).all():
            return int(flags.sum())
    return None


def refuse_weights(draws: Any, parameters: Collection[str] = ()) -> None:
    """Weighted draws follow the posterior only with their weights. No parameter is a weight."""
    for name, weights in _records(draws, f"{_WEIGHTS}|{_PERHAPS_WEIGHTS}"):
        if name in parameters or weights.size < 2 or (weights == weights.flat[0]).all():
            continue
        sums = (weights.sum(), weights.sum(axis=-1))
        normalised = (weights >= 0).all() and any(np.allclose(s, 1, atol=1e-3) for s in sums)
        if normalised or re.fullmatch(_WEIGHTS, name.removesuffix("__"), re.IGNORECASE):
            raise InputError(
                f"the draws are weighted by {name!r}, and only equally weighted draws can be "
                "judged. Resample them first, as resample_draws() does in R's posterior, or "
                "rename the variable if it is not a weight"
            )


def _records(draws: Any, pattern: str) -> Iterator[tuple[str, Array]]:
    """The variables so named that have one number a draw."""
    groups = [draws]
    if children := getattr(draws, "children", None):
        groups = [children[name] for name in ("sample_stats", "posterior") if name in children]
    for group in groups:
        variables = getattr(group, "data_vars", group)
        for name in variables if isinstance(variables, Mapping) else ():
            if not re.fullmatch(pattern, str(name).removesuffix("__"), re.IGNORECASE):
                continue
            try:
                values = np.asarray(variables[name], float)
            except (InputError, TypeError, ValueError):  # nobody asked for it
                continue
            if values.ndim in (1, 2):
                yield str(name), values
