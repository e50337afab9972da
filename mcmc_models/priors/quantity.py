"""The variables of a model by their entries' labels, such as ``b[wrist]``."""

from dataclasses import dataclass

import numpy as np

from mcmc_models.compiler.graphs import Array
from mcmc_models.compiler.program import Target

# Deterministics of the data's size would take gigabytes at all the draws at once.
_ROWS_AT_ONCE = 500


@dataclass(frozen=True)
class Quantity:
    """One entry of a free variable or of a deterministic."""

    label: str
    variable: str
    #: In C order.
    index: int

    def at(self, target: Target, points: Array) -> Array:
        """Its value at unconstrained points with any leading axes."""
        rows = points.reshape(-1, points.shape[-1])
        values = []
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            block = rows[first : first + _ROWS_AT_ONCE]
            whole = target.constrain(block, [self.variable])[self.variable]
            values.append(whole.reshape(len(block), -1)[:, self.index].astype(float))
        return np.concatenate(values).reshape(points.shape[:-1])


def quantities(target: Target) -> dict[str, Quantity]:
    """Every entry of every free variable and deterministic, by label."""
    model = target.program.model
    names = [variable.name for variable in (*model.free_RVs, *model.deterministics)]
    return {
        label: Quantity(label, name, index)
        for name, labels in target.labels(names).items()
        for index, label in enumerate(labels)
    }
