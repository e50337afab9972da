"""Turn arguments into float64 values, or say exactly what is wrong with them."""

import inspect
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from conjugate.arrays import Array
from conjugate.errors import InputError, RowError

# Squares of values up to this size still fit in a float64.
LARGEST = 1e150


def require(ok: Array, name: str, value: Array, rule: str) -> None:
    """Raise unless ``ok`` holds everywhere, naming the first entry where it does not."""
    if ok is not True and ok is not np.True_ and not np.all(ok):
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
    if array.size and not (-largest <= array.min() and array.max() <= largest):
        require(np.isfinite(array), name, array, "must be a finite number")
        require(abs(array) <= largest, name, array, f"must lie within ±{largest:g}; rescale it")
    if copy:
        array = array.copy()
        array.flags.writeable = False
    return array[()]


def _to_floats(name: str, value: object) -> Array:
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
    number = real(name, value, copy=True, largest=largest)
    require(number > 0, name, number, "must be greater than 0")
    require(number >= 1 / largest, name, number, f"must be at least {1 / largest:g}; rescale it")
    return number


def non_negative(name: str, value: object) -> Array:
    number = real(name, value)
    require(number >= 0, name, number, "cannot be negative")
    return number


def whole(name: str, value: object) -> Array:
    number = non_negative(name, value)
    require(number == np.floor(number), name, number, "must be a whole number")
    return number


def probability(name: str, value: object) -> Array:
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
    if np.ndim(value) == 0 or value.shape[-1] == 0 or length not in (None, value.shape[-1]):
        wanted = f"{length} entries" if length else "one entry for each dimension"
        raise InputError(f"{name} needs {wanted} on its last axis; its shape is {np.shape(value)}")
    return value


def positive_definite(name: str, value: object, size: int) -> Array:
    matrix = real(name, value, copy=True)
    if np.shape(matrix)[-2:] != (size, size):
        raise InputError(
            f"{name} must be a {size} × {size} matrix; its shape is {np.shape(matrix)}"
        )
    if (matrix != matrix.mT).any():
        scale = np.sqrt(abs(matrix.diagonal(0, -2, -1)))
        slack = 1e-10 * scale[..., :, None] * scale[..., None, :]
        require(abs(matrix - matrix.mT) <= slack, name, matrix, "the matrix must be symmetric")
    for row in range(size) if not _has_cholesky(matrix) else ():
        if not _has_cholesky(matrix[..., : row + 1, : row + 1]):
            raise InputError(f"{name} is not positive definite: it first fails at row {row}")
    return matrix


def _has_cholesky(matrix: Array) -> bool:
    try:
        pivots = np.linalg.cholesky(matrix).diagonal(0, -2, -1)
    except np.linalg.LinAlgError:
        return False
    # A singular matrix can leave a pivot that is positive by rounding alone.
    return bool((pivots * pivots > 1e-15 * matrix.diagonal(0, -2, -1)).all())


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
