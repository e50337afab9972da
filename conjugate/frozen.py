"""A frozen value of named arrays, which prints as its constructor call."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from conjugate.arrays import Shape
from conjugate.errors import InputError


class Frozen:
    """Named arrays that cannot be changed, and that compare and print by value."""

    #: The constructor's arguments as they are printed, each with its number of event axes.
    hyperparameter_axes: ClassVar[Mapping[str, int]]

    def _set(self, **fields: Any) -> None:
        vars(self).update(fields)
        if np.ndarray in map(type, fields.values()):
            try:
                _ = self.batch_shape
            except ValueError:
                shapes = ", ".join(f"{k} {np.shape(v)}" for k, v in self.hyperparameters.items())
                raise InputError(f"the shapes of the arguments do not line up: {shapes}") from None

    @classmethod
    def _unchecked(cls, **fields: Any) -> Self:
        new = cls.__new__(cls)
        vars(new).update(fields)
        return new

    def _with(self, **fields: Any) -> Self:
        return self._unchecked(**vars(self) | fields)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is frozen; build a new one to change {name}")

    @property
    def hyperparameters(self) -> dict[str, Any]:
        """The constructor's arguments, by name."""
        return {name: getattr(self, name) for name in self.hyperparameter_axes}

    @property
    def batch_shape(self) -> Shape:
        """The shape of the batch of priors that this holds; ``()`` for a single one."""
        shapes = []
        for name, axes in self.hyperparameter_axes.items():
            if (value := getattr(self, name)).ndim > axes:
                shapes.append(value.shape[: value.ndim - axes])
        return np.broadcast_shapes(*shapes) if shapes else ()

    def __repr__(self) -> str:
        """The constructor call, with every digit, so that it can be pasted back."""
        shown = (f"{name}={_literal(value)}" for name, value in self.hyperparameters.items())
        return f"{type(self).__name__}({', '.join(shown)})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Frozen) or type(other) is not type(self):
            return NotImplemented
        pairs = zip(self.hyperparameters.values(), other.hyperparameters.values(), strict=True)
        return all(np.array_equal(mine, theirs) for mine, theirs in pairs)

    def __hash__(self) -> int:
        return hash((type(self), self.batch_shape))


def _literal(value: Any) -> str:
    if isinstance(value, tuple):
        return repr(list(value))
    if np.size(value) > 10_000:
        return f"<array of shape {np.shape(value)}>"
    return repr(np.asarray(value).tolist())
