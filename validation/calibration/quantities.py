"""What is ranked: the variables, a statistic of the data, and the user's own quantities."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from conjugate import InputError
from conjugate.arrays import Array, Values
from conjugate.parameters import label
from validation.calibration.signatures import argument_names
from validation.calibration.subject import Subject

type Functions = Mapping[str, Callable[..., Any]]

#: Trouble is looked for along this many entries of the parameters, the smallest first.
_LANDMARKS = 50


class Entry(NamedTuple):
    variable: str
    label: str
    #: The label with positions in place of coordinates.
    numbered: str


def arguments(functions: Functions, offered: Sequence[str] = ()) -> dict[str, list[str]]:
    if not isinstance(functions, Mapping):
        raise InputError(f"quantities must map names to functions, not {functions!r:.60}")
    return {k: argument_names(each, f"quantity {k}", offered) for k, each in functions.items()}


class Quantities:
    def __init__(self, subject: Subject, functions: Functions) -> None:
        arguments(functions)
        self.subject, self.functions = subject, functions
        entries = {name: subject.entries(name) for name in {*subject.ranked, *subject.shapes}}
        self._positions = {name: list(entries[name].values()) for name in entries}
        self._entries = [
            Entry(name, *labels)
            for name in subject.ranked
            for labels in zip(entries[name], subject.numbered(name), strict=True)
        ]
        smallest_first = sorted(subject.shapes, key=lambda name: math.prod(subject.shapes[name]))
        self._marked = smallest_first[:_LANDMARKS]
        self.landmarks = [each for name in self._marked for each in entries[name]][:_LANDMARKS]

    def at_landmarks(self, rows: Values) -> Array:
        return self._columns(rows, self._marked)[:, :_LANDMARKS]

    def _columns(self, rows: Values, names: Sequence[str]) -> Array:
        flat = (rows[k].reshape(len(rows[k]), -1)[:, self._positions[k]] for k in names)
        return np.concatenate(list(flat), axis=1, dtype=float)

    def evaluate(self, rows: Values, data: Values) -> tuple[list[Entry], Array]:
        """The entries, and an array with a row for each of them and a column for each draw."""
        statistics, derived = self.subject.score(rows, data)
        rows = {**rows, **derived}
        entries = self._entries + [Entry(name, name, name) for name in statistics]
        columns = [self._columns(rows, self.subject.ranked), *statistics.values()]
        whole = self.subject.whole(data) if self.functions else {}
        for name in self.functions:
            values = self._apply(name, rows, whole)
            labels = [label(name, index) for index in np.ndindex(values.shape[1:])]
            entries += [Entry(name, each, each) for each in labels]
            columns.append(values.reshape(len(values), -1))
        return entries, np.column_stack(columns).T.astype(float, order="C")

    def _apply(self, name: str, rows: Values, data: Values) -> Array:
        """One draw at a time, so that a function cannot reduce over the draws by mistake."""
        function = self.functions[name]
        wanted = argument_names(function, f"quantity {name}", {**rows, **data})
        if not rows.keys() & wanted or {*wanted} - {*rows, *data}:
            raise InputError(
                f"quantity {name} must take at least one of {', '.join(rows)}, and may take the "
                f"data; it takes {', '.join(wanted) or 'nothing'}"
            )
        fixed = {key: data[key] for key in wanted if key not in rows}
        moving = [key for key in wanted if key in rows]
        draws = zip(*(rows[key] for key in moving), strict=True)
        return np.array(
            [function(**fixed, **dict(zip(moving, d, strict=True))) for d in draws], float
        )
