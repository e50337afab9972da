"""Turn arguments into float64 values, or say exactly what is wrong with them."""

import inspect
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from conjugate import matrices
from conjugate.arrays import Array, everywhere
from conjugate.errors import InputError, RowError

# Squares of values up to this size still fit in a float64.
LARGEST = 1e150
_FEW_ENTRIES = 5000
_FLOAT = np.dtype(float)


def require(ok: Array, name: str, value: Array, rule: str) -> None:
    """Raise unless ``ok`` holds everywhere, naming the first entry where it does not."""
    if not everywhere(ok):
        _reject(ok, name, value, rule)


def _reject(ok: Array, name: str, value: Array, rule: str) -> NoReturn:
    index = tuple(int(i) for i in np.unravel_index(np.argmin(ok), np.shape(ok)))
    problem = f"is {np.broadcast_to(value, np.shape(ok))[index]:.15g}, but {rule}"
    if index:
        raise RowError(name, index, problem)
    raise InputError(f"{name} {problem}")


def real(name: str, value: object, *, copy: bool = False, largest: float = LARGEST) -> Array:
    """A finite number or array. ``copy`` freezes a private copy, for values that are kept."""
    if isinstance(value, float | int) and -largest <= value <= largest:
        return np.float64(value)
    array = _to_floats(name, value)
    if not _surely_within(array, largest):
        require(np.isfinite(array), name, array, "must be a finite number")
        require(abs(array) <= largest, name, array, f"must lie within ±{largest:g}; rescale it")
    if copy:
        array = array.copy()
        array.setflags(write=False)
    return array[()]


def _surely_within(array: Array, largest: float) -> bool:
    if array.size < _FEW_ENTRIES and largest >= LARGEST:
        # On small arrays one sum of squares is several times quicker than the least and greatest.
        return bool(np.vdot(array, array) < 1e300)
    return not array.size or bool(-largest <= array.min() and array.max() <= largest)


def _to_floats(name: str, value: object) -> Array:
    if type(value) is np.ndarray and value.dtype is _FLOAT:
        return value
    if isinstance(value, np.ma.MaskedArray):
        value = np.where(np.ma.getmaskarray(value), np.nan, value.data)
    try:
        array = np.asarray(value)
        if value is not None and array.dtype.kind in "biufO":
            return array.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(
        f"{name} must be a number or a rectangular array of numbers, not {value!r:.60}"
    )


def positive(name: str, value: object, *, largest: float = LARGEST) -> Array:
    if isinstance(value, float | int) and 1 / largest <= value <= largest:
        return np.float64(value)
    number = real(name, value, copy=True, largest=largest)
    require(number > 0, name, number, "must be greater than 0")
    require(number >= 1 / largest, name, number, f"must be at least {1 / largest:g}; rescale it")
    return number


def non_negative(name: str, value: object) -> Array:
    if isinstance(value, float | int) and 0 <= value <= LARGEST:
        return np.float64(value)
    number = real(name, value)
    require(number >= 0, name, number, "cannot be negative")
    return number


def whole(name: str, value: object) -> Array:
    number = non_negative(name, value)
    require(number == np.floor(number), name, number, "must be a whole number")
    return number


def probability(name: str, value: object) -> Array:
    if isinstance(value, float) and 0 < value < 1:
        return np.float64(value)
    number = real(name, value)
    require((number > 0) & (number < 1), name, number, "must lie between 0 and 1, such as 0.95")
    return number


def the_one_given(**alternatives: object) -> tuple[str, object]:
    given = [(name, value) for name, value in alternatives.items() if value is not None]
    if len(given) != 1:
        got = " and ".join(f"{name}={value!r:.40}" for name, value in given) or "none"
        raise InputError(f"give exactly one of {'=, '.join(alternatives)}=; got {got}")
    return given[0]


def variance(**spreads: object) -> Array:
    """The variance from the one spread given, whose name ends in sd, var or precision."""
    name, value = the_one_given(**spreads)
    if name.endswith("sd"):
        return positive(name, value) ** 2
    number = positive(name, value, largest=LARGEST**2)
    return 1 / number if name.endswith("precision") else number


def rows(name: str, value: Array, y: Array) -> Array:
    """One value for all observations, or one each, as an array that lines up with ``y``."""
    if np.ndim(value) == 0 and y.shape[-1] < _FEW_ENTRIES:
        return np.full(y.shape[-1], value)
    try:
        if np.broadcast_shapes(np.shape(value), y.shape)[-1] == y.shape[-1]:
            return np.broadcast_to(value, np.shape(value)[:-1] + y.shape[-1:])
    except ValueError:
        pass
    raise InputError(
        f"{name} has shape {np.shape(value)} but y has shape {y.shape}: "
        "give one value, or one for each observation"
    )


def vector(name: str, value: Array, length: int | None = None) -> Array:
    if value.ndim == 0 or value.shape[-1] == 0 or length not in (None, value.shape[-1]):
        wanted = f"{length} entries" if length else "one entry for each dimension"
        raise InputError(f"{name} needs {wanted} on its last axis; its shape is {np.shape(value)}")
    return value


def positive_definite(name: str, value: object, size: int) -> tuple[Array, Array]:
    """A symmetric, positive definite matrix of that size, and its lower Cholesky factor."""
    matrix = real(name, value, copy=True)
    if matrix.shape[-2:] != (size, size):
        raise InputError(f"{name} must be a {size} × {size} matrix; its shape is {matrix.shape}")
    if matrix.tobytes() != matrix.mT.tobytes():
        scale = np.sqrt(abs(matrix.diagonal(0, -2, -1)))
        slack = 1e-10 * scale[..., :, None] * scale[..., None, :]
        require(abs(matrix - matrix.mT) <= slack, name, matrix, "the matrix must be symmetric")
    if (factor := matrices.cholesky(matrix)) is None:
        corners = (matrix[..., :end, :end] for end in range(1, size + 1))
        row = next(i for i, corner in enumerate(corners) if matrices.cholesky(corner) is None)
        raise InputError(f"{name} is not positive definite: it first fails at row {row}")
    return matrix, factor


def call[T](method: Callable[..., T], args: tuple[Any, ...], kwargs: dict[str, Any]) -> T:
    """Pass arguments on to a family's method, naming the ones it takes if they do not fit."""
    try:
        return method(*args, **kwargs)
    except TypeError:
        signature = inspect.signature(method)
        try:
            signature.bind(*args, **kwargs)
        except TypeError as error:
            owner, taken = method.__qualname__.partition(".")[0], ", ".join(signature.parameters)
            raise InputError(f"{error}: here {owner} takes {taken or 'no arguments'}") from None
        raise
