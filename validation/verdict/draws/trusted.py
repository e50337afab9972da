"""Take draws that the user trusts as the reference."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
from scipy import special, stats

from conjugate import InputError
from conjugate.arrays import Values
from conjugate.parameters import REAL, Parameter
from validation.references.from_points import trusted_reference
from validation.references.support import not_finite
from validation.references.tabulated import Tabulated
from validation.verdict.draws import inputs
from validation.verdict.draws.mixing import autocorrelation_time


def read_trusted(trusted: Any) -> tuple[Tabulated, inputs.Axes]:
    """The reference, and the coordinates that other draws must be brought into the order of."""
    found = inputs.variables_of(trusted, "the trusted draws")
    names = [str(name) for name in found if not str(name).endswith("__")]
    if not names:
        raise InputError("the trusted draws hold no variable")
    axes = {name: inputs.axes_of(found[name]) for name in names}
    shapes = {name: inputs.as_array(name, found[name]).shape[2:] for name in names}
    draws = inputs.read(trusted, [Parameter(name, REAL, shapes[name]) for name in names], None)
    if finding := not_finite(draws):
        raise InputError(f"the trusted draws of {finding.label} are not all finite")
    labels = {name: _labels(name, shapes[name], axes[name]) for name in names}
    return trusted_reference(draws, labels, longest_time(draws)), axes


def longest_time(draws: Values) -> float:
    """Of the ranks' normal scores, and of their sizes. What never varies is left out."""
    longest = 1.0
    for values in draws.values():
        chains, length = values.shape[:2]
        flat = values.reshape(chains * length, -1).T
        flat = flat[np.ptp(flat, axis=1) > 0]
        if len(flat) and length > 1:
            z = special.ndtri(stats.rankdata(flat, axis=1) / (chains * length + 1))
            z = z.reshape(-1, chains, length)
            longest = max(longest, autocorrelation_time(np.stack([z, abs(z)])).mean(-1).max())
    return float(longest)


def _labels(name: str, shape: tuple[int, ...], axes: Mapping[str, Any]) -> list[str]:
    ticks = [[str(tick) for tick in each] for each in axes.values()]
    if tuple(len(set(each)) for each in ticks) != shape:
        ticks = [[str(position) for position in range(length)] for length in shape]
    return [f"{name}[{', '.join(index)}]" if index else name for index in product(*ticks)]
