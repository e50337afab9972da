"""Make a reference of a numerical posterior, or of draws that are trusted."""

from collections.abc import Mapping, Sequence

import numpy as np

from conjugate import InputError
from conjugate.arrays import Array, Values
from conjugate.parameters import REAL, Parameter
from validation.core.findings import Finding
from validation.core.reference import Basis
from validation.references.numerical import NumericalPosterior
from validation.references.support import not_finite, outside_model
from validation.references.tabulated import Tabulated
from validation.references.weighted import Weighted

_MOST_GROUPS, _TIMES_IN_A_GROUP = 32, 20
_FEWEST_EFFECTIVE = 400


def numerical_reference(
    posterior: NumericalPosterior, names: Sequence[str], free: Sequence[str], tolerance: float
) -> Tabulated:
    """Over the variables ``names``. Those in ``free`` are scored jointly too."""
    target, points = posterior.target, posterior.weighing.points
    assert points is not None
    # A first part of each scramble is enough where the points are far finer than the tolerance.
    length = points.weights.shape[1]
    while (
        length > 4096 and points.effective * length / points.weights.shape[1] > 1600 / tolerance**2
    ):
        length //= 2
    weights = points.weights[:, :length] / points.weights[:, :length].sum()
    entries = points.entries(names, length)
    marginals = {label: Weighted(values, weights) for label, values in entries.items()}
    labels = target.labels(names)

    def outside_support(draws: Values) -> Finding | None:
        if finding := not_finite(draws):
            return finding
        try:
            at = target.unconstrain(draws)
        except ValueError:
            # These variables do not give the model's point in a way that can be solved for.
            return None
        return outside_model(target, draws, at, target.log_density(at.reshape(-1, at.shape[-1])))

    worth = 1 / (weights**2).sum()
    with np.errstate(all="ignore"):
        error = max(each.relative_error() for each in marginals.values())
    caveat = Finding("numerical reference", None, error)
    return Tabulated(
        Basis("numerical reference", caveat, error),
        [Parameter(name, REAL, shape) for name, shape in target.shapes(names).items()],
        labels,
        marginals,
        [label for name in free for label in labels[name]],
        worth,
        outside_support,
    )


def trusted_reference(draws: Values, labels: Mapping[str, Sequence[str]], time: float) -> Tabulated:
    """``time`` is the longest autocorrelation time among the draws."""
    chains, length = next(iter(draws.values())).shape[:2]
    worth = chains * length / time
    if not worth >= _FEWEST_EFFECTIVE:
        raise InputError(
            f"the trusted draws are worth about {worth:.0f} independent ones, and a reference "
            f"needs {_FEWEST_EFFECTIVE}"
        )
    # Stretches far longer than a chain's memory stand in for independent groups.
    each = max(min(-(-_MOST_GROUPS // chains), int(length / (_TIMES_IN_A_GROUP * time))), 1)
    shape = (chains * each, length // each)
    weights = np.full(shape, 1 / np.prod(shape))
    marginals = {}
    for name, values in draws.items():
        grouped: Array = values[:, : each * shape[1]].reshape(*shape, -1)
        for index, label in enumerate(labels[name]):
            marginals[label] = Weighted(np.ascontiguousarray(grouped[..., index]), weights)
    with np.errstate(all="ignore"):
        error = max(marginal.relative_error() for marginal in marginals.values())
    caveat = Finding("trusted draws", None, error, {"draws": chains * length})
    return Tabulated(
        Basis("trusted draws", caveat, error),
        [Parameter(name, REAL, values.shape[2:]) for name, values in draws.items()],
        labels,
        marginals,
        list(marginals),
        worth,
        not_finite,
    )
