"""From draws as a user has them back to the sampler's unconstrained coordinates."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.traversal import ancestors

from mcmc_models.compiler.graphs import Array, NumpyFunction, Tensor, as_plain, over_values
from mcmc_models.errors import ModelError

#: A draw that a transform moves by more than this part of its size is outside the support.
#: Files keep as few as four digits, so a simplex need not sum to exactly 1.
_ROUNDING = 2e-3


class Inverse:
    def __init__(self, model: pm.Model, data: Mapping[str, Tensor]) -> None:
        self._model = model
        self._data = data
        self._function = cache(self._build_function)
        self._forward = cache(self._build_forward)

    def needed(self, available: Collection[str]) -> list[str]:
        """Those of the available variables from which the free ones follow."""
        free = [rv.name for rv in self._model.free_RVs if rv.name in available]
        return free + list(self._substitutes(available).values())

    def _substitutes(self, available: Collection[str]) -> dict[str, str]:
        """For each free variable that is missing, a deterministic of it and of known ones alone."""
        model = self._model
        missing = [rv for rv in model.free_RVs if rv.name not in available]
        candidates = [each for each in model.deterministics if each.name in available]
        found: dict[str, str] = {}
        # A deterministic comes after those that it is made from, so one pass is enough.
        for candidate in candidates:
            parts = set(ancestors([candidate], blockers=model.free_RVs))
            unknown = [rv for rv in missing if rv in parts and rv.name not in found]
            if len(unknown) == 1 and unknown[0].ndim == candidate.ndim:
                found[unknown[0].name] = candidate.name
        lacking = [rv.name for rv in missing if rv.name not in found]
        if lacking:
            raise _lacking(model, lacking)
        return found

    def points(
        self,
        draws: Mapping[str, Array],
        shapes: Mapping[str, tuple[int, ...]],
        data: Mapping[str, Array],
    ) -> Array:
        """``shapes`` is that of one draw of each needed variable."""
        leading = _leading_shape(draws, shapes)
        rows = {
            name: np.asarray(draws[name], self._model[name].dtype).reshape(-1, *shape)
            for name, shape in shapes.items()
        }
        for name, substitute in self._substitutes(shapes).items():
            rows[name] = self._solve(name, substitute, rows, data)
        names = tuple(rv.name for rv in self._model.free_RVs)
        return np.concatenate(self.forward(names, rows, data), axis=1).reshape(*leading, -1)

    def forward(
        self, names: tuple[str, ...], rows: Mapping[str, Array], data: Mapping[str, Array]
    ) -> list[Array]:
        """Each variable's coordinates, with a row for each draw that is nan if it is outside."""
        given = tuple(rv.name for rv in self._model.free_RVs if rv.name in rows)
        results = self._forward(names, given)(data, *(rows[name] for name in given))
        coordinates = []
        for name, moved, back in zip(names, results[::2], results[1::2], strict=True):
            count = len(moved)
            moved = moved.reshape(count, -1).astype(float)
            value, back = rows[name].reshape(count, -1), back.reshape(count, -1)
            size = abs(value).max(1, keepdims=True, initial=0)
            with np.errstate(invalid="ignore"):
                outside = (abs(back - value) > _ROUNDING * size + 1e-12).any(1)
            moved[outside | np.isnan(moved).any(1)] = np.nan
            coordinates.append(moved)
        return coordinates

    def _build_forward(self, names: Sequence[str], given: Sequence[str]) -> NumpyFunction:
        outputs = []
        for name in names:
            rv = self._model[name]
            transform = self._model.rvs_to_transforms[rv]
            if transform is None:
                outputs += [rv, rv]
            else:
                moved = transform.forward(rv, *rv.owner.inputs)
                outputs += [moved, transform.backward(moved, *rv.owner.inputs)]
        return over_values(self._model, given, self._data, outputs)

    def _build_function(self, name: str, given: tuple[str, ...]) -> NumpyFunction:
        return over_values(self._model, given, self._data, [self._model[name]])

    def _solve(
        self, name: str, substitute: str, rows: Mapping[str, Array], data: Mapping[str, Array]
    ) -> Array:
        """The substitute must be ``shift + scale * variable``, entry by entry."""
        known = tuple(rv.name for rv in self._model.free_RVs if rv.name in rows)
        function, wanted = self._function(substitute, (name, *known)), rows[substitute]

        def at(value: Array) -> Array:
            return function(data, value, *(rows[each] for each in known))[0]

        shape = as_plain(self._model[name]).shape
        (shape,) = NumpyFunction([], self._data, [pt.as_tensor(shape, dtype="int64")])(data)
        if tuple(shape) != wanted.shape[1:]:
            raise _lacking(self._model, [name])
        with np.errstate(all="ignore"):
            shift = at(np.zeros_like(wanted))
            solved: Array = (wanted - shift) / (at(np.ones_like(wanted)) - shift)
            missed = abs(at(solved) - wanted) > 1e-8 * (abs(wanted) + abs(shift))
        if missed.any():
            raise _lacking(self._model, [name])
        return solved


def _lacking(model: pm.Model, names: Sequence[str]) -> ModelError:
    """Bambi's own variables are named as it reports them."""
    shown = []
    for name in names:
        is_reported = getattr(model[name].tag, "reported", True)
        shown.append(name if is_reported else name.rpartition("_")[0])
    return ModelError(f"the draws lack {', '.join(shown)}, which the model's density needs")


def _leading_shape(
    draws: Mapping[str, Array], shapes: Mapping[str, tuple[int, ...]]
) -> tuple[int, ...]:
    first = next(iter(shapes))
    leading = np.shape(draws[first])[: np.ndim(draws[first]) - len(shapes[first])]
    for name, shape in shapes.items():
        if np.shape(draws[name]) != leading + shape:
            raise ModelError(
                f"the draws of {name} have shape {np.shape(draws[name])}, where "
                f"{leading + shape} would fit the model"
            )
    return tuple(leading)
