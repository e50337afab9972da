"""From draws as a user has them back to the sampler's unconstrained coordinates."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache

import numpy as np
import pymc as pm

from mcmc_models.compiler.forward import parents
from mcmc_models.compiler.graphs import Array, NumpyFunction, Tensor, over_values
from mcmc_models.errors import ModelError

#: A draw that a transform moves by more than this part of its size is outside the support.
#: Files keep as few as four digits, so a simplex need not sum to exactly 1.
_ROUNDING = 2e-3
#: A deterministic must shift and scale its variable at all these sizes, of either sign.
_SIZES = np.geomspace(0.01, 1e6, 9)

type _Arrays = Mapping[str, Array]


class Inverse:
    def __init__(
        self,
        model: pm.Model,
        data: Mapping[str, Tensor],
        typical: Callable[[int], tuple[_Arrays, _Arrays]],
    ) -> None:
        """``typical`` gives the model's data, and so many rows of its free variables."""
        self._model = model
        self._data = data
        self._typical = cache(typical)
        self._fixes = cache(self._shifts_and_scales)
        self._function = cache(self._build_function)
        self._forward = cache(self._build_forward)

    def needed(self, available: Collection[str]) -> list[str]:
        """Those of the available variables from which the free ones follow."""
        free = [rv.name for rv in self._model.free_RVs if rv.name in available]
        return free + list(self._substitutes(available).values())

    def _substitutes(self, available: Collection[str]) -> dict[str, str]:
        """For each free variable that is missing, a deterministic that fixes it, given the rest."""
        model = self._model
        missing = [rv.name for rv in model.free_RVs if rv.name not in available]
        candidates = [each.name for each in model.deterministics if each.name in available]
        found: dict[str, str] = {}
        # A deterministic comes after those that it is made from, so one pass is enough.
        for candidate in candidates:
            made_from = parents(model, model[candidate])
            unknown = [name for name in made_from if name in missing and name not in found]
            if len(unknown) == 1 and self._fixes(candidate, unknown[0]):
                found[unknown[0]] = candidate
        lacking = [name for name in missing if name not in found]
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

    def _build_function(self, name: str) -> Callable[[_Arrays, _Arrays], Array]:
        given = parents(self._model, self._model[name])
        function = over_values(self._model, given, self._data, [self._model[name]])
        return lambda data, rows: function(data, *(rows[each] for each in given))[0]

    def _line(self, substitute: str, name: str, rows: _Arrays, data: _Arrays) -> list[Array]:
        """The shift and scale, if the substitute is ``shift + scale * variable`` entry by entry."""
        shift, at_one = (
            self._function(substitute)(data, {**rows, name: np.full_like(rows[name], value)})
            for value in (0, 1)
        )
        return [shift, at_one - shift]

    @np.errstate(all="ignore")
    def _shifts_and_scales(self, substitute: str, name: str) -> bool:
        """That some value gives the draws is not enough: abs(z) is also what abs(z) gives."""
        data, rows = self._typical(2 * len(_SIZES))
        values = np.random.default_rng(0).normal(size=(*rows[name].shape[1:], len(_SIZES))) * _SIZES
        values = np.moveaxis(np.concatenate([values, -values], axis=-1), -1, 0)
        rows = {**rows, name: values.astype(rows[name].dtype)}
        try:
            found = self._function(substitute)(data, rows)
        except (ValueError, ArithmeticError, IndexError):
            return False
        if found.shape != values.shape or found.dtype == bool:
            return False
        shift, scale = self._line(substitute, name, rows, data)
        gap = abs(found - shift - scale * rows[name])
        on_line = gap <= 1e-8 * (abs(scale * values) + 1e-5 * abs(shift) * (1 + abs(values)))
        usable = np.isfinite(scale) & (scale != 0)
        return bool(usable.any(0).all() and on_line[np.isfinite(scale)].all())

    @np.errstate(all="ignore")
    def _solve(self, name: str, substitute: str, rows: _Arrays, data: _Arrays) -> Array:
        wanted = rows[substitute]
        shift, scale = self._line(substitute, name, {**rows, name: wanted}, data)
        # A scale that is lost in rounding leaves the variable beyond what floats can tell.
        solved: Array = np.where(scale == 0, np.inf, (wanted - shift) / scale)
        found = self._function(substitute)(data, {**rows, name: solved})
        # The scale is a difference, so it is good only to the shift's last digit.
        missed = abs(found - wanted) > 1e-8 * (abs(wanted) + abs(shift) * (1 + 1e-7 * abs(solved)))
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
