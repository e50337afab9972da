"""What is ranked: the parameters, the joint log likelihood and the user's own quantities."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from conjugate import InputError
from conjugate.arrays import Array, Values
from conjugate.parameters import label
from mcmc_models.compiler.program import Target
from validation.calibration.signatures import argument_names
from validation.calibration.subject import Subject

LOG_LIKELIHOOD = "log likelihood"

type Functions = Mapping[str, Callable[..., Any]]


def arguments(functions: Functions, offered: Sequence[str] = ()) -> dict[str, list[str]]:
    if not isinstance(functions, Mapping):
        raise InputError(f"quantities must map names to functions, not {functions!r:.60}")
    return {k: argument_names(each, f"quantity {k}", offered) for k, each in functions.items()}


@dataclass(frozen=True, eq=False)
class Quantities:
    subject: Subject
    functions: Functions

    @cached_property
    def _entries(self) -> dict[str, tuple[list[str], Array]]:
        """The labels and flat positions of each parameter's distinct entries."""
        return {
            p.name: ([*p.entries], [np.ravel_multi_index(i, p.shape) for i in p.entries.values()])
            for p in self.subject.parameters
        }

    def evaluate(self, rows: Values, target: Target, data: Values) -> tuple[list[str], Array]:
        """The labels, and an array with a row for each of them and a column for each draw."""
        log_likelihood, derived = self.subject.score(rows, target, data)
        size, labels, columns = len(log_likelihood), [], []
        for name, (names, positions) in self._entries.items():
            labels += names
            columns.append(rows[name].reshape(size, -1)[:, positions])
        labels.append(LOG_LIKELIHOOD)
        columns.append(log_likelihood[:, None])
        for name in self.functions:
            values = self._apply(name, {**rows, **derived}, {**target.data, **data}, size)
            labels += [label(name, index) for index in np.ndindex(values.shape[1:])]
            columns.append(values.reshape(size, -1))
        return labels, np.concatenate(columns, axis=1).T.astype(float, order="C")

    def _apply(self, name: str, rows: Values, data: Values, size: int) -> Array:
        """One draw at a time, so that a function cannot reduce over the draws by mistake."""
        offered = [key for key in {**rows, **data} if not key.startswith("#")]
        wanted = argument_names(self.functions[name], f"quantity {name}", offered)
        if not rows.keys() & wanted or {*wanted} - {*rows, *data}:
            raise InputError(
                f"quantity {name} must take at least one of {', '.join(rows)}, and may take the "
                f"data; it takes {', '.join(wanted) or 'nothing'}"
            )
        fixed = {key: data[key] for key in wanted if key not in rows}
        moving, function = [key for key in wanted if key in rows], self.functions[name]
        return np.array(
            [function(**fixed, **{key: rows[key][i] for key in moving}) for i in range(size)], float
        )
